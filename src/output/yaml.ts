// Version 4 emits more than twice as fast as version 5, which reads the inventory because it can tell positions.
import { DEFAULT_SCHEMA, dump, type DumpOptions, Type } from 'js-yaml-4';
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

const OPTIONS: DumpOptions = {
  lineWidth: -1,
  noRefs: true,
  quotingType: '"',
  sortKeys: byReviewOrder,
  schema: DEFAULT_SCHEMA.extend({ implicit: [misreadByGo] }),
};

/** Objects as YAML documents, each after its own `---`. Every string in them reaches kubectl as that string. */
export function toYaml(objects: readonly object[]): string {
  return objects.map((object) => `---\n${dump(object, OPTIONS)}`).join('');
}
