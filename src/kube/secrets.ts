import type { KubeClient } from './client';
import { unlessAbsent } from './errors';
import type { PlanOptions } from './objects';

export const REFRESHED_ANNOTATION = 'kfleet/refreshed-at';

/**
 * Annotates every Secret, which makes the server store it again under its current encryption key. Gives the number of
 * Secrets that were, or would be, annotated.
 */
export async function refreshSecrets(
  client: KubeClient,
  { timestamp, plan }: PlanOptions & { timestamp: string },
): Promise<number> {
  // Listed in full first, since the token for a next page can expire while a page is being patched.
  const secrets = await client.list('v1', 'Secret', { metadataOnly: true });
  if (plan) return secrets.length;
  const patch = { metadata: { annotations: { [REFRESHED_ANNOTATION]: timestamp } } };
  let refreshed = 0;
  for (const secret of secrets) if (await unlessAbsent(client.patch(secret, patch))) refreshed++;
  return refreshed;
}
