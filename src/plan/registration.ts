import type { HubSettings } from '../constructs/hub-registration';
import { holdsPrivateKey } from '../formats/certificates';
import type { Labels } from '../formats/selector';
import type { Field } from '../inventory/field';
import { credentialWarnings, show } from '../inventory/wording';
import { DISABLE_AUTO_IMPORT_ANNOTATION, LAST_APPLIED, PROXY_PASSWORD_ANNOTATION } from '../ocm/annotations';
import { DEFAULT_TOKEN_GENERATION } from '../ocm/defaults';
import { LAST_MARKS } from '../ocm/marks';
import { SHARED_NAMESPACES } from '../ocm/names';
import { type ClusterScope, nameOf } from './scope';

export const HUB_LABEL_PREFIX = 'feature.open-cluster-management.io/';
export const HUB_TAINTS = [
  'cluster.open-cluster-management.io/unreachable',
  'cluster.open-cluster-management.io/unavailable',
];
const ARGO_SKIP_DIRECTIVE = '+argocd:skip-file-rendering';
// However they are quoted, kustomize refuses these, or a tab at the start of several lines. It turns U+0085 into a space.
const UNREADABLE_BY_KUSTOMIZE = /[\u007F-\u009F\uFFFE\uFFFF]|^\t.*\n/s;
const MAX_ANNOTATION_BYTES = 250 * 1024;

function warnOfControlCharacters(scope: ClusterScope, field: Field<string | undefined>): void {
  if (!UNREADABLE_BY_KUSTOMIZE.test(field.value ?? '')) return;
  scope.warn(
    field,
    `${nameOf(field)} holds a control character that kustomize, and so Flux, cannot read.`,
    'Remove it.',
  );
}

function planLabels(scope: ClusterScope): Labels {
  for (const key of ['vendor', 'cloud'].filter((each) => scope.labels[each] === 'auto-detect')) {
    const message = `The hub replaces the label ${key}: auto-detect, so it would differ from Git for ever.`;
    scope.warn(scope.label(key), message, 'Give the real value.');
  }
  return Object.fromEntries(Object.entries(scope.labels).filter(([key]) => !key.startsWith(HUB_LABEL_PREFIX)));
}

function planAnnotations(scope: ClusterScope): Labels {
  const annotations = scope.cluster.get('metadata').get('annotations');
  const kept = Object.entries(annotations.value ?? {}).filter(
    ([key]) => key !== LAST_APPLIED && key !== PROXY_PASSWORD_ANNOTATION,
  );
  for (const [key, value] of kept) {
    const ours = Object.hasOwn(LAST_MARKS, key) ? LAST_MARKS[key] : value;
    if (ours !== value) scope.ignore(annotations.get(key), `kfleet sets it to ${show(ours)}`);
    warnOfControlCharacters(scope, annotations.get(key));
    if (value.includes(ARGO_SKIP_DIRECTIVE)) {
      const message = `The annotation ${show(key)} holds ${ARGO_SKIP_DIRECTIVE}, which makes Argo CD skip the whole file.`;
      scope.error(annotations.get(key), message, 'Reword it.');
    }
    if (holdsPrivateKey(value)) {
      scope.error(
        annotations.get(key),
        `The annotation ${show(key)} holds a private key.`,
        'Remove it, and replace the key.',
      );
    }
  }
  for (const { key, message, remedy } of credentialWarnings(Object.fromEntries(kept)))
    scope.warn(annotations.get(key), message, remedy);
  if (Buffer.byteLength(kept.flat().join('')) > MAX_ANNOTATION_BYTES) {
    scope.error(annotations, `${nameOf(annotations)} is more than the API server takes.`, 'Keep them under 250 KiB.');
  }
  const isAcm = scope.take('hub.kind', scope.fleet.get('hub').get('kind').orDefault('ocm')) === 'acm';
  return { ...(isAcm && { [DISABLE_AUTO_IMPORT_ANNOTATION]: '' }), ...Object.fromEntries(kept) };
}

function planTokenGeneration(scope: ClusterScope): number {
  const annotation = scope.annotation('tokenGeneration');
  if (annotation.value !== undefined && !/^[1-9]\d{0,14}$/.test(annotation.value)) {
    scope.refuse(annotation, 'a whole number from 1 up, in quotes');
  }
  return scope.take('tokenGeneration', annotation.map(Number).orDefault(DEFAULT_TOKEN_GENERATION));
}

/** The cluster's objects on the hub, without what the hub and the agent write there themselves. */
export function planRegistration(scope: ClusterScope): HubSettings & { readonly tokenGeneration: number } {
  const [metadata, spec] = [scope.cluster.get('metadata'), scope.cluster.get('spec')];
  scope.ignore(metadata.get('namespace'), 'a ManagedCluster has no namespace');
  if (SHARED_NAMESPACES.includes(scope.name)) {
    const message = "The cluster's namespace on the hub would be one that the hub itself needs.";
    scope.warn(metadata.get('name'), message, 'Give the cluster another name.');
  }
  const taints = spec.value?.taints?.filter(({ key }) => !HUB_TAINTS.includes(key));
  for (const taint of spec.get('taints').items()) warnOfControlCharacters(scope, taint.get('value'));
  if (taints?.length) {
    const message =
      'The hub writes to spec.taints too, and the list is atomic, so Git and the hub will overwrite each other.';
    scope.warn(spec.get('taints'), message, 'Prefer labels, or set the taints on the hub.');
  }
  return {
    clusterName: scope.name,
    labels: planLabels(scope),
    annotations: planAnnotations(scope),
    namespaceMetadata: scope.shared.manifests.inInventory.namespaces.get(scope.name),
    hubAcceptsClient: scope.take('hubAcceptsClient', spec.get('hubAcceptsClient').orDefault(true)),
    leaseDurationSeconds: scope.take('leaseDurationSeconds', spec.get('leaseDurationSeconds')),
    // The hub's webhook sets `timeAdded`, and refuses one that it did not set.
    taints: taints?.map(({ key, value, effect }) => ({ key, value: value || undefined, effect })),
    tokenGeneration: planTokenGeneration(scope),
  };
}
