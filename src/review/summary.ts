import { count } from '../formats/text';
import { RISK_KINDS, type RiskKind, RISKS } from '../inventory/risks';
import { joinPhrase, listOf, literal, type Phrase, say } from './finding';
import type { Group } from './groups';
import type { Review } from './review';

/** What a policy says of a review. It stands above the summary. */
export interface Verdict {
  readonly isPassed: boolean;
  /** Our own words. */
  readonly headline: string;
  readonly lines: readonly Phrase[];
  /** The JSON's `verdict`. */
  readonly data: object;
}

/** What a command adds to a review. */
export interface Additions {
  readonly verdict?: Verdict;
  /** What a reader should know about the comparison itself. They stand under the headline. */
  readonly notes?: readonly Phrase[];
}

/** A review in the order in which it is read, for any format. */
export interface Summary extends Additions {
  readonly headline: string;
  readonly risks: readonly { readonly title: string; readonly lines: readonly Phrase[] }[];
  readonly changes: readonly Phrase[];
}

const NAMED_IN_FULL = 10;
const REMOVED_NAMED_IN_FULL = 100;
const MOST_VALUE_LENGTH = 160;

/** A small group is named in full. Of a large one, it is the few that are not in it that a reviewer must see. */
function describeClusters({ clusters, risks }: Group, staying: readonly string[]): Phrase {
  if (clusters.length === 0) return literal('the fleet');
  if (clusters.length <= (risks.includes('removed') ? REMOVED_NAMED_IN_FULL : NAMED_IN_FULL)) return listOf(clusters);
  const amount = literal(count(clusters.length, 'cluster'));
  const sample = say`${amount}, such as ${listOf(clusters.slice(0, 3))}`;
  // Without this, each of many small groups would walk the whole fleet.
  if (staying.length - clusters.length > NAMED_IN_FULL) return sample;
  const members = new Set(clusters);
  const others = staying.filter((name) => !members.has(name));
  if (others.length === staying.length || others.length > NAMED_IN_FULL) return sample;
  return others.length === 0 ? amount : say`${amount} (all but ${listOf(others)})`;
}

/** Cuts long values. Where a phrase ends in two that start alike, it keeps the part in which they differ. */
function shorten({ words, values }: Phrase): Phrase {
  const [from = '', to = ''] = values.slice(-2);
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const cut = (value: string, index: number): string => {
    if (value.length <= MOST_VALUE_LENGTH) return value;
    const start = index >= values.length - 2 ? Math.max(0, same - 30) : 0;
    const end = start + MOST_VALUE_LENGTH;
    return `${start > 0 ? '...' : ''}${value.slice(start, end)}${end < value.length ? '...' : ''}`;
  };
  return { words, values: values.map(cut) };
}

export function headline({ added, removed, changed, unchanged, restarts, groups }: Review): string {
  if (groups.length === 0) return `No change in ${count(unchanged.length, 'cluster')}.`;
  const parts = Object.entries({ changed, added, removed, unchanged }).filter(([, list]) => list.length > 0);
  const clusters = parts.map(
    ([verb, list], index) => `${index === 0 ? count(list.length, 'cluster') : list.length} ${verb}`,
  );
  const agents = restarts.length === 0 ? 'No agent restarts.' : `${count(restarts.length, 'agent')} will restart.`;
  return `${clusters.join(', ') || 'No clusters'}. ${agents}`;
}

/** One change can be graver for some clusters than for others. Under a risk that they share, it is one line. */
function joinEqual(groups: readonly Group[]): Group[] {
  const joined = new Map<string, Group>();
  for (const group of groups) {
    const key = joinPhrase(group.phrase);
    joined.set(key, {
      ...group,
      clusters: [...new Set([...(joined.get(key)?.clusters ?? []), ...group.clusters])].sort(),
    });
  }
  return [...joined.values()];
}

/** The risks that apply, the gravest first, each with its groups. */
export function risksOf({ groups }: Review): { kind: RiskKind; title: string; groups: Group[] }[] {
  return RISK_KINDS.map((kind) => ({
    kind,
    title: RISKS[kind],
    groups: joinEqual(groups.filter(({ risks }) => risks.includes(kind))),
  })).filter((risk) => risk.groups.length > 0);
}

export function summarize(review: Review, additions: Additions): Summary {
  const staying = [...review.changed, ...review.unchanged];
  const line = (group: Group): Phrase => {
    const [what, whom] = [shorten(group.phrase), describeClusters(group, staying)];
    const joint = `${what.words.at(-1) ?? ''}: ${whom.words[0] ?? ''}`;
    return {
      words: [...what.words.slice(0, -1), joint, ...whom.words.slice(1)],
      values: [...what.values, ...whom.values],
    };
  };
  return {
    ...additions,
    headline: headline(review),
    risks: risksOf(review).map(({ title, groups }) => ({ title, lines: groups.map(line) })),
    changes: review.groups.filter(({ risks }) => risks.length === 0).map(line),
  };
}
