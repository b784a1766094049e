import { join } from 'node:path';
import type { Problem } from './inventory/problems';
import { DEFAULT_INVENTORY } from './paths';
import { violationsOf } from './review/policy/rules';
import { refuseUnknownExceptions, verdictOf } from './review/policy/verdict';
import { formatReview, formatVerdict, readFolder, readRevision, review } from './review/report';
import { synthWithPolicy } from './synth';

export interface CheckOptions {
  readonly inventory?: readonly string[];
  readonly output: string;
  /** A Git revision. Without one there is no change to judge. */
  readonly base?: string;
  readonly allow?: readonly string[];
  readonly groupBy?: string;
  readonly format: 'text' | 'markdown' | 'json';
  readonly isColoured?: boolean;
}

/** The work of `kfleet check`. It writes nothing. */
export function check({ inventory = [DEFAULT_INVENTORY], output, base, allow = [], format, ...style }: CheckOptions): {
  report: string;
  isPassed: boolean;
  warnings: readonly Problem[];
} {
  refuseUnknownExceptions(allow);
  const { result, policy } = synthWithPolicy({ inventory, output, check: true });
  const { added, changed, removed, warnings } = result;
  const stale = [...added, ...changed, ...removed].sort().map((path) => join(output, path));
  if (base === undefined) {
    const verdict = verdictOf({ stale, violations: [], allow });
    return { report: formatVerdict(verdict, format, style.isColoured), isPassed: verdict.isPassed, warnings };
  }
  const now = readFolder(output);
  const change = review(readRevision(base, output, now), now);
  const verdict = verdictOf({ stale, violations: violationsOf(change, policy), allow });
  return { report: formatReview(change, format, { ...style, verdict }), isPassed: verdict.isPassed, warnings };
}
