/** Credentials by their look, or by the name under which they stand. */

import { isMap } from './text';

export const MASK = '***';

// In Kubernetes, a field such as pullSecret only names a Secret.
const CREDENTIAL_NAME =
  '(?:password|passwd|passphrase|_pass|[_;] ?pwd|token|authorization|(?:_|(?:client|hook|shared|signing)-?)secret|(?:api|access|account|secret|private|routing|integration)[-_]?key)';
const ENDS_IN_CREDENTIAL_NAME = new RegExp(`(?:${CREDENTIAL_NAME}|(?:^|/)(?:secret|credentials?))$`, 'i');

/** Whether a key or a variable of this name is likely to hold a credential. */
export const namesCredential = (name: string): boolean => ENDS_IN_CREDENTIAL_NAME.test(name);

const URL_HOST = String.raw`\bhttps?:\/\/[^\s/"]*`;
const URL_PATH = String.raw`[^\s"]+`;

// Those of Kubernetes and OpenShift, GitHub, GitLab, Slack, Vault, AWS, Google, Docker Hub, Stripe and age.
const KNOWN_TOKEN =
  /eyJ[-\w.]{20,}|sha256~[-\w]+|\b(?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt|sa)[-_]|xox[a-z]-|hv[sb]\.|A[KS]IA|AIza|ya29\.|dckr_pat_|[rs]k_live_|AGE-SECRET-KEY-)[-\w.]{16,}/g;

/** The first group of each is what stays. */
const IN_TEXT = [
  // A URL's password. A port is told from one that starts with digits by the `/@` or the digest in the path after it.
  /(:\/\/[^\s:/"]*:)(?!\d+\/(?:[^\s"@]*\/)?@|\d+\/[^\s"@]*@sha\d+:)[^\s"]*(?=@)/g,
  // A proxy or a database may be given without a scheme. A port or a subdomain tells it from a mail address.
  /((?<![^\s"=,])(?!mailto:)[-\w.%]+:)(?!\/\/|\d+\/)[^\s"]+(?=@(?!sha\d+:)[-\w.]+(?:[:(]|\.\w+\.\w))/g,
  // Git hosts and Sentry take a token in the user's place.
  /(:\/\/)[-\w]{20,}(?=@)/g,
  // Whoever knows the path of a webhook can post to it. Words with hyphens name a page about one.
  new RegExp(String.raw`(\bhttps?:\/\/(?![^\s/"]*\.svc\b)[^\s/"]*\b(?:web)?hooks?\.[^\s/"]*\/)${URL_PATH}`, 'gi'),
  new RegExp(
    String.raw`(${URL_HOST}(?:\/[^\s/"]*)*?\/(?:(?:web)?hooks?\/|integration\/|bot(?=\d+:)))(?=[^\s"]{12})(?![a-z]+(?:-[a-z]+)+(?![^\s"]))${URL_PATH}`,
    'gi',
  ),
  /([?&](?:sig|key|code|auth|secret|[-\w]*signature)=)[^\s"&]+/gi,
  /(\bbearer +)(?=[a-z]*[^a-z\s]|[a-z]{16})[-\w.~+/=]{8,}/gi,
  /^(bearer +)\S+$/gi,
  // A command line.
  new RegExp(String.raw`((?<!\S)--[-\w]*${CREDENTIAL_NAME} +["']?)[^-\s"'][^\s"']*`, 'gi'),
  /(\bcurl\b.* (?:-u|--user) +["']?[^\s:]+:)[^\s"']+/g,
  /(\bBasic +)(?=[A-Z]?[a-z]*[A-Z0-9+/=])[A-Za-z0-9+/=]{12,}/g,
  new RegExp(String.raw`(${CREDENTIAL_NAME}"(?:,"value")?: ?")(?:[^"\\]|\\.)+(?=")`, 'gi'),
  // Two short words after a colon are a sentence.
  new RegExp(
    String.raw`(${CREDENTIAL_NAME}(?:=|: +(?! |(?!bearer|basic|token)[a-z]{1,6} [a-z]+(?![^\s.,])))(?:(?:bearer|basic|token) +)?["']?)[^\s"&]+`,
    'gi',
  ),
];

/** @param key under which the text stands */
function maskText(text: string, key: string): string {
  // A switch such as `inject-token: "true"` is none.
  if (namesCredential(key) && !['', 'true', 'false'].includes(text)) return MASK;
  const patterns = /hook/i.test(key) ? [new RegExp(`(${URL_HOST}/)${URL_PATH}`, 'g'), ...IN_TEXT] : IN_TEXT;
  return patterns.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text.replace(KNOWN_TOKEN, MASK));
}

/** Whether `masked` would hide a credential in this text. */
export const showsCredential = (text: string, key = ''): boolean => maskText(text, key) !== text;

/** In a list of arguments, a flag names the item after it. */
function flagBefore(list: readonly unknown[], index: number): string | undefined {
  const isFlag = (item: unknown): item is string => typeof item === 'string' && /^--?\w[-\w]*$/.test(item);
  const before = list[index - 1];
  return isFlag(before) && !isFlag(list[index]) ? before : undefined;
}

/** The same value without what could be a credential, and without walls of base64. */
export function masked(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item, index) => masked(item, flagBefore(value, index) ?? key));
  if (isMap(value)) {
    const maskEntry = (name: string, item: unknown): unknown => {
      if (value.kind === 'Secret' && (name === 'data' || name === 'stringData')) return MASK;
      return masked(item, name === 'value' && typeof value.name === 'string' ? value.name : name);
    };
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, maskEntry(name, item)]));
  }
  if (typeof value !== 'string') return value;
  return maskText(value.replace(/-----BEGIN[^]*/, '(PEM data)'), key).replace(
    /(sha\d{3}:[0-9a-f]{64,128})|[A-Za-z0-9+/]{60,}(?:\r?\n[A-Za-z0-9+/]+)*={0,2}/g,
    (found, digest) => (digest !== undefined || found.length < 100 ? found : '(base64 data)'),
  );
}
