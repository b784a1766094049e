import { listSome } from '../../formats/text';
import type { KubeClient } from '../../kube';
import { SHARED_NAMESPACES } from '../../ocm/names';
import { serves } from '../kinds';

/** What OCM never puts there. The last three stand for a cluster's machines, which would go with the namespace. */
const TENANTS = [
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['batch/v1', 'CronJob'],
  ['v1', 'PersistentVolumeClaim'],
  ['cluster.x-k8s.io/v1beta2', 'Cluster'],
  ['cluster.x-k8s.io/v1beta1', 'Cluster'],
  ['hive.openshift.io/v1', 'ClusterDeployment'],
  ['hypershift.openshift.io/v1beta1', 'HostedCluster'],
] as const;

/** Why a namespace must stay, or undefined if nothing but OCM has used it. */
export async function whyShared(client: KubeClient, namespace: string): Promise<string | undefined> {
  if (SHARED_NAMESPACES.includes(namespace)) {
    if (!namespace.startsWith('open-cluster-management')) return 'the cluster needs it';
    if (await serves(client, 'ManagedCluster')) return 'the hub needs it';
  }
  const tenants = new Set<string>();
  for (const [apiVersion, kind] of TENANTS) {
    for (const { metadata } of await client.list(apiVersion, kind, { namespace, metadataOnly: true }))
      tenants.add(`${kind} ${metadata.name}`);
  }
  return tenants.size > 0 ? `it holds ${listSome([...tenants])}` : undefined;
}
