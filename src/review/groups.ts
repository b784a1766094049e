import { remember } from '../formats/memo';
import { compareText } from '../formats/text';
import { type Finding, joinPhrase, type Phrase, type RiskKind } from './finding';
import { wordings } from './own-names';

/** One change, and all the clusters that have it. Without clusters, it is a change to the fleet as a whole. */
export interface Group {
  readonly phrase: Phrase;
  readonly risks: readonly RiskKind[];
  readonly clusters: readonly string[];
}

export interface Observation {
  readonly cluster?: string;
  readonly finding: Finding;
}

/** Puts equal changes together, the most common first. */
export function groupFindings(observations: readonly Observation[]): Group[] {
  const owners = new Map<string, Set<string>>();
  const candidates = observations.map(({ cluster, finding }) =>
    wordings(finding.phrase, cluster).map((phrase) => {
      const key = `${String(cluster === undefined)} ${joinPhrase(phrase)}`;
      const owner = cluster ?? joinPhrase(finding.phrase);
      return { phrase, key, sharedBy: remember(owners, key, () => new Set()).add(owner) };
    }),
  );
  const groups = new Map<string, { phrase: Phrase; risks: readonly RiskKind[]; clusters: Set<string> }>();
  observations.forEach(({ cluster, finding: { risks = [] } }, index) => {
    // The wording that most others share. A change that nobody shares keeps its real names.
    const best = candidates[index]?.reduce((most, next) => (next.sharedBy.size > most.sharedBy.size ? next : most));
    if (!best) return;
    const group = remember(groups, `${best.key} ${risks.join()}`, () => ({
      phrase: best.phrase,
      risks,
      clusters: new Set<string>(),
    }));
    if (cluster !== undefined) group.clusters.add(cluster);
  });
  return [...groups.values()]
    .map(({ phrase, risks, clusters }) => ({ phrase, risks, clusters: [...clusters].sort(compareText) }))
    .sort((a, b) => b.clusters.length - a.clusters.length || compareText(a.clusters[0] ?? '', b.clusters[0] ?? ''));
}
