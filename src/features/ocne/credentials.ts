import { gunzipSync } from 'node:zlib';
import type * as z from 'zod';
import { isMap } from '../../formats/text';
import { parseProxyUrl } from '../../formats/urls';
import { addIssue } from '../../inventory/schema/fields';

type Path = (string | number)[];

const AS_FILE = 'Put it in a Secret on the management cluster, and deliver it as a file with contentFrom.';
const MADE_LATER = 'Remove it. The provider makes the tokens, and a file with contentFrom can serve discovery.file.';

/** Fields of the provider's config that are there to hold a credential, by their path without indexes. */
const FIELDS = new Map([
  ['users.passwd', 'Put it in a Secret on the management cluster, and name that in passwdFrom.'],
  ['initConfiguration.bootstrapTokens', MADE_LATER],
  ['joinConfiguration.discovery.tlsBootstrapToken', MADE_LATER],
  ['joinConfiguration.discovery.bootstrapToken.token', MADE_LATER],
]);

const IN_TEXT: [what: string, pattern: RegExp][] = [
  ['a private key', /-----BEGIN [A-Z ]*PRIVATE KEY|client-key-data"?: *\S/],
  // A $ starts a variable, which the machine fills in.
  ['a URL with a password', /:\/\/[^\s:/@]*:(?!\$)[^\s/@]+@/],
  ['a bootstrap token', /(?<![-\w./])(?=[a-z.]*\d)[a-z0-9]{6}\.[a-z0-9]{16}(?![-\w./])/],
];

/** A file's text as the machine will see it. */
function decoded(content: string): string {
  const bytes = Buffer.from(content, 'base64');
  try {
    return gunzipSync(bytes, { maxOutputLength: 2 ** 24 }).toString();
  } catch {
    return bytes.toString();
  }
}

/** Reports the credentials in a config. It goes to Git as it is, and no message may quote them. */
export function refuseCredentials(value: unknown, context: z.RefinementCtx, path: Path = [], isEncoded = false): void {
  const name = path.filter((key) => typeof key === 'string').join('.');
  const remedy = FIELDS.get(name);
  if (remedy && value !== undefined) {
    addIssue(context, path, 'is a credential, which must not be in Git', remedy);
  } else if (typeof value === 'string') {
    const content = isEncoded ? `${value}\n${decoded(value)}` : value;
    const isProxyLogin = name.startsWith('imageConfiguration.proxy.') && parseProxyUrl(value)?.password;
    const what = isProxyLogin ? 'a password' : IN_TEXT.find(([, pattern]) => pattern.test(content))?.[0];
    if (what) addIssue(context, path, `holds ${what}, which must not be in Git`, AS_FILE);
  } else if (Array.isArray(value)) {
    value.forEach((item, index) => {
      refuseCredentials(item, context, [...path, index]);
    });
  } else if (isMap(value)) {
    for (const [key, item] of Object.entries(value)) {
      refuseCredentials(item, context, [...path, key], key === 'content' && value.encoding !== undefined);
    }
  }
}
