import type { Report } from './check';
import { decode, decodeWithin, type FoundFile, readBytes, whyUnreadable } from './files';
import { heapToCheck, heapToKeep } from './footprint';
import { type Budget, LIMITS, showNumber } from './limits';
import { eachObject, normalize, type RawObject } from './objects';
import { type Parsed, Parser } from './parse';
import { Place, type Position } from './place';
import { countLines, type SourceText } from './positions';
import { splitDocuments } from './split';

const HEAD_BYTES = 2 ** 16;

/** Reads files, and hands on each object as soon as it is parsed, so that only what is checked stays in memory. */
export class DocumentReader {
  /** False once something that may hold an object could not be read. */
  isComplete = true;
  private readonly parser: Parser;

  constructor(
    private readonly budget: Budget,
    private readonly report: Report<Position>,
    private readonly visit: (object: RawObject) => void,
  ) {
    this.parser = new Parser(budget);
  }

  read(file: FoundFile): void {
    const text = this.textOf(file);
    if (text === undefined) return;
    for (const { together, apart } of splitDocuments(file.path, text, this.budget)) {
      const parsed = together && this.parser.parseBatch(together);
      if (together && parsed) this.takeObjects(together, parsed);
      else for (const source of apart()) this.readDocument(source);
    }
  }

  private readonly refuse: Report<Position> = (position, message, remedy) => {
    this.isComplete = false;
    this.report(position, message, remedy);
  };

  private textOf({ path: file, size }: FoundFile): string | undefined {
    let bytes: Buffer;
    try {
      bytes = readBytes(file);
    } catch (error) {
      this.refuse({ file }, `This cannot be read: ${whyUnreadable(error)}.`, 'Correct that, or leave it out.');
      return undefined;
    }
    this.budget.spend('totalBytes', bytes.length - size, { file });
    // A large binary file shows in its head, whose last character may be cut in two.
    if (bytes.length > HEAD_BYTES && !this.isText(file, decode(bytes.subarray(0, HEAD_BYTES)).slice(0, -2))) {
      return undefined;
    }
    const text = decodeWithin(this.budget, bytes, { file });
    return this.isText(file, text) ? text : undefined;
  }

  private isText(file: string, text: string): boolean {
    const index = text.search(/[\0\uFFFD]/);
    if (index < 0) return true;
    const cause = text[index] === '\0' ? 'it is binary, or UTF-16 without a byte order mark' : 'it is not valid UTF-8';
    this.refuse({ file, line: 1 + countLines(text, index) }, `This file is not text: ${cause}.`, 'Save it as UTF-8.');
    return false;
  }

  private readDocument(source: SourceText): void {
    const parsed = this.parser.parseDocument(source, this.report);
    if (parsed) this.takeObjects(source, parsed);
    else this.isComplete = false;
  }

  private takeObjects(source: SourceText, { documents, unquotedKeys = [] }: Parsed): void {
    const stream = new Place(source);
    for (const path of unquotedKeys) path.reduce((place, key) => place.child(key), stream).markBroken();
    // Text beyond the source's own length can only come from aliases.
    let written = source.text.length;
    const take = ({ value: parsed, place }: RawObject): void => {
      const { value, values, characters } = normalize(parsed, LIMITS.valuesInObject);
      if (values > LIMITS.valuesInObject) {
        const message = `This object has more than ${showNumber(LIMITS.valuesInObject)} values.`;
        this.refuse(place, message, 'Make it smaller, or leave it out.');
        return;
      }
      const aliased = Math.max(characters - written, 0);
      written -= characters - aliased;
      if (aliased > 0) this.budget.spend('aliasedCharacters', aliased, place);
      this.budget.keepHeap(heapToKeep(values, aliased), place);
      this.budget.needHeap(heapToCheck(values), place);
      this.visit({ value, place });
    };
    documents.forEach((document, index) => {
      if (document !== null) eachObject(document, stream.child(index), this.refuse, take);
    });
  }
}
