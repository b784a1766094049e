import { dig } from '../../formats/values';
import type { KubeClient, KubeObject, ObjectRef } from '../../kube';
import { workBindingName } from '../../ocm/names';
import { WORK_FINALIZER } from '../../ocm/works';
import { ref } from '../kinds';

export const workBindingOf = (clusterName: string): ObjectRef =>
  ref('RoleBinding', workBindingName(clusterName), clusterName);

/** A cluster that is only being deleted keeps its access, since its agent still has works to clean up. */
export const isLockedOut = (managed: KubeObject | undefined): boolean =>
  managed !== undefined && dig(managed, 'spec', 'hubAcceptsClient') !== true;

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
