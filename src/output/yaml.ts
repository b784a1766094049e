// Version 4 emits more than twice as fast as version 5, which reads the inventory because it can tell positions.
import {
  CORE_SCHEMA,
  DEFAULT_SCHEMA,
  dump,
  type DumpOptions,
  loadAll,
  Schema,
  type SchemaDefinition,
  Type,
} from 'js-yaml-4';
import { compareText } from '../formats/text';
import { goWouldMisread } from '../formats/yaml-scalars';

const FIRST_KEYS = new Map(['apiVersion', 'kind', 'metadata', 'name', 'namespace'].map((key, rank) => [key, rank - 9]));

const byReviewOrder = (a: string, b: string): number =>
  (FIRST_KEYS.get(a) ?? 0) - (FIRST_KEYS.get(b) ?? 0) || compareText(a, b);

// Go reads these as text, but by the letter of YAML 1.1 they are numbers.
const DIGITLESS_FLOAT = /^[-+]?(?:\._*|\.?e[-+]?\d+)$/i;

// The emitter quotes every string that some implicit type of its schema would claim.
const misreadByGo = new Type('!misread-by-go', {
  kind: 'scalar',
  resolve: (text: string) => goWouldMisread(text) || DIGITLESS_FLOAT.test(text),
});

// Most keys and values are names or URLs that need no quotes. The emitter writes a value of an implicit type as it is,
// which spares these its slow search for a style. The exceptions are the words that YAML 1.1 gives a meaning.
const NAME_LIKE = /^(?!(?:y|n|yes|no|on|off|true|false|null|e-?\d+)$)[a-z][\w.,:/=-]*(?<!:)$/i;

const nameLike = new Type('!name-like', {
  kind: 'scalar',
  resolve: () => false,
  predicate: (value: unknown) => typeof value === 'string' && NAME_LIKE.test(value),
});

const OPTIONS: DumpOptions = {
  lineWidth: -1,
  noRefs: true,
  quotingType: '"',
  sortKeys: byReviewOrder,
  schema: new Schema({ implicit: [nameLike] })
    .extend(DEFAULT_SCHEMA as SchemaDefinition)
    .extend({ implicit: [misreadByGo] }),
};

/** Objects as YAML documents, each after its own `---`. Every string in them reaches kubectl as that string. */
export function toYaml(objects: readonly object[], header = ''): string {
  // One join gives one string. Concatenation would keep the emitter's hundreds of pieces alive, for every file.
  return [header, ...objects.map((object) => dump(object, OPTIONS))].join('---\n');
}

/** The objects in a text that a program wrote, such as kubeseal. */
export const fromYaml = (text: string): unknown[] => loadAll(text, null, { schema: CORE_SCHEMA }).filter(Boolean);

/** The lines that a value has in a document where it lies under these keys, without the lines of the keys. */
export function toYamlBelow(keys: readonly string[], value: object): string {
  const document = keys.reduceRight((inner, key) => ({ [key]: inner }), value);
  return dump(document, OPTIONS).split('\n').slice(keys.length).join('\n');
}
