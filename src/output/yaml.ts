// Version 4 emits more than twice as fast as version 5, which reads the inventory because it can tell positions.
import { DEFAULT_SCHEMA, dump, type DumpOptions, Schema, type SchemaDefinition, Type } from 'js-yaml-4';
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

// A fleet repeats a few hundred keys and values, so the emitter's verdict on a string is kept. It asks the last type only
// about a string that it is going to write bare, and it writes what the first type claims without another look.
const bareStrings = new Set<string>();
const MOST_BARE_STRINGS_KEPT = 4096;

const knownAsBare = new Type('!known-as-bare', {
  kind: 'scalar',
  resolve: () => false,
  // A look-up would have to hash a whole embedded file.
  predicate: (value: unknown) => typeof value === 'string' && value.length < 200 && bareStrings.has(value),
});

const foundBare = new Type('!found-bare', {
  kind: 'scalar',
  resolve: (text: string) => {
    if (bareStrings.size >= MOST_BARE_STRINGS_KEPT) bareStrings.clear();
    bareStrings.add(text);
    return false;
  },
});

const OPTIONS: DumpOptions = {
  lineWidth: -1,
  noRefs: true,
  quotingType: '"',
  sortKeys: byReviewOrder,
  schema: new Schema({ implicit: [knownAsBare] })
    .extend(DEFAULT_SCHEMA as SchemaDefinition)
    .extend({ implicit: [misreadByGo, foundBare] }),
};

/** Objects as YAML documents, each after its own `---`. Every string in them reaches kubectl as that string. */
export function toYaml(objects: readonly object[], header = ''): string {
  // One join gives one string. Concatenation would keep the emitter's hundreds of pieces alive, for every file.
  return [header, ...objects.flatMap((object) => ['---\n', dump(object, OPTIONS)])].join('');
}
