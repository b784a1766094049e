import { fromBase64 } from '../formats/certificates';
import type { Labels } from '../formats/selector';
import { isMap } from '../formats/text';
import { parseProxyUrl } from '../formats/urls';
import { describeConnection } from '../ocm/connection';
import { MANAGED_KUBECONFIG_SECRET } from '../ocm/names';
import { readBootstrapKubeconfig } from '../secrets/kubeconfig';
import { connectionFindings } from './connection';
import { type Finding, type Phrase, say } from './finding';
import { dig, type KubeObject } from './objects';

/** Where each kind keeps what must never be shown. */
const CONTENT_PATHS = new Map([
  ['Secret', [['data'], ['stringData'], ['sops']]],
  ['ExternalSecret', [['spec', 'target', 'template', 'data']]],
  [
    'SealedSecret',
    [
      ['spec', 'encryptedData'],
      ['spec', 'template', 'data'],
    ],
  ],
]);

export const holdsSecret = (kind: string): boolean => CONTENT_PATHS.has(kind);

export function isSecretContent(kind: string, path: readonly string[]): boolean {
  return CONTENT_PATHS.get(kind)?.some((prefix) => prefix.every((key, index) => path[index] === key)) ?? false;
}

const isEncrypted = ({ kind, body }: KubeObject): boolean => kind === 'SealedSecret' || 'sops' in body;

function contentOf(object: KubeObject | undefined): Map<string, string> {
  const paths = CONTENT_PATHS.get(object?.kind ?? '')?.filter(([first]) => first !== 'sops') ?? [];
  const entries = paths.flatMap((path) => {
    const [map, isBase64] = [dig(object?.body, ...path), path[0] === 'data' && object && !isEncrypted(object)];
    const text = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
    return Object.entries(isMap(map) ? map : {}).map(
      ([key, value]) => [key, isBase64 ? fromBase64(text(value)) : text(value)] as const,
    );
  });
  return new Map(entries);
}

/** The empty pull Secret and the token Secret that Kubernetes fills hold no credential. */
export function isPlainSecret(object: KubeObject | undefined): boolean {
  if (object?.kind !== 'Secret' || isEncrypted(object)) return false;
  return [...contentOf(object).values()].some((value) => !/^\s*(\{\s*\})?\s*$/.test(value));
}

/** Whether a change to it makes the agent start again. */
export const isAgentKubeconfig = (object: KubeObject): boolean => contentOf(object).has('kubeconfig');

function readKubeconfig(
  text: string | undefined,
): { connection: Labels; token?: string; password?: string } | undefined {
  // A template's holes are no YAML, and its password is not in it.
  const settings = readBootstrapKubeconfig(text?.replace(/:\{\{.*?\}\}@/, '@').replace(/\{\{.*?\}\}/g, 'hole') ?? '');
  try {
    const password = parseProxyUrl(settings?.proxyUrl ?? '')?.password;
    return settings && { connection: describeConnection(settings), token: settings.token, password };
  } catch {
    return undefined;
  }
}

function kubeconfigFindings(
  label: Phrase,
  oldText: string | undefined,
  newText: string | undefined,
  toHub: boolean,
): Finding[] {
  const [old, now] = [readKubeconfig(oldText), readKubeconfig(newText)];
  if (!old || !now || !toHub) return [];
  const findings = connectionFindings(old.connection, now.connection);
  if (old.token !== now.token) findings.push({ phrase: say`${label}: a credential changed`, restartsAgent: true });
  if (old.password !== now.password) {
    findings.push({
      phrase: say`${label}: the proxy's password changed`,
      risks: ['registers-again'],
      restartsAgent: true,
    });
  }
  return findings;
}

/** Says that a Secret's content changed and, of a kubeconfig, what that means. It never gives a value. */
export function contentFindings(label: Phrase, old: KubeObject, now: KubeObject): Finding[] {
  const [before, after] = [contentOf(old), contentOf(now)];
  const keys = [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
  const restartsAgent = keys.length > 0 && isAgentKubeconfig(now);
  if (isEncrypted(old) || isEncrypted(now)) {
    const isSame = keys.length === 0 && JSON.stringify(old.body.sops) === JSON.stringify(now.body.sops);
    return isSame ? [] : [{ phrase: say`${label}: the encrypted content changed`, restartsAgent }];
  }
  if (keys.length === 0) return [];
  const explained = keys.includes('kubeconfig')
    ? kubeconfigFindings(
        label,
        before.get('kubeconfig'),
        after.get('kubeconfig'),
        now.name !== MANAGED_KUBECONFIG_SECRET,
      )
    : [];
  if (explained.length > 0) return explained;
  return [
    {
      phrase: now.kind === 'Secret' ? say`${label}: a credential changed` : say`${label}: the template changed`,
      restartsAgent,
    },
  ];
}
