import { remember } from '../../formats/memo';
import { textAt } from '../../formats/values';
import type { Policy } from '../../inventory/schema/policy';
import { AGENT_IMAGE_FIELDS } from '../../ocm/images';
import type { ClusterFacts } from '../output';
import { listOf, literal, say } from '../finding';
import { isDowngrade, isVersion, releaseIn } from '../images';
import type { Review } from '../review';
import { nameClusters, type Violation } from './violation';

type Rings = NonNullable<Policy['rings']>;

/** A cluster's ring, as an index of the order, and the version of one of its agent's images. */
interface Standing {
  readonly ring: number;
  readonly version: string;
}

/** A cluster in no ring counts in the last, so that to lose its label gets it nothing early. */
function ringOf({ labels }: ClusterFacts, { label, order }: Rings): number {
  const value = textAt(labels, label);
  return value !== undefined && order.includes(value) ? order.indexOf(value) : order.length - 1;
}

/** It must hold by the old labels and by the new, or one change could relabel a ring and restart it with another. */
function restartViolation(review: Review, rings: Rings): Violation[] {
  for (const [side, when] of [
    [review.after, ''],
    [review.before, ', by their labels before this change'],
  ] as const) {
    const byRing = rings.order.map((name) => ({ name, clusters: [] as string[] }));
    for (const cluster of review.restarts) {
      const facts = side(cluster);
      if (facts) byRing[ringOf(facts, rings)]?.clusters.push(cluster);
    }
    const reached = byRing.filter(({ clusters }) => clusters.length > 0);
    if (reached.length < 2) continue;
    const each = listOf(reached.map(({ name, clusters }) => say`${name} (${nameClusters(clusters)})`));
    const phrase = say`agents restart in ${literal(`${reached.length} rings${when}`)}: ${each}`;
    return [{ rule: 'rings', phrase, clusters: review.restarts }];
  }
  return [];
}

const distinct = (standings: Iterable<Standing>): Standing[] => [
  ...new Map(Array.from(standings, (each) => [`${each.ring} ${each.version}`, each])).values(),
];

/**
 * What an earlier ring runs that is older, in the nearest such ring.
 * @param hasMoved a version without a number, such as `latest`, is then ahead of any other
 */
function behind({ ring, version }: Standing, all: readonly Standing[], hasMoved = false): Standing | undefined {
  const isOlder = (other: string): boolean =>
    isVersion(version) && isVersion(other) ? isDowngrade(version, other) : hasMoved && other !== version;
  return all.filter((other) => other.ring < ring && isOlder(other.version)).sort((a, b) => b.ring - a.ring)[0];
}

/** A disorder that the base has already, by an exception, does not block the changes that leave it as it is. */
function orderViolations(review: Review, rings: Rings, image: number): Violation[] {
  const standings = (names: readonly string[], side: Review['before']): Map<string, Standing> =>
    new Map(
      names.flatMap((name) => {
        const facts = side(name);
        const version = facts?.versions[image];
        return facts && version !== undefined ? [[name, { ring: ringOf(facts, rings), version }]] : [];
      }),
    );
  const staying = [...review.changed, ...review.unchanged];
  const old = standings([...staying, ...review.removed], review.before);
  const now = standings([...staying, ...review.added].sort(), review.after);
  const [allOld, allNow] = [distinct(old.values()), distinct(now.values())];
  const wereAhead = allOld.filter((each) => behind(each, allOld));
  const found = new Map<string, { ahead: Standing; older: Standing; clusters: string[] }>();
  for (const [name, { ring, version }] of now) {
    const was = old.get(name);
    const isUpgraded = was !== undefined && was.version !== version && !isDowngrade(was.version, version);
    // To relabel a cluster does not let its upgrade pass the rings that were before it.
    const ahead = { ring: isUpgraded ? Math.max(ring, was.ring) : ring, version };
    const older = behind(ahead, allNow, isUpgraded);
    const isNoWorse = (each: Standing): boolean =>
      each.ring === ring && (each.version === version || isDowngrade(each.version, version));
    if (older && (isUpgraded || !wereAhead.some(isNoWorse)))
      remember(found, `${ahead.ring} ${version}`, () => ({ ahead, older, clusters: [] })).clusters.push(name);
  }
  return [...found.values()].map(({ ahead, older, clusters }) => {
    const [late, early] = [rings.order[ahead.ring], rings.order[older.ring]];
    const phrase = say`${late} would run ${releaseIn(ahead.version)} while ${early} runs ${releaseIn(older.version)}: ${nameClusters(clusters)}`;
    return { rule: 'rings', phrase, clusters };
  });
}

export const ringViolations = (review: Review, rings: Rings): Violation[] => [
  ...restartViolation(review, rings),
  ...AGENT_IMAGE_FIELDS.flatMap((_, image) => orderViolations(review, rings, image)),
];
