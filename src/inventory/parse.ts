import * as yaml from 'js-yaml';
import { isMap } from '../formats/text';
import type { Report } from './check';
import { heapToParse } from './footprint';
import { type Budget, LIMITS } from './limits';
import type { Position } from './place';
import { type Key, SourceText } from './positions';
import { isTooDeep, reportKeyType, reportSyntaxError } from './syntax-errors';
import { KEY_IS_NOT_TEXT, yamlSchema } from './yaml-schema';

export interface Parsed {
  /** Through aliases, they may share parts. */
  readonly documents: readonly unknown[];
  /** Keys that were reported for want of quotes, and then read as text. Each path starts with a document's number. */
  readonly unquotedKeys?: readonly (readonly Key[])[];
}

// Below this, a text can neither fill the heap nor take long to parse a second time.
const LARGE_TEXT = 2 ** 17;

const isAlias = ({ type }: yaml.Event): boolean => type === yaml.EVENT_ID.ALIAS;

/** The number of values once aliases are expanded. It is infinite past `most`, or if they nest too deep. */
function countValues(value: unknown, most: number, depth = 0): number {
  if (most < 1 || depth > LIMITS.depth) return Infinity;
  let count = 1;
  for (const item of Array.isArray(value) ? value : isMap(value) ? Object.values(value) : []) {
    count += countValues(item, most - count, depth + 1);
    if (count > most) break;
  }
  return count;
}

/** Turns text into values, within the limits of one inventory. */
export class Parser {
  private position: Position = { file: '' };
  private readonly schema = yamlSchema((keys) => {
    // A merged key takes several times as long as a value that is shared.
    this.budget.spend('aliasedValues', keys * 2, this.position);
  });

  constructor(private readonly budget: Budget) {}

  /** Several small documents at once. Undefined means that some need a look of their own. */
  parseBatch(source: SourceText): Parsed | undefined {
    try {
      const events = source.parse();
      return events.some(isAlias) ? undefined : { documents: this.construct(source, events) };
    } catch (error) {
      if (error instanceof yaml.YAMLException) return undefined;
      throw error;
    }
  }

  /** Undefined means that the document was reported as unreadable. */
  parseDocument(source: SourceText, report: Report<Position>): Parsed | undefined {
    const isLarge = source.text.length > LARGE_TEXT;
    try {
      if (isLarge) this.makeRoom(source);
      const events = source.parse();
      if (isLarge) source.outline(events);
      const parsed = this.constructDespiteKeys(source, events, report);
      if (events.some(isAlias)) this.checkAliases(source, parsed.documents, events.length);
      return parsed;
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      reportSyntaxError(source, error, report);
      return undefined;
    }
  }

  private makeRoom({ file, text, firstLine }: SourceText): void {
    const bytes = heapToParse(text, this.budget.heapLeft);
    try {
      // Endless nesting looks like endless values, but shows in the head, and more memory would not help.
      if (bytes > this.budget.heapLeft) new SourceText(file, text.slice(0, LARGE_TEXT)).parse();
    } catch (error) {
      if (error instanceof yaml.YAMLException && isTooDeep(error.reason)) throw error;
    }
    this.budget.needHeap(bytes, { file, line: firstLine });
  }

  private construct(source: SourceText, events: yaml.Event[]): unknown[] {
    this.position = { file: source.file, line: source.firstLine };
    const maxTotalMergeKeys = LIMITS.aliasedValuesInDocument;
    return yaml.constructFromEvents(events, { source: source.text, schema: this.schema, maxTotalMergeKeys });
  }

  /** A key that wants quotes is read as if it had them, so that it hides no other problem. */
  private constructDespiteKeys(source: SourceText, events: yaml.Event[], report: Report<Position>): Parsed {
    try {
      return { documents: this.construct(source, events) };
    } catch (error) {
      if (!(error instanceof yaml.YAMLException) || error.reason !== KEY_IS_NOT_TEXT) throw error;
    }
    const unquotedKeys: Key[][] = [];
    source.outline(events).eachKey(({ node, offset, path }) => {
      const event = events[node];
      if (event?.type !== yaml.EVENT_ID.SCALAR || event.style !== yaml.SCALAR_STYLE.PLAIN) return;
      if (offset < 0 || event.tagStart >= 0) return;
      if (typeof this.schema.resolveImplicitScalarTag(String(path.at(-1))).value === 'string') return;
      reportKeyType(source, offset, report);
      unquotedKeys.push([...path]);
      event.style = yaml.SCALAR_STYLE.SINGLE_QUOTED;
    });
    return { documents: this.construct(source, events), unquotedKeys };
  }

  private checkAliases(source: SourceText, documents: readonly unknown[], written: number): void {
    const most = Math.min(source.text.length + LIMITS.aliasedValuesInDocument, written + LIMITS.aliasedValues);
    const count = countValues(documents, most + 1, -1);
    this.budget.spend('aliasedValues', Math.max(Math.min(count, most + 1) - written, 0), this.position);
    if (count === Infinity) {
      throw new yaml.YAMLException('its aliases refer to themselves, or expand to more than a million values');
    }
  }
}
