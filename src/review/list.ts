import type { Labels } from '../formats/selector';
import { compareText, table } from '../formats/text';
import { agentImages, imageVersion, withShortDigests } from '../ocm/images';
import type { ClusterPlan } from '../plan/cluster';

/** A row of `kfleet list`. */
export interface ListedCluster {
  readonly name: string;
  readonly version: string;
  readonly hub: string;
  /** Null in a fleet without `gitops`. */
  readonly mode: string | null;
  readonly provider: string;
  readonly labels: Labels;
}

/** The hub's own tool applies to the hub directly in every mode, which is a push. */
const MODES = { hub: 'push', push: 'push', pull: 'pull', work: 'manifestwork' } as const;

export function listClusters(clusters: readonly ClusterPlan[]): ListedCluster[] {
  return clusters.map(({ name, hubName, labels, agent, destination, secrets }) => ({
    name,
    version: imageVersion((agent.images ?? agentImages()).operator),
    hub: hubName,
    mode: destination ? MODES[destination.kind] : null,
    provider: secrets.provider,
    labels: Object.fromEntries(Object.entries(labels).sort(([a], [b]) => compareText(a, b))),
  }));
}

const NONE = '-';

function row({ name, version, hub, mode, provider, labels }: ListedCluster): string[] {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return [name, withShortDigests(version), hub, mode ?? NONE, provider, pairs.join() || NONE];
}

export const formatList = (clusters: readonly ListedCluster[]): string =>
  table([['CLUSTER', 'VERSION', 'HUB', 'MODE', 'PROVIDER', 'LABELS'], ...clusters.map(row)]);
