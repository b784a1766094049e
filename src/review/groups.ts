import { remember } from '../formats/memo';
import { compareText } from '../formats/text';
import { bootstrapAccountName } from '../ocm/names';
import { type Finding, joinPhrase, type Phrase, type RiskKind } from './finding';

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

function replaceName(value: string, name: string, placeholder: string): string {
  const isWordCharacter = (at: number): boolean => /[A-Za-z0-9]/.test(value.charAt(at));
  return value.replaceAll(name, (found, at: number) =>
    isWordCharacter(at - 1) || isWordCharacter(at + name.length) ? found : placeholder,
  );
}

/** The phrase with a placeholder for the cluster's own name or, for the fleet, for a shard's number. */
function generalise({ cluster, finding: { phrase } }: Observation): Phrase {
  const replace = (value: string): string => {
    if (cluster === undefined) return value.replace(/(?<=shard-|shards\/)[0-9a-f]\b/g, '<n>');
    const account = bootstrapAccountName(cluster);
    // The account of a long name has only the start of it.
    return replaceName(
      account.startsWith(`${cluster}-`) ? value : value.replaceAll(account, bootstrapAccountName('<cluster>')),
      cluster,
      '<cluster>',
    );
  };
  return { words: phrase.words, values: phrase.values.map(replace) };
}

/** Puts equal changes together, the most common first. */
export function groupFindings(observations: readonly Observation[]): Group[] {
  const owners = new Map<string, Set<string | undefined>>();
  const candidates = observations.map((observation) =>
    [observation.finding.phrase, generalise(observation)].map((phrase) => {
      const key = `${String(observation.cluster === undefined)} ${joinPhrase(phrase)}`;
      return { phrase, key, sharedBy: remember(owners, key, () => new Set()).add(observation.cluster) };
    }),
  );
  const groups = new Map<string, { phrase: Phrase; risks: Set<RiskKind>; clusters: Set<string> }>();
  observations.forEach(({ cluster, finding }, index) => {
    const [literal, general] = candidates[index] ?? [];
    if (!literal || !general) return;
    // A cluster named "hub" must not be set apart by an address such as hub.example.com that all the others have too.
    const { key, phrase } = cluster === undefined || general.sharedBy.size > literal.sharedBy.size ? general : literal;
    const risks = finding.risks ?? [];
    const group = remember(groups, `${key} ${risks.join()}`, () => ({
      phrase,
      risks: new Set(risks),
      clusters: new Set<string>(),
    }));
    if (cluster !== undefined) group.clusters.add(cluster);
  });
  return [...groups.values()]
    .map(({ phrase, risks, clusters }) => ({ phrase, risks: [...risks], clusters: [...clusters].sort(compareText) }))
    .sort((a, b) => b.clusters.length - a.clusters.length || compareText(a.clusters[0] ?? '', b.clusters[0] ?? ''));
}
