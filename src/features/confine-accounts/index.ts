import * as z from 'zod';
import type { Field } from '../../inventory/field';
import type { Feature } from '../feature';
import type * as output from './output';
import type * as review from './review';

export const confineAccounts: Feature<true> = {
  fleetFields: {
    hub: {
      confineAccounts: z
        .boolean()
        .optional()
        .describe("Writes an admission policy that holds each bootstrap account to its own cluster's name."),
    },
  },
  plan: ({ shared }) => {
    const hub: Field<object> = shared.inventory.fleet.get('spec').get('hub');
    const field = (hub as Field<{ confineAccounts?: boolean }>).get('confineAccounts').orDefault(false);
    shared.record?.({ name: 'hub.confineAccounts', value: field.value, origins: field.origins });
    return field.use() || undefined;
  },
  output: () => [(require('./output') as typeof output).POLICY_OUTPUT],
  review: () => (require('./review') as typeof review).REVIEW_RULES,
};
