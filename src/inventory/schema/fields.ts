import * as z from 'zod';
import { durationSeconds } from '../../formats/duration';
import { DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME, type Syntax } from '../../formats/syntax';
import { isServerUrl, parseProxyUrl } from '../../formats/urls';
import { CLUSTER_PLACEHOLDER } from '../../ocm/names';

// In these schemas an error text completes the sentence "... must be".

/** A map with exactly these fields. The error lists them, so that the nearest can be suggested. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(' ');
  return z.strictObject(shape, { error: (issue) => (issue.code === 'unrecognized_keys' ? known : undefined) });
}

/** Reports a rule that spans several fields. `predicate` follows the field's name, and may use `$value`. */
export function addIssue(context: z.RefinementCtx, path: (string | number)[], predicate: string, remedy: string): void {
  context.addIssue({ code: 'custom', path, message: predicate, params: { remedy } });
}

/** Reports every item whose `key` an earlier one has. */
export function uniqueBy<K extends string>(key: K) {
  return (items: Record<K, string>[], context: z.RefinementCtx): void => {
    const seen = new Set<string>();
    items.forEach((item, index) => {
      if (seen.has(item[key])) addIssue(context, [index, key], 'repeats $value', 'Keep one of the entries.');
      seen.add(item[key]);
    });
  };
}

export const text = (syntax: Syntax): z.ZodString => z.string().regex(syntax.pattern, syntax.description);

/** Go clients write "" for a field that is not set. */
export const textOrEmpty = ({ pattern, description }: Syntax): z.ZodString =>
  z.string().regex(new RegExp(`^$|${pattern.source}`), description);

export const int32 = z.int().max(2 ** 31 - 1);
export const base64 = z
  .string()
  .regex(/^[A-Za-z0-9+/\r\n]*(?:=[\r\n]*){0,2}$/, { error: 'base64', abort: true })
  .refine((encoded) => encoded.replace(/\s/g, '').length % 4 === 0, 'base64');

const SERVER = 'an https URL without a user or a query, such as https://hub.example.com:6443';
export const serverUrl = z.string().refine(isServerUrl, SERVER);
export const serverUrlOrEmpty = z.string().refine((url) => url === '' || isServerUrl(url), SERVER);

export const proxyUrl = z
  .string()
  .refine(
    (url) => url === '' || parseProxyUrl(url) !== undefined,
    'an http, https or socks5 URL without a path, such as http://proxy.example.com:3128',
  );

export const DURATION = 'a Go duration of whole seconds, such as 90s or 1h30m';
export const isDuration = (value: string): boolean => durationSeconds(value) !== undefined;
export const duration = z.string().refine(isDuration, DURATION);

const key = text(QUALIFIED_NAME);

export const labels = z.record(key, text(LABEL_VALUE));
export const annotations = z.record(key, z.string());

export const SET_BY_SERVER: ReadonlySet<string> = new Set([
  ...['creationTimestamp', 'deletionGracePeriodSeconds', 'deletionTimestamp', 'finalizers', 'generateName'],
  ...['generation', 'managedFields', 'ownerReferences', 'resourceVersion', 'selfLink', 'uid'],
]);

const anything = z.unknown().optional();
const setByServer = Object.fromEntries(Array.from(SET_BY_SERVER, (name) => [name, anything])) as object;

export function metadata<Name extends z.ZodType>(name: Name) {
  return fields({
    name,
    namespace: textOrEmpty(DNS_LABEL).optional(),
    labels: labels.optional(),
    annotations: annotations.optional(),
    ...setByServer,
  });
}

/** The name of a document that belongs to a cluster. */
export const identity = z.object({ metadata: z.object({ name: text(DNS_LABEL) }) });

export const objectName = text(DNS_SUBDOMAIN);

export const perClusterName = z
  .string()
  .refine(
    (name) => DNS_SUBDOMAIN.pattern.test(name.replaceAll(CLUSTER_PLACEHOLDER, 'c'.repeat(63))),
    `the name of a Secret, in which ${CLUSTER_PLACEHOLDER} stands for the cluster's name`,
  );
