import * as z from 'zod';
import type { Feature } from '../feature';
import type * as output from './output';
import type * as review from './review';

export const confineAccounts: Feature<true, { confineAccounts: boolean }> = {
  fleetFields: {
    hub: {
      confineAccounts: z
        .boolean()
        .optional()
        .describe("Writes an admission policy that holds each bootstrap account to its own cluster's name."),
    },
  },
  plan: ({ shared, hub }) => {
    const field = hub.get('confineAccounts').orDefault(false);
    shared.record?.({ name: 'hub.confineAccounts', value: field.value, origins: field.origins });
    return field.use() || undefined;
  },
  output: () => [(require('./output') as typeof output).POLICY_OUTPUT],
  review: () => (require('./review') as typeof review).REVIEW_RULES,
};
