import { getHeapStatistics } from 'node:v8';
import type { Position } from './place';

const MIB = 2 ** 20;

/** docs/inventory.md states each of these. */
export const LIMITS = {
  fileBytes: 256 * MIB,
  totalBytes: 1024 * MIB,
  documents: 1_000_000,
  clusters: 150_000,
  depth: 100,
  valuesInObject: 500_000,
  jsonAnnotationLength: MIB,
  aliasedValuesInDocument: 1_000_000,
  aliasedValues: 20_000_000,
  aliasedCharacters: 256 * MIB,
  errorsInObject: 10_000,
  errors: 100_000,
} as const;

export const showSize = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;
export const showNumber = (amount: number): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ',');

/** Ends the reading: what follows would only pass the same limit again. */
export class LimitError extends Error {
  constructor(
    readonly position: Position,
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

const SPLIT = 'Leave out what is not inventory, or split the fleet.';
const WRITE_OUT = 'Use fewer aliases and merge keys.';

const TOTALS = {
  totalBytes: [`The inventory's files add up to more than ${showSize(LIMITS.totalBytes)}.`, SPLIT],
  documents: [`The inventory has more than ${showNumber(LIMITS.documents)} documents.`, SPLIT],
  clusters: [`The inventory has more than ${showNumber(LIMITS.clusters)} clusters.`, 'Split the fleet.'],
  aliasedValues: [`The inventory's aliases expand to more than ${showNumber(LIMITS.aliasedValues)} values.`, WRITE_OUT],
  aliasedCharacters: [
    `The inventory's aliases expand to more than ${showSize(LIMITS.aliasedCharacters)} of text.`,
    WRITE_OUT,
  ],
  errors: [`Reading stopped here, after ${showNumber(LIMITS.errors)} errors.`, 'Correct those, and run again.'],
} as const;

type Total = keyof typeof TOTALS;

// The young generation, which holds nothing for long, and the program itself.
const HEAP_NOT_FOR_DATA = 80 * MIB;
const LEAST_HEAP_FOR_DATA = 4 * MIB;

/** What one inventory has used of the limits that hold for all its files together. */
export class Budget {
  private readonly spent: Partial<Record<Total, number>> = {};
  private heapKept = 0;

  constructor(private readonly heapBytes = getHeapStatistics().heap_size_limit) {}

  get heapLeft(): number {
    return Math.max(this.heapBytes - HEAP_NOT_FOR_DATA, LEAST_HEAP_FOR_DATA) - this.heapKept;
  }

  spend(total: Total, amount: number, position: Position): void {
    const spent = (this.spent[total] = (this.spent[total] ?? 0) + amount);
    if (spent > LIMITS[total]) throw new LimitError(position, TOTALS[total][0], TOTALS[total][1]);
  }

  /**
   * For memory that is needed for a moment. A full heap ends the process, and cannot be caught. This goes by estimates,
   * because the heap's real use includes garbage, and differs from run to run.
   */
  needHeap(bytes: number, position: Position): void {
    if (bytes <= this.heapLeft) return;
    throw new LimitError(
      position,
      `The inventory has too much text or too many values for Node's heap of ${showSize(this.heapBytes)}.`,
      'Split a large list into documents, or raise the heap with NODE_OPTIONS=--max-old-space-size=<MiB>.',
    );
  }

  /** For memory that is needed until the run ends. */
  keepHeap(bytes: number, position: Position): void {
    this.needHeap(bytes, position);
    this.heapKept += bytes;
  }
}
