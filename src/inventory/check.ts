import type { z } from 'zod';
import { nearest, suggest } from '../formats/nearest';
import { isMap } from '../formats/text';
import { LIMITS, showNumber } from './limits';
import type { Place } from './place';
import type { Key } from './positions';
import { safeSecretPath, show, showPath } from './wording';

export type Report<At = Place> = (place: At, message: string, remedy: string) => void;

interface Finding {
  readonly path: readonly Key[];
  /** Follows the field's name. */
  readonly says: (shown: string) => string;
  readonly remedy: string;
  /** The absent field that a misspelt one stands for. */
  readonly meant?: readonly Key[];
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

const MOST_FINDINGS = LIMITS.errorsInObject;
const CORRECT = 'Correct the value.';
const UNSHOWN_FIELDS = new Set<Key>(['ca', 'caBundle', 'hubKubeAPIServerCABundle', 'data', 'stringData', 'binaryData']);
const SHOWN_IN_SECRETS = new Set(['apiVersion', 'metadata.name', 'metadata.namespace']);

function valueAt(root: unknown, path: readonly Key[]): unknown {
  return path.reduce(
    (value, key) => (isMap(value) || Array.isArray(value) ? Reflect.get(value, key) : undefined),
    root,
  );
}

function expectation(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_type') return TYPE_NAMES[issue.expected] ?? issue.expected;
  if (issue.code === 'invalid_value') return issue.values.map(String).join(' or ');
  if (issue.code === 'too_small' && issue.origin === 'number') return `at least ${Number(issue.minimum)}`;
  if (issue.code === 'too_big' && issue.origin === 'number') return `at most ${Number(issue.maximum)}`;
  return issue.message;
}

function findings(issue: z.core.$ZodIssue, root: unknown, base: readonly Key[] = []): Finding[] {
  const path = [...base, ...(issue.path as Key[])];
  const value = valueAt(root, path);
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(' ');
    return issue.keys.slice(0, MOST_FINDINGS + 1).map((key) => {
      const meant = nearest(key, known);
      return {
        path: [...path, key],
        says: () => 'is not a known field',
        remedy: suggest(key, known, `Remove it. The fields here are ${known.join(', ')}.`),
        meant: meant !== undefined && valueAt(value, [meant]) === undefined ? [...path, meant] : undefined,
      };
    });
  }
  if (issue.code === 'invalid_key') {
    const rule = issue.issues[0]?.message ?? '';
    return [{ path, says: () => `is not a valid key, which must be ${rule}`, remedy: 'Rename it.' }];
  }
  if (issue.code === 'custom' && typeof issue.params?.remedy === 'string') {
    return [{ path, says: (shown) => issue.message.replace('$value', () => shown), remedy: issue.params.remedy }];
  }
  if (issue.code === 'invalid_union' && isMap(value)) {
    const inside = issue.errors.find((branch) => branch.every((inner) => inner.path.length > 0 || 'keys' in inner));
    if (inside) return inside.flatMap((inner) => findings(inner, root, path));
  }
  if (value === undefined)
    return [{ path, says: () => 'is missing', remedy: `Add it. It must be ${expectation(issue)}.` }];
  if (issue.code === 'invalid_type' && issue.expected === 'string' && (value === null || typeof value !== 'object')) {
    const type = value === null ? 'null' : `a ${typeof value}`;
    return [
      { path, says: (shown) => `is ${shown}, which YAML reads as ${type}, not as text`, remedy: 'Put it in quotes.' },
    ];
  }
  const choices = issue.code === 'invalid_value' && issue.values.length > 1 ? issue.values.map(String) : [];
  const remedy = typeof value === 'string' ? suggest(value, choices, CORRECT) : CORRECT;
  return [{ path, says: (shown) => `is ${shown}, but must be ${expectation(issue)}`, remedy }];
}

function describe({ path, says }: Finding, root: unknown, place: Place): string {
  const value = valueAt(root, path);
  const inSecret = isMap(root) && root.kind === 'Secret';
  const isWithheld = inSecret
    ? !SHOWN_IN_SECRETS.has(path.join('.'))
    : path.some((key) => UNSHOWN_FIELDS.has(key)) || (path.at(-1) === 'pullSecret' && typeof value === 'string');
  const isConverted = value === null || typeof value === 'number' || typeof value === 'boolean';
  const asTyped = isConverted && !isWithheld ? place.typed : undefined;
  const shown = isWithheld ? 'a value that is not shown here' : asTyped && !/\s/.test(asTyped) ? asTyped : show(value);
  return `${showPath(inSecret ? safeSecretPath(place.path()) : place.path())} ${says(shown)}.`;
}

const DROPPED = Symbol('dropped');

function withoutDropped(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== DROPPED).map(withoutDropped);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== DROPPED);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutDropped(item)]));
}

/**
 * Reports all that is wrong with a value, and returns what is left without the wrong parts, so that the same run can
 * go on to find the problems in the rest. Undefined means that nothing usable is left.
 * @param lenientSchema gives what must be left for that, if it is less than `schema` asks for
 */
export function check<T>(
  schema: z.ZodType<T>,
  value: unknown,
  top: Place,
  report: Report,
  lenientSchema?: () => z.ZodType<T>,
): T | undefined {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const placeOf = (path: readonly Key[]): Place => path.reduce((place, key) => place.child(key), top);
  const broken = new Map<Place, readonly Key[]>();
  const found = result.error.issues.slice(0, MOST_FINDINGS + 1).flatMap((issue) => findings(issue, value));
  const hasTooManyErrors = found.splice(MOST_FINDINGS).length > 0;
  for (const { meant } of found) if (meant) placeOf(meant).markBroken();
  for (const finding of found) {
    const place = placeOf(finding.path);
    if (!place.hasError) report(place, describe(finding, value, place), finding.remedy);
    // A map that lacks a field which it cannot do without is of no use itself.
    const isFatal = !lenientSchema && valueAt(value, finding.path) === undefined;
    const path = isFatal ? finding.path.slice(0, -1) : finding.path;
    broken.set(placeOf(path), path);
  }
  if (hasTooManyErrors) {
    report(top, `Checking stopped after ${showNumber(MOST_FINDINGS)} errors.`, 'Correct those, and run again.');
    top.markBroken();
    return undefined;
  }
  for (const [place, path] of broken) {
    place.markBroken();
    const parent = valueAt(value, path.slice(0, -1));
    if (typeof parent === 'object' && parent) Object.defineProperty(parent, path.at(-1) ?? '', { value: DROPPED });
  }
  return broken.has(top) ? undefined : check(lenientSchema?.() ?? schema, withoutDropped(value), top, report);
}
