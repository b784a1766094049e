import { toYaml } from '../output/yaml';
import type { KubeClient } from './client';
import { hasStatus } from './errors';
import type { KubeObject, ObjectMeta, PlanOptions } from './objects';

export type AccountMeta = ObjectMeta & { namespace: string };

export const namespaceObject = (name: string): KubeObject => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name },
});

export const namespaceYaml = (name: string): string => toYaml([namespaceObject(name)]);

export const serviceAccountObject = (metadata: AccountMeta): KubeObject => ({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata,
});

export const namespaceExists = (client: KubeClient, name: string): Promise<boolean> =>
  client.exists(namespaceObject(name));

export const serviceAccountExists = (client: KubeClient, meta: AccountMeta): Promise<boolean> =>
  client.exists(serviceAccountObject(meta));

/** True if it had to be created. An existing namespace is never changed. */
export async function ensureNamespace(client: KubeClient, name: string, { plan }: PlanOptions = {}): Promise<boolean> {
  if (await namespaceExists(client, name)) return false;
  return plan === true || createIfFirst(client, namespaceObject(name));
}

/** Creates the account and its namespace, or adds the labels and annotations to the account that is there. */
export async function ensureServiceAccount(
  client: KubeClient,
  meta: AccountMeta,
  { plan }: PlanOptions = {},
): Promise<'created' | 'changed' | 'unchanged'> {
  await ensureNamespace(client, meta.namespace, { plan });
  const account = serviceAccountObject(meta);
  const live = await client.get(account);
  if (!live && (plan || (await createIfFirst(client, account)))) return 'created';
  const { labels, annotations } = meta;
  const holds = (field: 'labels' | 'annotations') =>
    Object.entries(meta[field] ?? {}).every(([key, value]) => live?.metadata[field]?.[key] === value);
  if (holds('labels') && holds('annotations')) return 'unchanged';
  if (!plan) await client.patch(account, { metadata: { labels, annotations } });
  return 'changed';
}

/** False when the account is absent, or lacks one of `onlyWithLabels`. Does not wait, and leaves the namespace. */
export async function deleteServiceAccount(
  client: KubeClient,
  meta: AccountMeta,
  { plan, onlyWithLabels = {} }: PlanOptions & { onlyWithLabels?: Record<string, string> } = {},
): Promise<boolean> {
  const live = await client.get(serviceAccountObject(meta));
  if (!live || Object.entries(onlyWithLabels).some(([key, value]) => live.metadata.labels?.[key] !== value))
    return false;
  return plan === true || client.delete(live, { uid: live.metadata.uid });
}

/** False if somebody else created it first. */
async function createIfFirst(client: KubeClient, object: KubeObject): Promise<boolean> {
  try {
    await client.create(object);
    return true;
  } catch (error) {
    if (hasStatus(error, 409) && error.reason === 'AlreadyExists') return false;
    throw error;
  }
}
