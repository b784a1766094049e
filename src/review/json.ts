import { joinPhrase } from './finding';
import { headline, risksOf } from './summary';
import type { Review } from './review';

/** The whole review as data, with every cluster named. */
export function reviewData(review: Review): object {
  const { groups, ...clusters } = review;
  return {
    summary: headline(review),
    risks: risksOf(review).map(({ kind, title, groups: members }) => ({
      kind,
      title,
      clusters: [...new Set(members.flatMap((group) => group.clusters))].sort(),
    })),
    changes: groups.map(({ phrase, ...group }) => ({ change: joinPhrase(phrase), ...group })),
    clusters,
  };
}
