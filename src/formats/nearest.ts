function editDistance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let row = 0; row < a.length; row++) {
    let left = row + 1;
    const current = [left];
    for (let column = 0; column < b.length; column++) {
      const replace = (previous[column] ?? 0) + (a[row] === b[column] ? 0 : 1);
      left = Math.min(replace, left + 1, (previous[column + 1] ?? 0) + 1);
      current.push(left);
    }
    previous = current;
  }
  return previous[b.length] ?? 0;
}

/** The candidate that `word` is most likely a misspelling of, if any is close. */
export function nearest(
  word: string,
  candidates: Iterable<string>,
  mostEdits = Math.max(2, Math.floor(word.length / 3)),
): string | undefined {
  let best: string | undefined;
  let fewest = mostEdits;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > fewest) continue;
    const edits = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < fewest || (edits === fewest && (best === undefined || candidate < best))) {
      [best, fewest] = [candidate, edits];
    }
  }
  return best;
}

/** A question that offers the nearest name, or else the given advice. */
export function suggest(word: string, candidates: Iterable<string>, otherwise: string): string {
  const match = nearest(word, candidates);
  return match === undefined ? otherwise : `Did you mean "${match}"?`;
}
