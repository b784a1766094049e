import type { KubeClient } from '../../kube';
import { bootstrapAccountName, bootstrapRoleName } from '../../ocm/names';
import { bindingPrefix } from '../../ocm/tokens';
import { templateOf } from '../../secrets/template';
import { listOf, ref } from '../kinds';
import type { Remover } from './agent';

/** Takes away all that lets a cluster ask to join. */
export async function removeAccount(hub: KubeClient, cluster: string, { remove }: Remover): Promise<void> {
  const account = bootstrapAccountName(cluster);
  // The approver would otherwise go on delivering credentials.
  const template = templateOf(cluster);
  await remove(hub, ref('ConfigMap', template.name, template.namespace));
  await remove(hub, ref('PushSecret', account, cluster));
  await remove(hub, ref('ClusterRoleBinding', bootstrapRoleName(cluster)));
  await remove(hub, ref('ClusterRole', bootstrapRoleName(cluster)));
  await remove(hub, ref('ServiceAccount', account, cluster));
  // Kubernetes deletes the token Secrets itself, but not those that tokens are bound to, and the namespace may stay.
  for (const secret of await listOf(hub, 'Secret', { namespace: cluster, metadataOnly: true }))
    if (secret.metadata.name.startsWith(bindingPrefix(cluster))) await remove(hub, secret);
}
