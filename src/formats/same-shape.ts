type DeepRequired<T> = T extends object ? { [Key in keyof T]-?: DeepRequired<T[Key]> } : T;

/** Whether two types have the same fields at every depth. Assignability alone overlooks a missing optional field. */
export type SameShape<A, B> = [A, B, DeepRequired<A>, DeepRequired<B>] extends [B, A, DeepRequired<B>, DeepRequired<A>]
  ? true
  : false;

/** Fails to compile unless the condition holds. */
export type Assert<Condition extends true> = Condition;
