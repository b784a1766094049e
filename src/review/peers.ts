/** How a new cluster differs from those that it should be like. */

import { remember } from '../formats/memo';
import { compareText } from '../formats/text';
import { MASK } from '../formats/masking';
import { applicationName } from '../gitops/layout';
import { CLUSTER_ANNOTATIONS } from '../ocm/annotations';
import { bindingPrefix, isRevoked } from '../ocm/tokens';
import { type Folder, FOLDERS } from '../output/folders';
import { isPackaging } from './carried';
import { modeFindings, modeOf, providerFindings, type Side } from './delivery';
import { type Finding, listOf, literal, prefixed, type RiskKind, say } from './finding';
import { followsFromHub, withoutHub } from './moves';
import { labelOf, objectFindings, RISKS_OF_CONTENT } from './object-findings';
import { isAdded, isKlusterlet, isTokenSecret, type KubeObject, type Pair, pairObjects, toObject } from './objects';
import { type Output, sortOf } from './output';
import { commonWording, mergeTexts } from './own-names';
import { carrierOf, type Part } from './parts';
import { isAgentKubeconfig, isEncrypted, isPlainSecret } from './secrets';
import { readsOwnShard } from './shard-sources';

// Enough to tell what is usual.
const MOST_SAMPLED = 25;
const UNLIKE = literal('new, and unlike its peers,');
const RISKS: readonly RiskKind[] = [
  ...RISKS_OF_CONTENT,
  'no-replicas',
  'shorter-eviction',
  'unprotected',
  'gitops-source',
];

/** A provisioned cluster's machines and addresses are its own in any case, and what is there by hand is listed anyway. */
const comparedParts = ({ output, cluster }: Side): Part[] =>
  withoutHub(
    output.partsOf(cluster).filter((part) => part.isGenerated && sortOf(part) !== FOLDERS.provision),
    output.hubOf(cluster),
  );

const outlineOf = ({ text }: Part, cluster: string): string => text.replaceAll(cluster, '\0');

/** A token's objects tell only how often it has been replaced. */
const isCompared = (object: KubeObject): boolean =>
  !isPackaging(object) &&
  !isTokenSecret(object) &&
  !isRevoked(object.body) &&
  !object.name.startsWith(bindingPrefix(object.namespace ?? '')) &&
  (object.kind !== 'PushSecret' || isAdded(object));

/** The peer's object under the new cluster's name, wherever the two differ by no more than their names. */
function renamed(object: KubeObject, peer: string, own: readonly KubeObject[], cluster: string): KubeObject {
  const isAlike = (text: string, other: string): boolean =>
    text === other || commonWording(text, peer, other, cluster) !== undefined;
  const twin = own.find(
    ({ kind, name }) => kind === object.kind && (isKlusterlet(object) || isAlike(object.name, name)),
  );
  const body = mergeTexts(object.body, twin?.body, (text, other) => (isAlike(text, other) ? other : text));
  return toObject(body, object) ?? object;
}

/** Labels, a token and ciphertext are each cluster's own, and a plain Secret is listed anyway. */
function isExpected({ old, new: now }: Pair, { field, new: value, risks = [] }: Finding): boolean {
  if (!now) return false;
  if (field === undefined) return isPlainSecret(now) && risks.includes('plain-secret');
  if (now.kind === 'ManagedCluster')
    return field.startsWith('metadata.labels.') || field.endsWith(CLUSTER_ANNOTATIONS.tokenGeneration);
  return value === MASK && (isAgentKubeconfig(now) || (old !== undefined && isEncrypted(old) && isEncrypted(now)));
}

function countsOf(texts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}

export class Peers {
  /** By their hub and the labels that they have, and that some other cluster has too. */
  private readonly byLabels = new Map<string, { hubName: string; labels: readonly string[]; clusters: string[] }>();
  private readonly labelCounts: ReadonlyMap<string, number>;
  private readonly models = new Map<string, string | undefined>();
  private readonly repositories = new Map<string, boolean>();
  private readonly hasEstablished: boolean;

  /** Where no cluster had an agent before, the new ones are each other's peers. */
  constructor(
    private readonly old: Output,
    private readonly now: Output,
  ) {
    const hasAgent = (output: Output, cluster: string): boolean =>
      output.has(cluster, (path, sort) => sort === FOLDERS.cluster || carrierOf(path) === 'agent');
    const all = [...now.clusters].filter((name) => hasAgent(now, name)).sort(compareText);
    const established = all.filter((name) => hasAgent(old, name));
    this.hasEstablished = established.length > 0;
    this.labelCounts = countsOf(all.flatMap((name) => this.labelsOf(name)));
    for (const name of this.hasEstablished ? established : all) {
      const [hubName, labels] = [now.hubOf(name), this.sharedLabelsOf(name)];
      remember(this.byLabels, [hubName, ...labels].join(), () => ({ hubName, labels, clusters: [] })).clusters.push(
        name,
      );
    }
  }

  findingsFor(cluster: string): Finding[] {
    const [hubName, labels] = [this.now.hubOf(cluster), this.sharedLabelsOf(cluster)];
    const model = remember(this.models, [hubName, ...labels].join(), () =>
      this.mostUsual(this.nearest(hubName, labels)),
    );
    if (model === undefined || model === cluster) return [];
    const [peer, own] = [model, cluster].map((name) => ({ output: this.now, cluster: name })) as [Side, Side];
    const follows = followsFromHub(peer, own);
    return [
      ...[...modeFindings(peer, own), ...providerFindings(peer, own)].map((finding) => ({ ...finding, risks: [] })),
      ...this.objectFindings(peer, own).filter((finding) => !follows(finding)),
    ].map((finding) => ({ ...prefixed(UNLIKE, finding), restartsAgent: false, reroutes: false }));
  }

  private labelsOf(cluster: string): string[] {
    return Object.entries(this.now.labelsOf(cluster)).map((entry) => entry.join('='));
  }

  private sharedLabelsOf(cluster: string): string[] {
    return this.labelsOf(cluster)
      .filter((label) => (this.labelCounts.get(label) ?? 0) > 1)
      .sort(compareText);
  }

  /** The clusters that have the most of these labels, on this hub if it has any. */
  private nearest(hubName: string, labels: readonly string[]): string[] {
    const all = [...this.byLabels.values()].filter(({ clusters }) => this.hasEstablished || clusters.length > 1);
    const onHub = all.filter((each) => each.hubName === hubName);
    const candidates = onHub.length > 0 ? onHub : all;
    const scores = candidates.map((each) => each.labels.filter((label) => labels.includes(label)).length);
    const best = scores.reduce((most, score) => Math.max(most, score), 0);
    return candidates.flatMap(({ clusters }, index) => (scores[index] === best ? clusters : []));
  }

  /** The one whose files are, on average, those of the most others. */
  private mostUsual(clusters: readonly string[]): string | undefined {
    const step = Math.max(1, clusters.length / MOST_SAMPLED);
    const sample = clusters.filter((_, index) => Math.floor(index % step) === 0);
    const texts = sample.map((cluster) => comparedParts({ output: this.now, cluster }).map(({ text }) => text));
    const textCounts = countsOf(texts.flat());
    // A line with a cluster's name in it is rare for each of them alike.
    const lines = texts.map((own) => [
      ...new Set(own.filter((text) => textCounts.get(text) !== sample.length).flatMap((text) => text.split('\n'))),
    ]);
    const counts = countsOf(lines.flat());
    // What most have counts for a cluster, and what few have counts against it.
    const scores = lines.map((own) => own.reduce((sum, line) => sum + (counts.get(line) ?? 0) - sample.length / 2, 0));
    return sample[scores.indexOf(Math.max(...scores))];
  }

  private objectFindings(peer: Side, own: Side): Finding[] {
    // The wiring of another mode is all different, and the line on the mode says so.
    const sorts: readonly (Folder | undefined)[] = [FOLDERS.cluster, FOLDERS.hub];
    const isSameMode = modeOf(peer) === modeOf(own);
    const [theirs = [], ours = []] = [peer, own].map((side) =>
      comparedParts(side)
        .filter((part) => isSameMode || sorts.includes(sortOf(part)))
        .map((part) => ({ part, outline: outlineOf(part, side.cluster) })),
    );
    const only = (these: typeof ours, others: typeof ours): KubeObject[] =>
      this.now
        .objectsIn(
          these.flatMap(({ part, outline }) => (others.some((other) => other.outline === outline) ? [] : part)),
        )
        .filter(isCompared);
    const objects = only(ours, theirs);
    const expected = only(theirs, ours).map((object) => renamed(object, peer.cluster, objects, own.cluster));
    const pairs = pairObjects(expected, objects);
    // The empty pull Secret gives way to another kind of the same name.
    const isReplaced = ({ name }: KubeObject): boolean => pairs.some((pair) => !pair.old && pair.new?.name === name);
    // That the peer is provisioned is no reason for this cluster to be.
    const isMissed = (object: KubeObject): boolean =>
      !isReplaced(object) && object.name !== applicationName('provision', peer.cluster);
    const lacking = pairs.flatMap(({ old, new: now }) => (old && !now && isMissed(old) ? labelOf(old) : []));
    return [
      ...pairs.flatMap((pair) =>
        (pair.new ? objectFindings(pair) : [])
          .filter((finding) => !isExpected(pair, finding) && !readsOwnShard(finding, own.cluster))
          .map((finding) => ({ ...finding, risks: this.risksOf(pair, finding) })),
      ),
      ...(lacking.length > 0 ? [{ phrase: say`it lacks ${listOf(lacking)}` }] : []),
    ];
  }

  /** Nothing runs there yet, so only what the objects say is a risk. The roles that come with an agent are none. */
  private risksOf(pair: Pair, { risks = [], new: value }: Finding): RiskKind[] {
    const isRisk = (risk: RiskKind): boolean => {
      if (risk === 'image-source') return this.hasEstablished && !(typeof value === 'string' && this.isInUse(value));
      return RISKS.includes(risk) && (risk !== 'wider-rbac' || pair.old !== undefined || isAdded(pair.new));
    };
    return risks.filter(isRisk);
  }

  private isInUse(repository: string): boolean {
    const { files } = this.old.snapshot;
    const names = (text = ''): boolean => text.includes(` ${repository}:`) || text.includes(` ${repository}@`);
    return remember(this.repositories, repository, () => [...files.keys()].some((path) => names(files.get(path))));
  }
}
