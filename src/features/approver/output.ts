import { constructSpec } from '../../constructs/manifest-file';
import { ACCOUNT_KINDS, kinds } from '../../ocm/kinds';
import { FOLDERS } from '../../output/folders';
import type { FeatureOutput } from '../feature';
import { Approver, APPROVER_RULES, type ApproverProps } from './approver';

export const approverOutput = (props: ApproverProps): FeatureOutput => ({
  folder: FOLDERS.fleet,
  kinds: [...ACCOUNT_KINDS, ...kinds('apps', ['Deployment'])],
  // An account can hand on only the rights that it holds itself.
  applierRules: APPROVER_RULES,
  files: () => [{ id: '10-approver', constructs: [constructSpec(Approver, props)] }],
});
