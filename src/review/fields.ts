import { canonicalJson } from '../formats/display';
import { textAt } from '../formats/values';
import { CLUSTER_ANNOTATIONS } from '../ocm/annotations';
import type { Difference } from './compare';
import { type Finding, literal, type Phrase, type RiskKind, say } from './finding';
import { imageFindings } from './images';
import { FEATURE_RULES, type Meaning } from './rules';

const POD = 'Deployment spec.template.spec';
const REGISTRATION = 'Klusterlet spec.registrationConfiguration';
const IMMUTABLE: Meaning = { risks: ['immutable'] };
const MOVES_AGENT: RiskKind[] = ['moved', 'registers-again'];

/** By kind and path. An entry also covers all that lies below it, and the longest wins. */
const MEANINGS = new Map<string, Meaning>([
  ['Klusterlet spec.imagePullSpec', { name: 'operator image' }],
  [`${POD}.containers.klusterlet.image`, { name: 'operator image' }],
  ['Klusterlet spec.registrationImagePullSpec', { name: 'registration image' }],
  ['Klusterlet spec.workImagePullSpec', { name: 'work image' }],
  [`${POD}.containers.tls-profile-sync.image`, { name: 'sidecar image' }],
  ['Klusterlet spec.nodePlacement.nodeSelector', { name: 'node selector' }],
  [`${POD}.nodeSelector`, { name: 'node selector' }],
  ['Klusterlet spec.nodePlacement.tolerations', { name: 'tolerations' }],
  [`${POD}.tolerations`, { name: 'tolerations' }],
  ['Klusterlet spec.priorityClassName', { name: 'priority class' }],
  [`${POD}.priorityClassName`, { name: 'priority class' }],
  ['Klusterlet spec.deployOption.mode', { name: 'deploy mode' }],
  [`${REGISTRATION}.featureGates`, { name: 'feature gate' }],
  ['Klusterlet spec.workConfiguration.featureGates', { name: 'feature gate' }],
  [
    `${REGISTRATION}.bootstrapKubeConfigs.localSecretsConfig.kubeConfigSecrets`,
    { name: 'hubs', risks: ['registers-again'] },
  ],
  [`${REGISTRATION}.registrationDriver`, { name: 'registration driver', risks: ['registers-again'] }],
  ['Klusterlet spec.clusterName', { name: 'cluster name', risks: ['registers-again'] }],
  ['Klusterlet spec.namespace', { name: 'agent namespace', risks: MOVES_AGENT }],
  ['Klusterlet metadata.name', { name: 'Klusterlet name', risks: MOVES_AGENT }],
  ['Deployment metadata.namespace', { name: 'operator namespace', risks: ['moved'] }],
  ['ManagedCluster metadata.labels', { name: 'label' }],
  ['ManagedCluster metadata.annotations', { name: 'annotation' }],
  [`ManagedCluster metadata.annotations.${CLUSTER_ANNOTATIONS.host}`, { name: 'hosting cluster', risks: MOVES_AGENT }],
  [`ManagedCluster metadata.annotations.${CLUSTER_ANNOTATIONS.config}`, { name: 'KlusterletConfig' }],
  [`ManagedCluster metadata.annotations.${CLUSTER_ANNOTATIONS.tokenGeneration}`, { name: 'token generation' }],
  ['ExternalSecret spec.data.proxyPassword', { name: 'source of the proxy password', risks: ['registers-again'] }],
  ['Application spec.destination', { risks: ['moved'] }],
  ['Kustomization spec.kubeConfig.secretRef.name', { risks: ['moved'] }],
  ['ClusterRole aggregationRule', { risks: ['wider-rbac'] }],
  ['ClusterRoleBinding roleRef', { risks: ['immutable', 'wider-rbac'] }],
  ['RoleBinding roleRef', { risks: ['immutable', 'wider-rbac'] }],
  ['Deployment spec.selector', IMMUTABLE],
  ['Secret type', IMMUTABLE],
  ['ExternalSecret spec.target.template.type', IMMUTABLE],
  ['SealedSecret spec.template.type', IMMUTABLE],
  ['PriorityClass value', IMMUTABLE],
  ['PriorityClass preemptionPolicy', IMMUTABLE],
  ['CustomResourceDefinition spec.scope', IMMUTABLE],
  ['CustomResourceDefinition spec.names.kind', IMMUTABLE],
  ...FEATURE_RULES.flatMap(({ fields = {} }) => Object.entries(fields)),
]);

function meaningOf(kind: string, path: readonly string[]): Meaning & { rest: readonly string[] } {
  for (let length = path.length; length > 0; length--) {
    const meaning = MEANINGS.get(`${kind} ${path.slice(0, length).join('.')}`);
    if (meaning) return { ...meaning, rest: path.slice(length) };
  }
  return { rest: path };
}

/** Risks that depend on the direction of a change. */
function risksOf(kind: string, { path, old, new: now }: Difference): RiskKind[] {
  const key = path.at(-1) ?? '';
  if (kind === 'ManagedCluster' && key === 'hubAcceptsClient' && now !== true) return ['locked-out'];
  if (key === CLUSTER_ANNOTATIONS.tokenGeneration && Number(now ?? 1) < Number(old ?? 1)) return ['token-revived'];
  if (key.startsWith('rbac.authorization.k8s.io/aggregate-to-') && now === 'true') return ['wider-rbac'];
  const protects = (value: unknown): boolean => typeof value === 'string' && /^disabled$|Prune=false/.test(value);
  return /\/(prune|sync-options)$/.test(key) && protects(old) && !protects(now) ? ['unprotected'] : [];
}

const SHORT_LIST = 100;

function describeValues(subject: Phrase, { path, old, new: now }: Difference): Phrase[] {
  if (path.at(-2) === 'featureGates')
    return [say`${subject} ${textAt(old, 'mode') ?? old} -> ${textAt(now, 'mode') ?? now}`];
  if (Array.isArray(old) && Array.isArray(now) && canonicalJson([old, now]).length > SHORT_LIST) {
    const only = (these: unknown[], others: unknown[]): unknown[] => {
      const texts = new Set(others.map(canonicalJson));
      return these.filter((item) => !texts.has(canonicalJson(item)));
    };
    const phrases = [
      ...only(now, old).map((item) => say`${subject} gains ${item}`),
      ...only(old, now).map((item) => say`${subject} loses ${item}`),
    ];
    if (phrases.length > 0) return phrases;
  }
  // "1" and 1 would otherwise read the same.
  const isRetyped = old !== undefined && now !== undefined && typeof old !== typeof now;
  const [from, to] = isRetyped ? [canonicalJson(old), canonicalJson(now)] : [old, now];
  return [say`${subject} ${from} -> ${to}`];
}

/** What one differing field of an object means. `label` names the object. */
export function fieldFindings(kind: string, label: Phrase, difference: Difference, isAdded = false): Finding[] {
  const { name: ourName, risks = [], rest } = meaningOf(kind, difference.path);
  // The names are for the agent's objects, of which a cluster has one each.
  const name = isAdded ? undefined : ourName;
  const named =
    name === undefined ? undefined : rest.length > 0 ? say`${literal(name)} ${rest.join('.')}` : literal(name);
  const subject = named ?? say`${label} ${difference.path.join('.')}`;
  const { old, new: now } = difference;
  const isImage = difference.path[0] === 'spec' && /^image$|[iI]magePullSpec$/.test(difference.path.at(-1) ?? '');
  if (isImage && typeof old === 'string' && typeof now === 'string')
    return imageFindings(subject, old, now).map((each) => ({ ...each, risks: [...risks, ...(each.risks ?? [])] }));
  return describeValues(subject, difference).map((phrase) => ({
    phrase,
    risks: [
      ...risks,
      ...risksOf(kind, difference),
      ...FEATURE_RULES.flatMap((rules) => rules.risksOf?.(kind, difference) ?? []),
    ],
  }));
}
