import type { Resources } from '../ocm/types';

/** Each amount goes through its text, because a CRD's quantity is an integer or a string, and so cannot be 0.5. */
export function mapQuantities<T>(
  { requests, limits }: Resources,
  convert: (text: string) => T,
): Partial<Record<keyof Resources, Record<string, T>>> {
  const map = (amounts: Resources['limits']): Record<string, T> | undefined =>
    amounts && Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, convert(String(amount))]));
  return { requests: map(requests), limits: map(limits) };
}
