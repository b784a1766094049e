import { isMap } from './text';
import { dig, textAt } from './values';

const nameOf = (item: unknown): string | undefined => textAt(item, 'name');

/** Whether a list merges by name. */
export const hasNames = (list: readonly unknown[]): boolean => list.every((item) => nameOf(item) !== undefined);

function mergeLists(list: readonly unknown[], patch: readonly unknown[]): unknown[] {
  const patchFor = new Map(patch.map((item) => [nameOf(item), item]));
  const added = patch.filter((item) => !list.some((existing) => nameOf(existing) === nameOf(item)));
  return [
    ...list.map((item) => [item, patchFor.get(nameOf(item)) ?? {}]),
    ...added.map((item) => [undefined, item]),
  ].flatMap(([item, change]) => (dig(change, '$patch') === 'delete' ? [] : [mergePatch(item, change)]));
}

/**
 * A JSON Merge Patch (RFC 7386), in which lists whose items all have a `name` merge by it. The libraries for that RFC
 * replace every list. Neither argument is changed.
 */
export function mergePatch(value: unknown, patch: unknown): unknown {
  if (Array.isArray(patch)) {
    const list = Array.isArray(value) && hasNames(value) ? value : [];
    return patch.length > 0 && hasNames(patch) ? mergeLists(list, patch) : patch;
  }
  if (!isMap(patch)) return patch;
  const merged = new Map(Object.entries(isMap(value) ? value : {}));
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), change));
  }
  return Object.fromEntries(merged);
}
