import { Scalar, stringify } from 'yaml';
import { goWouldMisread } from './yaml-scalars';

// Go's parser refuses these, or reads them as line breaks. JSON's escapes cover only the first 32.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;

const escape = (character: string): string =>
  character === '\n' ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

function quoteForGo(_key: unknown, value: unknown): unknown {
  if (typeof value !== 'string' || (!goWouldMisread(value) && value.search(UNPRINTABLE) < 0)) return value;
  return Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE });
}

/**
 * The text of a YAML file inside a Secret, laid out as client-go writes it. An agent restarts when one of these bytes
 * changes, so this is a stored format, and does not depend on the emitter of the manifests around it.
 */
export function embeddedYaml(value: unknown): string {
  return stringify(value, quoteForGo, {
    compat: 'yaml-1.1',
    lineWidth: 0,
    indentSeq: false,
    blockQuote: false,
    doubleQuotedAsJSON: true,
    sortMapEntries: true,
    aliasDuplicateObjects: false,
  }).replace(UNPRINTABLE, escape);
}

// The shape of a service account token: it needs no quotes, and is by far the most common value.
const PLAIN_TOKEN = /^[A-Za-z][-\w.]{15,}$/;

/** One string as it would stand in `embeddedYaml`. */
export function embeddedScalar(text: string): string {
  return PLAIN_TOKEN.test(text) ? text : embeddedYaml(text).slice(0, -1);
}
