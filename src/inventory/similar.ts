import { remember } from '../formats/memo';

/** Up to this many messages of one pattern are each shown. One document can have dozens that differ only in a field. */
const FEW = 50;

// More rare words than this make another sentence, not the same one about another cluster.
const MOST_RARE_WORDS = 6;

const KEY_OR_VALUE = /(\["(?:[^"\\]|\\.)*")|"(?:[^"\\]|\\.)*"|\d+/g;

/** A quoted key in a path stays a word: another key is another mistake, unless each cluster has its own. */
function shapeOf(text: string): string {
  return text.replace(KEY_OR_VALUE, (_, key?: string) => key?.replace(/\d+| /g, '#') ?? '#');
}

/** Each text's words, with those left out that few texts of its length have in that position. */
function patternsOf(texts: readonly string[]): string[] {
  const shapes = texts.map(shapeOf);
  const repeats = new Map<string, number>();
  for (const shape of shapes) repeats.set(shape, (repeats.get(shape) ?? 0) + 1);
  // By the number of words, then by position.
  const frequencies = new Map<number, Map<string, number>[]>();
  for (const [shape, times] of repeats) {
    const words = shape.split(' ');
    remember(frequencies, words.length, () => words.map(() => new Map<string, number>())).forEach((counts, index) => {
      const word = words[index] ?? '';
      counts.set(word, (counts.get(word) ?? 0) + times);
    });
  }
  const patterns = new Map<string, string>();
  return shapes.map((shape) =>
    remember(patterns, shape, () => {
      const words = shape.split(' ');
      const counts = frequencies.get(words.length);
      const common = words.map((word, index) => ((counts?.[index]?.get(word) ?? 0) > FEW ? word : ''));
      return common.filter((word) => word === '').length > MOST_RARE_WORDS ? shape : common.join(' ');
    }),
  );
}

/**
 * Joins the items whose texts tell of one mistake with different values, if they are many. A value is a quoted text, a
 * number, or a rare word, such as a name. This needs no help from the rules that write the texts, so it holds for all.
 */
export function families<T>(byText: ReadonlyMap<string, T>): [T, ...T[]][] {
  const patterns = patternsOf([...byText.keys()]);
  const sizes = new Map<string, number>();
  for (const pattern of patterns) sizes.set(pattern, (sizes.get(pattern) ?? 0) + 1);
  const result: [T, ...T[]][] = [];
  const joined = new Map<string, T[]>();
  [...byText.values()].forEach((item, index) => {
    const pattern = patterns[index] ?? '';
    const family = joined.get(pattern);
    if (family) {
      family.push(item);
    } else {
      const first: [T] = [item];
      result.push(first);
      if ((sizes.get(pattern) ?? 0) > FEW) joined.set(pattern, first);
    }
  });
  return result;
}
