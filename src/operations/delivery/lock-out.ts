import type { KubeClient, KubeObject, ObjectRef } from '../../kube';
import { poll } from '../../kube/waiting';
import { workBindingName } from '../../ocm/names';
import { WORK_FINALIZER } from '../../ocm/works';
import type { ClusterPlan } from '../../plan/cluster';
import { hubAcceptsClient, ref } from '../kinds';
import type { Applier } from '../steps';

export const workBindingOf = (clusterName: string): ObjectRef =>
  ref('RoleBinding', workBindingName(clusterName), clusterName);

/** A cluster that is only being deleted keeps its access, since its agent still has works to clean up. */
export const isLockedOut = (managed: KubeObject | undefined): boolean =>
  managed !== undefined && !hubAcceptsClient(managed);

/**
 * OCM deletes a locked-out cluster's work RoleBinding, but holds it with a finalizer for as long as the cluster has
 * works, and until then it still grants access. This takes the finalizer off. `waiting` means that OCM has yet to delete it.
 */
export async function releaseWorkBinding(
  hub: KubeClient,
  clusterName: string,
  { plan = false } = {},
): Promise<'absent' | 'waiting' | 'released'> {
  const binding = await hub.get(workBindingOf(clusterName));
  if (!binding) return 'absent';
  const { deletionTimestamp, finalizers = [], resourceVersion } = binding.metadata;
  if (!deletionTimestamp || !finalizers.includes(WORK_FINALIZER)) return 'waiting';
  const others = finalizers.filter((each) => each !== WORK_FINALIZER);
  if (!plan) await hub.patch(binding, { metadata: { finalizers: others, resourceVersion } });
  return 'released';
}

/** How long OCM gets to notice a lock-out. */
const DENIAL_MS = 15_000;

/** Completes the lock-out of a cluster that the inventory does not accept, after its ManagedCluster is applied. */
export async function completeLockOut(hub: Applier, cluster: ClusterPlan, signal?: AbortSignal): Promise<void> {
  if (cluster.registration.hubAcceptsClient !== false) return;
  const { plan } = hub.mode;
  const settled = async () => {
    const state = await releaseWorkBinding(hub.client, cluster.name, { plan });
    return state === 'waiting' && !plan ? undefined : state;
  };
  const state = await poll(settled, DENIAL_MS, signal);
  if (state === undefined) {
    throw new Error(
      "The cluster can still read its works: OCM has not removed its work RoleBinding. Check the hub's registration controller, and run this again.",
    );
  }
  if (state !== 'absent') hub.note(workBindingOf(cluster.name), 'deleted', 'the cluster is locked out');
}
