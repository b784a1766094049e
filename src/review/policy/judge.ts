import type { Policy } from '../../inventory/schema/policy';
import { joinPhrase, type Phrase, say } from '../finding';
import type { Review } from '../review';
import type { BaseFleet } from './base';
import { violationsOf } from './rules';
import type { Violation } from './violation';
import { weakenings } from './weakening';

function* policyFaults({ file, policy: old, isDamaged }: BaseFleet, now: Policy, isBlind: boolean): Generator<Phrase> {
  yield* weakenings(old, now);
  if (isDamaged) yield say`the base's policy in ${file} is not valid, so not all of it could be held`;
  const { maxMinorStep, maxRestarts, rings, deny } = old;
  if (isBlind && (maxMinorStep ?? maxRestarts ?? rings ?? deny) !== undefined)
    yield say`the base has a policy but no output here, so the change cannot be judged. If the output has moved, change nothing else with it`;
}

/**
 * What a change breaks of its own policy and of the base's, so that it cannot drop the rule that judges it.
 * @param hasOutput whether the base has the output folder. Without it, every cluster looks new
 */
export function judge(review: Review, policy: Policy, base: readonly BaseFleet[], hasOutput: boolean): Violation[] {
  const isBlind = !hasOutput && review.added.length > 0;
  const faults = base.flatMap((fleet) => [...policyFaults(fleet, policy, isBlind)]);
  const policies = new Map([policy, ...base.map((fleet) => fleet.policy)].map((each) => [JSON.stringify(each), each]));
  const all = [
    ...faults.map((phrase): Violation => ({ rule: 'policy', phrase, clusters: [] })),
    ...[...policies.values()].flatMap((each) => violationsOf(review, each)),
  ];
  return [...new Map(all.map((each) => [joinPhrase(each.phrase), each])).values()];
}
