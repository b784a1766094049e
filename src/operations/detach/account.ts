import type { KubeClient } from '../../kube';
import { APPROVER_NAME, approverRoleNames, bootstrapAccountName, bootstrapRoleName } from '../../ocm/names';
import { bindingPrefix } from '../../ocm/tokens';
import { templateRef } from '../delivery/work';
import { listOf, ref } from '../kinds';
import type { Remover } from './agent';

/** Takes away all that lets a cluster ask to join. */
export async function removeAccount(hub: KubeClient, cluster: string, { remove }: Remover): Promise<void> {
  const account = bootstrapAccountName(cluster);
  // The approver would otherwise go on delivering credentials.
  await remove(hub, templateRef(cluster));
  await remove(hub, ref('PushSecret', account, cluster));
  await remove(hub, ref('ClusterRoleBinding', bootstrapRoleName(cluster)));
  await remove(hub, ref('ClusterRole', bootstrapRoleName(cluster)));
  await remove(hub, ref('ServiceAccount', account, cluster));
  // Kubernetes deletes the token Secrets itself, but not those that tokens are bound to, and the namespace may stay.
  for (const secret of await listOf(hub, 'Secret', { namespace: cluster, metadataOnly: true }))
    if (secret.metadata.name.startsWith(bindingPrefix(cluster))) await remove(hub, secret);
}

/** Some of the approver's rights for a cluster lie outside its namespace: in its host's, and beside the Secrets that it gets. */
export async function removeApproverRights(hub: KubeClient, cluster: string, { remove }: Remover): Promise<void> {
  if (!(await hub.exists(ref('Namespace', APPROVER_NAME)))) return;
  for (const kind of ['RoleBinding', 'Role'] as const) {
    for (const name of Object.values(approverRoleNames(cluster))) {
      const filter = { fieldSelector: `metadata.name=${name}`, metadataOnly: true };
      for (const object of await listOf(hub, kind, filter)) await remove(hub, object);
    }
  }
}
