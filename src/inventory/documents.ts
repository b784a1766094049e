import * as yaml from 'js-yaml';
import { isMap } from '../formats/text';
import { readText, whyUnreadable } from './files';
import { Place } from './place';
import { SourceText } from './positions';
import type { Problems } from './problems';
import { safeSecretPath, show } from './wording';

/** One object of the inventory, not yet checked. */
export interface RawObject {
  readonly value: Record<string, unknown>;
  readonly place: Place;
}

const MOST_ALIASED_VALUES = 1_000_000;
const MOST_DEPTH = 100;
const KEY_IS_NOT_TEXT = 'a key that reads as a number, a boolean or null';

// 0123 is 83 to kubectl and 123 in YAML 1.2, so it stays the text that was typed.
const withoutLeadingZero = (tag: yaml.ScalarTagDefinition<number>): yaml.ScalarTagDefinition<number> => ({
  ...tag,
  resolve: (source, ...rest) => (/^[-+]?0\d/.test(source) ? yaml.NOT_RESOLVED : tag.resolve(source, ...rest)),
});

const textKeys: typeof yaml.mapTag = {
  ...yaml.mapTag,
  addPair: (map, key, value) => (typeof key === 'string' ? yaml.mapTag.addPair(map, key, value) : KEY_IS_NOT_TEXT),
};

const SCHEMA = yaml.CORE_SCHEMA.withTags(
  yaml.mergeTag,
  textKeys,
  withoutLeadingZero(yaml.intCoreTag),
  withoutLeadingZero(yaml.floatCoreTag),
);

// YAML forbids these markers inside a value, so cutting there is exact. One broken document then hides no other.
const DOCUMENT_START = /(?<=^|\n)(?:%[A-Z].*\r?\n(?:[%#].*\r?\n|\r?\n)*)?\uFEFF?---(?=\s|$)/g;

function splitDocuments(file: string, text: string): SourceText[] {
  const starts = [0, ...Array.from(text.matchAll(DOCUMENT_START), ({ index }) => index)];
  let line = 1;
  return starts.map((start, index) => {
    // Files that were joined with `cat` keep their byte order marks.
    const chunk = text.slice(start, starts[index + 1]).replace(/^(---.*\r?\n)?\uFEFF/, '$1');
    const source = new SourceText(file, chunk, line);
    for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1)) line++;
    return source;
  });
}

function reportSyntaxError(source: SourceText, { reason, mark }: yaml.YAMLException, problems: Problems): void {
  const { file, text } = source;
  if (reason === 'duplicated mapping key') {
    const repeats = source.repeatedKeys();
    const shown = (key: string): string => show(/\bSecret\b/.test(text) ? safeSecretPath([key])[0] : key);
    for (const { key, line } of repeats) {
      problems.add(
        'error',
        { file, line },
        `The key ${shown(key)} is repeated.`,
        'Keep one, or put --- between objects.',
      );
    }
    if (repeats.length > 0) return;
  }
  const position = { file, line: source.lineAt(Math.min(mark?.position ?? 0, text.trimEnd().length)) };
  if (reason === KEY_IS_NOT_TEXT) {
    problems.add('error', position, `This is ${reason}.`, 'Put it in quotes.');
  } else if (/^(<{7}|>{7}) /m.test(text)) {
    problems.add('error', position, 'This document has the markers of a merge conflict.', 'Resolve the conflict.');
  } else {
    // What the parser quotes may be a password that starts with * or !.
    const cause = reason.replace(/\s*(["!]|: ).*/s, '');
    const remedy = /(?:^ *|:)\u00A0/m.test(text)
      ? 'Replace the no-break spaces in this document, which come from pasting, with plain ones.'
      : 'Check the quotes and the indentation on this line and the one before it.';
    problems.add('error', position, `This is not valid YAML: ${cause}.`, remedy);
  }
}

const TEXT_MAPS = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'data', 'stringData']);

/** A copy without shared parts, and without null fields, which Kubernetes reads as absent. */
function expand(document: unknown, source: SourceText): unknown {
  let budget = source.text.length + MOST_ALIASED_VALUES;
  const copy = (value: unknown, depth: number, keepsNulls: boolean): unknown => {
    if (--budget < 0 || depth > MOST_DEPTH) {
      throw new yaml.YAMLException('its aliases refer to themselves, or expand to more than a million values');
    }
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, false));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => keepsNulls || item !== null);
    return Object.fromEntries(entries.map(([key, item]) => [key, copy(item, depth + 1, TEXT_MAPS.has(key))]));
  };
  return copy(document, 0, false);
}

function* flatten(value: unknown, place: Place, problems: Problems): Generator<RawObject> {
  if (value === null) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* flatten(item, place.child(index), problems);
  } else if (!isMap(value)) {
    problems.add('error', place, 'This document is not an object.', 'Each one needs apiVersion, kind and metadata.');
  } else if (value.kind === 'List' && !('items' in value)) {
    problems.add('error', place, 'This List has no items.', 'Put its objects under items, or write items: [].');
  } else if (typeof value.kind === 'string' && value.kind.endsWith('List') && 'items' in value) {
    // The API leaves the type out of the items of a typed list, such as a SecretList.
    const type = value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.slice(0, -4) };
    const withType = (item: unknown): unknown => (isMap(item) ? { ...type, ...item } : item);
    yield* flatten(
      Array.isArray(value.items) ? value.items.map(withType) : value.items,
      place.child('items'),
      problems,
    );
  } else {
    place.isObject = true;
    yield { value, place };
  }
}

function whyNotText(text: string): { line: number; cause: string } | undefined {
  const index = text.search(/[\0\uFFFD]/);
  if (index < 0) return undefined;
  const cause = text[index] === '\0' ? 'it is binary, or UTF-16 without a byte order mark' : 'it is not valid UTF-8';
  return { line: new SourceText('', text.slice(0, index)).lineAt(index), cause };
}

/** The objects of one file, with lists flattened. */
export function* readObjects(file: string, problems: Problems): Generator<RawObject> {
  let text: string;
  try {
    text = readText(file);
  } catch (error) {
    problems.add('error', { file }, `This cannot be read: ${whyUnreadable(error)}.`, 'Correct that, or leave it out.');
    return;
  }
  const damage = whyNotText(text);
  if (damage) {
    problems.add('error', { file, line: damage.line }, `This file is not text: ${damage.cause}.`, 'Save it as UTF-8.');
    return;
  }
  for (const source of splitDocuments(file, text)) {
    try {
      const events = yaml.parseEvents(source.text, { maxDepth: MOST_DEPTH });
      const documents = yaml.constructFromEvents(events, {
        source: source.text,
        schema: SCHEMA,
        maxTotalMergeKeys: MOST_ALIASED_VALUES,
      });
      for (const document of documents) yield* flatten(expand(document, source), new Place(source), problems);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      reportSyntaxError(source, error, problems);
    }
  }
}
