import type { KubeClient, KubeObject } from '../../kube';
import { groupOf } from '../../ocm/kinds';
import { isProtected } from '../../ocm/known-kinds';
import { addedToOf, refusesDeletion } from '../../ocm/marks';
import type { ObjectType } from '../../output/added-kinds';
import { byApplyOrder } from '../../output/user-objects';
import type { Remover } from './agent';

/**
 * Deletes the user's own objects of these folders, as pruning would. They are found by their mark, since the cluster may
 * have left the inventory.
 * @param folders as the mark names them
 * @returns those that must stay, and their namespaces with them
 */
export async function removeAdded(
  client: KubeClient,
  types: readonly ObjectType[],
  folders: readonly string[],
  { remove, leave }: Remover,
): Promise<KubeObject[]> {
  const added: KubeObject[] = [];
  for (const { apiVersion, kind } of types) {
    const all = await client.list(apiVersion, kind, { metadataOnly: true });
    added.push(...all.filter(({ metadata }) => folders.includes(addedToOf(metadata) ?? '')));
  }
  const kept: KubeObject[] = [];
  for (const object of added.sort(byApplyOrder).reverse()) {
    if (isProtected({ group: groupOf(object.apiVersion), kind: object.kind }) || refusesDeletion(object.metadata)) {
      leave(object, 'it is never pruned');
      kept.push(object);
    } else {
      await remove(client, object);
    }
  }
  return kept;
}
