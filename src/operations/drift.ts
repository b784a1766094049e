import { isMap } from '../formats/text';
import { dig } from '../formats/values';
import type { KubeObject } from '../kube';
import { fieldPath, forApply } from '../kube/content';
import { droppedFields } from './field-managers';

/** The server stores what lies below these paths as it was sent, so there a field too many is a difference too. */
const VERBATIM = /^spec\.workload\.manifests\[/;

const isEmpty = (value: unknown): boolean =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

/**
 * Whether two values are equal as JSON. Nearly all are, and this finds it without spelling out their paths. With
 * `isDeepStrictEqual`, which counts an undefined field too, comparing a fleet takes five times as long.
 */
function isSame(wanted: unknown, live: unknown): boolean {
  if (Array.isArray(wanted) && Array.isArray(live))
    return wanted.length === live.length && wanted.every((item, index) => isSame(item, live[index]));
  if (!isMap(wanted) || !isMap(live)) return wanted === live;
  for (const key in live) if (!Object.hasOwn(wanted, key)) return false;
  for (const key in wanted) if (!isSame(wanted[key], live[key])) return false;
  return true;
}

function unmet(wanted: unknown, live: unknown, path: string): string[] {
  if (isSame(wanted, live)) return [];
  if (Array.isArray(wanted) && Array.isArray(live) && wanted.length === live.length)
    return wanted.flatMap((item, index) => unmet(item, live[index], `${path}[${index}]`));
  const isVerbatim = VERBATIM.test(path);
  // The server drops empty values, but for those in a manifest's body, where `emptyDir: {}` is a setting.
  if (isVerbatim && !/\]\.metadata\b/.test(path) ? wanted == null && live == null : isEmpty(wanted) && isEmpty(live))
    return [];
  if (!isMap(wanted) || !isMap(live)) return [path];
  const keys = new Set([...Object.keys(wanted), ...(isVerbatim ? Object.keys(live) : [])]);
  return [...keys].flatMap((key) =>
    wanted[key] === dig(live, key) || (wanted[key] === undefined && !isVerbatim)
      ? []
      : unmet(wanted[key], dig(live, key), fieldPath(path, key)),
  );
}

/**
 * The fields that applying `wanted` would change, found without a request. The server's defaults do not count. A value
 * that the server would spell another way, such as a quantity, does.
 */
export function driftOf(wanted: KubeObject, live: KubeObject): string[] {
  const sent = forApply(wanted);
  return [...unmet(sent, live, ''), ...droppedFields(live, sent)];
}
