/** Up to this many messages of one pattern are each shown. One document can have dozens that differ only in a field. */
const FEW = 50;

// More rare words than this make another sentence, not the same one about another cluster.
const MOST_RARE_WORDS = 6;

const KEY_OR_VALUE = /(\["(?:[^"\\]|\\.)*")|"(?:[^"\\]|\\.)*"|\d+/g;

/** A quoted key in a path stays a word: another key is another mistake, unless each cluster has its own. */
function shapeOf(text: string): string {
  return text.replace(KEY_OR_VALUE, (_, key?: string) => key?.replace(/\d+| /g, '#') ?? '#');
}

function tally(texts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}

/** Each shape's words, with those left out that few shapes of its length have in that position. */
function patternsOf(shapes: readonly string[]): string[] {
  const slotsOf = (shape: string): string[] =>
    shape.split(' ').map((word, index, all) => `${all.length} ${index} ${word}`);
  const frequencies = tally(shapes.flatMap(slotsOf));
  return shapes.map((shape) => {
    const common = slotsOf(shape).map((slot) => ((frequencies.get(slot) ?? 0) > FEW ? slot : ''));
    return common.filter((slot) => slot === '').length > MOST_RARE_WORDS ? shape : common.join();
  });
}

/**
 * Joins the items whose texts tell of one mistake with different values, if they are many. A value is a quoted text, a
 * number, or a word that has many variants, such as a name. This needs no help from the rules that write the texts, so
 * it holds for all.
 */
export function families<T>(byText: ReadonlyMap<string, T>): [T, ...T[]][] {
  const shapes = [...byText.keys()].map(shapeOf);
  const textCounts = tally(shapes);
  const patterns = patternsOf([...textCounts.keys()]);
  const shapeCounts = tally(patterns);
  const familyOf = new Map<string, string>();
  [...textCounts].forEach(([shape, texts], index) => {
    const pattern = patterns[index] ?? '';
    if ((shapeCounts.get(pattern) ?? 0) > FEW) familyOf.set(shape, pattern);
    else if (texts > FEW) familyOf.set(shape, shape);
  });
  const joined = new Map<string | number, [T, ...T[]]>();
  [...byText.values()].forEach((item, index) => {
    const key = familyOf.get(shapes[index] ?? '') ?? index;
    const family = joined.get(key);
    if (family) family.push(item);
    else joined.set(key, [item]);
  });
  return [...joined.values()];
}
