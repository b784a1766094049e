/** Is told what a run is doing, and of a counted step how far it has come. It is called very often. */
export type Progress = (step: string, done?: number, total?: number) => void;
