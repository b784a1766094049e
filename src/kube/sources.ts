import type { KubeClient } from './client';

/** Gives a client when one is needed. Any such function will do, such as `() => KubeClient.forContext('hub')`. */
export type ClientSource = () => Promise<KubeClient>;

export const cachedClient =
  (client: KubeClient): ClientSource =>
  () =>
    Promise.resolve(client);

/** Calls `source` on first use and keeps its client. A failure is not kept. */
export function lazyClient(source: ClientSource): ClientSource {
  let client: Promise<KubeClient> | undefined;
  return () =>
    (client ??= source().catch((error: unknown) => {
      client = undefined;
      throw error;
    }));
}
