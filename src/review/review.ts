import { remember } from '../formats/memo';
import { compareText } from '../formats/text';
import { textAt } from '../formats/values';
import { CONNECTION_ANNOTATIONS } from '../ocm/connection';
import { hasHeader } from '../output/header';
import { imageVersion } from '../ocm/images';
import { clusterOf, clustersIn } from '../output/folders';
import { Pruning } from './added';
import { type ClusterFacts, Facts } from './facts';
import { type Finding, say } from './finding';
import { type Group, groupFindings, type Observation } from './groups';
import { about, objectFindings, plainSecretFinding } from './object-findings';
import { annotationOf, isAdded, type KubeObject, ObjectReader, type Pair, pairObjects } from './objects';
import { FEATURE_RULES } from './rules';
import { isPlainSecret } from './secrets';
import type { Snapshot } from './snapshot';
import { tokenFindings } from './tokens';

/** What differs between two outputs. Each list of clusters is in the order of their names. */
export interface Review {
  readonly added: readonly string[];
  readonly removed: readonly string[];
  readonly changed: readonly string[];
  readonly unchanged: readonly string[];
  /** The clusters whose agent will restart. */
  readonly restarts: readonly string[];
  /** Empty exactly when both hold the same objects. */
  readonly groups: readonly Group[];
  /** Undefined for a cluster that this side lacks. It reads files, so ask only for what a rule needs. */
  readonly before: (cluster: string) => ClusterFacts | undefined;
  readonly after: (cluster: string) => ClusterFacts | undefined;
}

/** A file that somebody put there by hand makes no cluster, unless it holds the ManagedCluster itself. */
function clustersOf(snapshot: Snapshot): Set<string> {
  const reader = new ObjectReader();
  const counts = (path: string, text: string): boolean =>
    hasHeader(text) || reader.read(snapshot, path).some(({ kind }) => kind === 'ManagedCluster');
  return clustersIn([...snapshot.files].flatMap(([path, text]) => (counts(path, text) ? path : [])));
}

const LEFT_RUNNING = FEATURE_RULES.flatMap(({ leftRunning }) => leftRunning ?? []);

const leftRunning = (old: readonly KubeObject[], now: readonly KubeObject[]): Finding[] =>
  LEFT_RUNNING.flatMap(({ find }) => find(old, now)).map((phrase) => ({ phrase, risks: ['keeps-running'] }));

/** The paths whose bytes differ, by cluster and then by folder. An object may move between the files of a folder. */
function differingPaths(old: Snapshot, now: Snapshot): Map<string | undefined, string[][]> {
  const byCluster = new Map<string | undefined, Map<string, string[]>>();
  const paths = [...new Set([...old.files.keys(), ...now.files.keys()])].filter(
    (path) => old.files.get(path) !== now.files.get(path),
  );
  for (const path of paths.sort(compareText)) {
    const folders = remember(byCluster, clusterOf(path), () => new Map<string, string[]>());
    remember(folders, path.slice(0, path.lastIndexOf('/') + 1), () => []).push(path);
  }
  return new Map([...byCluster].map(([cluster, folders]) => [cluster, [...folders.values()]]));
}

function describeNewCluster(objects: readonly KubeObject[]): Finding[] {
  const klusterlet = objects.find((object) => object.kind === 'Klusterlet' && !isAdded(object));
  const version = imageVersion(textAt(klusterlet?.body, 'spec', 'imagePullSpec') ?? '');
  const server = annotationOf(klusterlet, CONNECTION_ANNOTATIONS.server);
  const phrase = klusterlet
    ? say`new cluster, with agent ${version} and hub address ${server}`
    : say`new cluster, without an agent`;
  const made = FEATURE_RULES.flatMap((rules) => rules.describeNew?.(objects) ?? []);
  return [{ phrase }, ...made, ...objects.filter(isPlainSecret).map(plainSecretFinding)];
}

/** Compares two outputs by meaning. Only files whose bytes differ are parsed. */
export function review(old: Snapshot, now: Snapshot): Review {
  const [before, after] = [clustersOf(old), clustersOf(now)];
  const reader = new ObjectReader();
  const known = new Map<KubeObject | undefined, Map<KubeObject | undefined, Finding[]>>();
  const findingsOf = (pair: Pair): Finding[] => {
    if (!reader.keeps(pair)) return objectFindings(pair);
    const byNew = remember(known, pair.old, () => new Map<KubeObject | undefined, Finding[]>());
    return remember(byNew, pair.new, () => objectFindings(pair));
  };
  const read = (snapshot: Snapshot, paths: string[]): KubeObject[] =>
    paths.flatMap((path) => reader.read(snapshot, path));
  const [oldFacts, newFacts] = [new Facts(old, reader), new Facts(now, reader)];
  const pruning = new Pruning(old, now, reader);
  const findingsIn = ([path = '']: string[], pair: Pair): Finding[] => {
    if (pair.old && !pair.new && isAdded(pair.old)) return [about(pair.old, pruning.findingFor(pair.old, path))];
    const findings = findingsOf(pair);
    return isAdded(pair.new) ? findings.map((finding) => ({ ...finding, restartsAgent: false })) : findings;
  };
  const compareFiles = (paths: string[]): Finding[] => {
    const [was, is] = [read(old, paths), read(now, paths)];
    const whole = FEATURE_RULES.map((rules) => rules.wholeFolder?.(was, is)).find(Boolean);
    if (whole) return [whole, ...is.filter(isPlainSecret).map(plainSecretFinding)];
    return [
      ...pairObjects(was, is).flatMap((pair) => findingsIn(paths, pair)),
      ...tokenFindings(was, is),
      ...leftRunning(was, is),
    ];
  };
  const findingsFor = (cluster: string | undefined, folders: string[][]): Finding[] => {
    if (cluster === undefined || before.has(cluster) === after.has(cluster)) return folders.flatMap(compareFiles);
    const paths = folders.flat();
    // What synth writes for a new cluster is routine. What somebody put beside it is not.
    const isByHand = (path: string): boolean => !hasHeader(now.files.get(path) ?? old.files.get(path) ?? '');
    const byHand = compareFiles(paths.filter(isByHand)).map((finding) => ({ ...finding, restartsAgent: false }));
    if (after.has(cluster)) return [...describeNewCluster(read(now, paths)), ...byHand];
    const running = paths.filter((path) => !isByHand(path) && LEFT_RUNNING.some(({ isIn }) => isIn(path)));
    return [{ phrase: say`cluster removed`, risks: ['removed'] }, ...leftRunning(read(old, running), []), ...byHand];
  };

  const observations: Observation[] = [...differingPaths(old, now)].flatMap(([cluster, folders]) =>
    findingsFor(cluster, folders).map((finding) => ({ cluster, finding })),
  );
  const touched = new Set(observations.map(({ cluster }) => cluster));
  const restarting = new Set(observations.filter(({ finding }) => finding.restartsAgent).map(({ cluster }) => cluster));
  const sorted = (names: Set<string>, keep: (name: string) => boolean): string[] =>
    [...names].filter(keep).sort(compareText);
  return {
    added: sorted(after, (name) => !before.has(name)),
    removed: sorted(before, (name) => !after.has(name)),
    changed: sorted(after, (name) => before.has(name) && touched.has(name)),
    unchanged: sorted(after, (name) => !touched.has(name)),
    restarts: sorted(after, (name) => restarting.has(name)),
    groups: groupFindings(observations),
    before: (cluster) => (before.has(cluster) ? oldFacts.of(cluster) : undefined),
    after: (cluster) => (after.has(cluster) ? newFacts.of(cluster) : undefined),
  };
}
