import { joinPhrase } from './finding';
import { type Additions, headline, risksOf } from './summary';
import type { Review } from './review';

/** The whole review as data, with every cluster named. */
export function reviewData(review: Review, { verdict, notes = [] }: Additions): object {
  const { groups, added, removed, changed, unchanged, restarts } = review;
  return {
    verdict: verdict?.data,
    summary: headline(review),
    notes: notes.map((note) => joinPhrase(note)),
    risks: risksOf(review).map(({ kind, title, groups: members }) => ({
      kind,
      title,
      clusters: [...new Set(members.flatMap((group) => group.clusters))].sort(),
    })),
    changes: groups.map(({ phrase, ...group }) => ({ change: joinPhrase(phrase), ...group })),
    clusters: { added, removed, changed, unchanged, restarts },
  };
}
