/** Where an object that a user adds can hold a credential in plain text. */

import { FAILSAFE_SCHEMA, load } from 'js-yaml-4';
import { isMap } from '../formats/text';
import { dig, listAt, textAt } from '../formats/values';
import { isEmpty } from '../inventory/field';
import { groupOf } from '../ocm/kinds';

/** A policy can give its objects as a text, which is a Go template. Each action there becomes an empty text. */
function rawTemplates(policy: unknown): unknown[] {
  const text = (textAt(policy, 'spec', 'object-templates-raw') ?? '')
    .replace(/^\s*\{\{.*\}\}\s*$/gm, '')
    .replace(/: .*\{\{.*$/gm, ': ""');
  try {
    return listAt({ list: load(text, { schema: FAILSAFE_SCHEMA }) }, 'list');
  } catch {
    // It is YAML only once the template has run.
    return [];
  }
}

/** A policy's Secret mostly has templates for values, which the hub or the cluster fills in. */
function policyHoldsSecretData(policy: unknown): boolean {
  const definition = (template: unknown): unknown => dig(template, 'objectDefinition');
  return listAt(policy, 'spec', 'policy-templates')
    .map(definition)
    .flatMap((each) => [...listAt(each, 'spec', 'object-templates'), ...rawTemplates(each)].map(definition))
    .filter((each) => textAt(each, 'apiVersion') === 'v1' && textAt(each, 'kind') === 'Secret')
    .flatMap((secret) => [dig(secret, 'data'), dig(secret, 'stringData')])
    .flatMap((data) => (isMap(data) ? Object.values(data) : []))
    .some((value) => typeof value === 'string' && value !== '' && !value.includes('{{'));
}

export function holdsSecretData(object: unknown): boolean {
  const kind = textAt(object, 'apiVersion') === 'v1' ? textAt(object, 'kind') : undefined;
  if (kind === 'Secret') return !isEmpty(dig(object, 'data')) || !isEmpty(dig(object, 'stringData'));
  if (kind === 'List') return listAt(object, 'items').some(holdsSecretData);
  if (policyHoldsSecretData(object)) return true;
  // A ManifestWork and an AddOnTemplate carry objects.
  const carriers = [dig(object, 'spec'), dig(object, 'spec', 'agentSpec'), dig(object, 'spec', 'manifestWorkTemplate')];
  return carriers.some((spec) => listAt(spec, 'workload', 'manifests').some(holdsSecretData));
}

/** The proxies of an add-on's config, and a Channel's repository. */
const URL_FIELDS = ['spec.proxyConfig.httpProxy', 'spec.proxyConfig.httpsProxy', 'spec.pathname'];

/** The field, if there is one, in which one of OCM's objects has a URL with a password. */
export function urlWithPassword(object: unknown): string | undefined {
  if (!groupOf(textAt(object, 'apiVersion') ?? '').endsWith('.open-cluster-management.io')) return undefined;
  // A proxy may be given without its scheme.
  return URL_FIELDS.find((field) =>
    /^(\w+:\/\/)?[^/:]*:(?!\/\/)[^/]+@/.test(textAt(object, ...field.split('.')) ?? ''),
  );
}
