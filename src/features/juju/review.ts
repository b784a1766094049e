import { bootstrapNamespace } from './names';
import { type Finding, say } from '../../review/finding';
import type { KubeObject } from '../../review/objects';
import { isPrunable, isProvisioned } from '../provision/review';

const JUJU_PREFIX = bootstrapNamespace('');

/** Spares parsing the other files of a cluster that is removed whole. */
export const mayLeaveRunning = (path: string): boolean => /^provision\/|\/\d+-juju-[^/]*$/.test(path);

const isCluster = (object: KubeObject): boolean => object.kind === 'Cluster' && isProvisioned(object);

const controllersIn = (objects: readonly KubeObject[]): string[] =>
  objects
    .filter(({ kind, name }) => kind === 'Namespace' && name.startsWith(JUJU_PREFIX))
    .map(({ name }) => name.slice(JUJU_PREFIX.length));

/** The provisioned clusters and Juju controllers that leave a folder, and that Git does not take down. */
export function leftRunning(old: readonly KubeObject[], now: readonly KubeObject[]): Finding[] {
  // Where another Cluster takes its place, the risk `new-cluster` says that it stays.
  const clusters = now.some(isCluster) ? [] : old.filter((object) => isCluster(object) && !isPrunable(object));
  const staying = controllersIn(now);
  return [
    ...clusters.map(({ namespace, name }) => say`Cluster ${name} in ${namespace} keeps running, with its machines`),
    ...controllersIn(old)
      .filter((name) => !staying.includes(name))
      .map((name) => say`the Juju controller ${name} keeps running`),
  ].map((phrase) => ({ phrase, risks: ['keeps-running'] }));
}
