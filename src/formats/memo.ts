/** The value under `key`, which is computed and kept on the first request. */
export function remember<K, V>(
  cache: Pick<Map<K, V>, 'has' | 'get'> & { set(key: K, value: V): unknown },
  key: K,
  compute: () => V,
): V {
  if (cache.has(key)) return cache.get(key) as V;
  const value = compute();
  cache.set(key, value);
  return value;
}
