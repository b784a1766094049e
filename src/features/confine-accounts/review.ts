import { literal } from '../../review/finding';
import type { ReviewRules } from '../../review/rules';
import { BOOTSTRAP_POLICY } from './names';

export const REVIEW_RULES: ReviewRules = {
  lifecycle: (_, { old, new: now }) => {
    const object = now ?? old;
    if ((old && now) || object?.name !== BOOTSTRAP_POLICY || !object.kind.startsWith('ValidatingAdmission'))
      return undefined;
    return now
      ? { phrase: literal("each bootstrap account is confined to its own cluster's name") }
      : { phrase: literal("bootstrap accounts can use any cluster's name"), risks: ['wider-rbac'] };
  },
};
