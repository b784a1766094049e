/** A kind that the output can hold. */
export interface WrittenKind {
  readonly group: string;
  readonly kind: string;
  readonly isNamespaced: boolean;
  /** Objects of this kind may be pruned. */
  readonly isPrunable: boolean;
}

export function kinds(group: string, names: string[], traits: Partial<WrittenKind> = {}): WrittenKind[] {
  return names.map((kind) => ({ group, kind, isNamespaced: true, isPrunable: false, ...traits }));
}
