/** The forms that Kubernetes and OCM accept for names, each with the sentence that describes it to a user. */
export interface Syntax {
  readonly pattern: RegExp;
  readonly description: string;
}

const label = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const subdomain = `${label}(?:\\.${label})*`;
const word = '[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';

export const DNS_LABEL: Syntax = {
  pattern: new RegExp(`^(?=.{1,63}$)${label}$`),
  description: 'at most 63 lower-case letters, digits and hyphens, with a letter or digit at each end',
};

export const DNS_SUBDOMAIN: Syntax = {
  pattern: new RegExp(`^(?=.{1,253}$)${subdomain}$`),
  description: 'at most 253 lower-case letters, digits, hyphens and dots, with a letter or digit at each end',
};

export const QUALIFIED_NAME: Syntax = {
  pattern: new RegExp(`^(?:(?=[^/]{1,253}/)${subdomain}/)?${word}$`),
  description: 'at most 63 letters, digits, "-", "_" and ".", with an optional prefix such as example.com/',
};

export const LABEL_VALUE: Syntax = {
  pattern: new RegExp(`^(?:${word})?$`),
  description: 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
};

export const AGENT_NAMESPACE: Syntax = {
  pattern: /^open-cluster-management-[-a-z0-9]{0,32}[a-z0-9]$/,
  description: 'a namespace that starts with open-cluster-management- and has at most 57 characters',
};

const hostPart = '[A-Za-z0-9](?:[-A-Za-z0-9]*[A-Za-z0-9])?';
const host = `(?:${hostPart}(?:\\.${hostPart})*|\\[[0-9A-Fa-f:]+\\])(?::[0-9]+)?`;
const pathPart = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const tag = '\\w[-\\w.]{0,127}';
const digest = '(?:sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})';

export const HOST_AND_PORT: Syntax = {
  pattern: new RegExp(`^${host}$`),
  description: 'a host and port, such as grpc.example.com:443',
};

export const IMAGE: Syntax = {
  pattern: new RegExp(`^(?:${host}/)?${pathPart}(?:/${pathPart})*(?::${tag})?(?:@${digest})?$`),
  description: 'an image reference, such as registry.example.com/ocm/work:v1.3.1',
};

export const DIGEST: Syntax = {
  pattern: new RegExp(`^${digest}$`),
  description: 'a digest: sha256: and 64 hexadecimal digits in lower case',
};

export const IMAGE_TAG: Syntax = { pattern: new RegExp(`^${tag}$`), description: 'an image tag, such as v1.3.1' };

export const REGISTRY: Syntax = {
  pattern: new RegExp(`^${host}(?:/${pathPart})*/*$`),
  description: 'a registry and path without a scheme, such as registry.example.com/ocm',
};

/** For construct props, where a wrong name is the program's fault. */
export function assertSyntax(what: string, value: string, syntax: Syntax): void {
  if (!syntax.pattern.test(value)) throw new Error(`${what} is "${value}", but must be ${syntax.description}`);
}
