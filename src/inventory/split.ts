import type { Budget } from './limits';
import { countLines, SourceText } from './positions';

// YAML forbids these markers inside a value, so cutting there is exact. One broken document then hides no other.
const DOCUMENT_START = /\n\uFEFF?---(?=\s|$)/g;

// Each call of the parser costs as much as a small document does.
const BATCH_LENGTH = 2 ** 15;

/** Neighbouring documents of one file. */
export interface Batch {
  /** All as one text, unless there is only one, or the parser would read them differently that way. */
  readonly together?: SourceText;
  readonly apart: () => SourceText[];
}

function batch(file: string, text: string, starts: readonly number[], end: number, firstLine: number): Batch {
  const apart = (): SourceText[] => {
    let line = firstLine;
    return starts.map((start, index) => {
      // Files that were joined with `cat` keep their byte order marks.
      const chunk = text.slice(start, starts[index + 1] ?? end).replace(/^(---.*\r?\n)?\uFEFF/, '$1');
      const source = new SourceText(file, chunk, line);
      line += countLines(chunk);
      return source;
    });
  };
  const whole = text.slice(starts[0], end);
  const isPlain = starts.length > 1 && !/^%|\uFEFF/m.test(whole);
  return { together: isPlain ? new SourceText(file, whole, firstLine) : undefined, apart };
}

/** Directives belong to the document whose marker follows them, with only comments and empty lines between. */
function withDirectives(text: string, marker: number): number {
  let start = marker;
  for (let line = marker; line > 0;) {
    line = line < 2 ? 0 : text.lastIndexOf('\n', line - 2) + 1;
    if (!'%#\r\n'.includes(text.charAt(line))) break;
    if (text[line] === '%' && /[A-Z]/.test(text.charAt(line + 1))) start = line;
  }
  return start;
}

export function splitDocuments(file: string, text: string, budget: Budget): Batch[] {
  const position = { file };
  const starts = [0];
  budget.spend('documents', 1, position);
  for (const { index } of text.matchAll(DOCUMENT_START)) {
    const start = withDirectives(text, index + 1);
    if (start === 0) continue;
    budget.spend('documents', 1, position);
    starts.push(start);
  }
  const endOf = (index: number): number => starts[index + 1] ?? text.length;
  const batches: Batch[] = [];
  for (let first = 0, line = 1; first < starts.length;) {
    const start = starts[first] ?? 0;
    let last = first;
    while (last + 1 < starts.length && endOf(last + 1) - start <= BATCH_LENGTH) last++;
    batches.push(batch(file, text, starts.slice(first, last + 1), endOf(last), line));
    first = last + 1;
    if (first < starts.length) line += countLines(text.slice(start, endOf(last)));
  }
  return batches;
}
