import { X509Certificate } from 'node:crypto';
import { remember } from './memo';

export interface Certificate {
  /** Clean PEM, ending in a newline. */
  readonly pem: string;
  /** SHA-256 of the DER form, in lower-case hex. */
  readonly fingerprint: string;
  readonly subject: string;
  /** RFC 3339, in UTC. */
  readonly expires: string;
}

const BLOCK = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;
const MARKER = /(?:BEGIN|END) CERTIFICATE-/g;

// A fleet uses a few bundles thousands of times, and parsing is slow.
const parsedBundles = new Map<string, readonly Certificate[]>();
const MOST_BUNDLES_KEPT = 256;

function parseOne(base64: string, index: number): Certificate {
  try {
    const certificate = new X509Certificate(Buffer.from(base64, 'base64'));
    return {
      pem: certificate.toString(),
      fingerprint: certificate.fingerprint256.replaceAll(':', '').toLowerCase(),
      subject: ((certificate.subject as string | undefined) ?? '').replaceAll('\n', ', '),
      expires: new Date(certificate.validTo).toISOString().replace('.000', ''),
    };
  } catch (cause) {
    throw new Error(`certificate ${index + 1} is damaged or cut off`, { cause });
  }
}

/** The certificates of a PEM bundle, in order. Anything between them is left out. Errors never quote the text. */
export function parseCertificates(pem: string): readonly Certificate[] {
  const known = parsedBundles.get(pem);
  if (known) return known;
  const bodies = [...pem.matchAll(BLOCK)].map(([, body = '']) => body);
  if ((pem.match(MARKER)?.length ?? 0) !== bodies.length * 2) {
    throw new Error('a certificate is cut off: its BEGIN or END line is missing');
  }
  if (bodies.length === 0) throw new Error('there is no PEM certificate in it');
  const distinct = new Map<string, Certificate>();
  const certificates = bodies.map((body, index) => remember(distinct, body, () => parseOne(body, index)));
  if (parsedBundles.size >= MOST_BUNDLES_KEPT) parsedBundles.clear();
  parsedBundles.set(pem, certificates);
  return certificates;
}

/** One clean PEM bundle from several: order kept, repeats dropped, nothing but certificates. */
export function mergeCertificates(...bundles: readonly (string | undefined)[]): string {
  const all = bundles.flatMap((bundle) => (bundle ? parseCertificates(bundle) : []));
  return [...new Set(all.map(({ pem }) => pem))].join('');
}

export function holdsPrivateKey(text: string): boolean {
  return text.includes('PRIVATE KEY-----');
}

export const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
export const fromBase64 = (base64: string): string => Buffer.from(base64, 'base64').toString();
