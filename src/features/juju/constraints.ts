import type * as z from 'zod';
import { suggest } from '../../formats/nearest';
import { addIssue } from '../../inventory/schema/fields';

const SIZE = [/^\d+(?:\.\d+)?[MGTP]?$/, 'a number with an optional M, G, T or P, such as 4G'] as const;
const LIST = [/^[^,]+(?:,[^,]+)*$/, 'names with commas between them'] as const;

const SUPPORTED = new Map<string, readonly [RegExp, string]>([
  ['arch', [/^(?:amd64|arm64|ppc64el|s390x|riscv64)$/, 'amd64, arm64, ppc64el, s390x or riscv64']],
  ['cpu-power', [/^\d+$/, 'a whole number']],
  ['mem', SIZE],
  ['root-disk', SIZE],
  ['tags', LIST],
  ['zones', LIST],
]);

/** Juju would go on without these, and so make something else than what was asked for. */
const FOR_MACHINES = new Set([
  ...['allocate-public-ip', 'container', 'cores', 'cpu-cores', 'image-id', 'instance-role', 'instance-type'],
  ...['root-disk-source', 'spaces', 'virt-type'],
]);

const CHOICES = `Use ${[...SUPPORTED.keys()].join(', ')}.`;

/** The first thing that is wrong, and its remedy. */
function fault(constraints: string): [says: string, remedy: string] | undefined {
  const seen = new Set<string>();
  // A space after a backslash belongs to the value.
  for (const pair of constraints.split(/(?<!\\) /).filter(Boolean)) {
    const [, key, value = ''] = /^([a-z][-a-z]{0,29})=(\P{Cc}*)$/u.exec(pair) ?? [];
    if (key === undefined)
      return ['is $value, but must be key=value pairs with spaces between them', 'Write it like mem=4G root-disk=40G.'];
    if (FOR_MACHINES.has(key))
      return [`has ${key}, which Juju does not support on Kubernetes`, `Remove it. ${CHOICES}`];
    const rule = SUPPORTED.get(key);
    if (!rule) return [`has ${key}, which is not a constraint`, suggest(key, SUPPORTED.keys(), CHOICES)];
    if (seen.has(key)) return [`has ${key} twice`, 'Keep one of them.'];
    seen.add(key);
    // An empty value takes back a constraint that would be inherited.
    if (value !== '' && !rule[0].test(value)) return [`is $value, but ${key} must be ${rule[1]}`, 'Correct the value.'];
  }
  return undefined;
}

export function checkConstraints(constraints: string, context: z.RefinementCtx): void {
  const found = fault(constraints);
  if (found) addIssue(context, [], ...found);
}
