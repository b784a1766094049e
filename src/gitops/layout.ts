import { createHash } from 'node:crypto';

/** The address by which Argo CD knows the cluster that it runs on. */
export const OWN_SERVER = 'https://kubernetes.default.svc';

export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Both tools put an application's name into a label value, which has at most 63 characters. */
export function applicationName(prefix: string, name: string): string {
  const whole = `${prefix}-${name}`;
  return whole.length <= 63 ? whole : `${whole.slice(0, 52).replace(/-+$/, '')}-${hashOf(whole).slice(0, 10)}`;
}

/**
 * The applications of the clusters are spread over a fixed set of folders, because the time that kustomize takes grows
 * much faster than a folder does. The set cannot depend on the fleet's size, or one more cluster could move them all.
 */
export const SHARDS = Array.from({ length: 16 }, (_, index) => index.toString(16));

export const shardOf = (clusterName: string): string => hashOf(clusterName).charAt(0);

/** How many clusters one hub's wiring is good for. docs/gitops.md has the arithmetic. */
export const MOST_CLUSTERS = {
  /** With more, a shard has over 2,000 objects. */
  argocd: 15_000,
  /** With more, unpacking the repository for each Kustomization takes the one core that kustomize-controller has. */
  flux: 500,
  /** With more, unpacking the shards keeps all four of its workers busy. */
  shardedFlux: 4_000,
};
