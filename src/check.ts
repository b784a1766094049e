import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { limitHeapGrowth } from './formats/heap';
import type { Problem } from './inventory/problems';
import { DEFAULT_INVENTORY } from './paths';
import { readBaseFleets } from './review/policy/base';
import { judge } from './review/policy/judge';
import { refuseUnknownExceptions, verdictOf } from './review/policy/verdict';
import { EMPTY_SNAPSHOT, formatReview, formatVerdict, readFolder, readRevision, review } from './review/report';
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

/** The rendered output does not outlive this function. Until then, it stands in for the files that equal it. */
function compareWithInventory(inventory: readonly string[], output: string, isReviewed: boolean) {
  // The review needs the room that the plan leaves, and what V8 has once taken it hardly gives back.
  if (isReviewed) limitHeapGrowth();
  const { result, policy, onDisk } = synthWithPolicy({ inventory, output, check: true });
  if (!isReviewed) return { result, policy, now: EMPTY_SNAPSHOT };
  // Git keeps no empty folder, so the output of a fleet without clusters may be missing.
  const now = existsSync(output) ? readFolder(output, undefined, onDisk) : EMPTY_SNAPSHOT;
  return { result, policy, now };
}

/** The work of `kfleet check`. It writes nothing. */
export function check({ inventory = [DEFAULT_INVENTORY], output, base, allow = [], format, ...style }: CheckOptions): {
  report: string;
  isPassed: boolean;
  warnings: readonly Problem[];
} {
  refuseUnknownExceptions(allow);
  const { result, policy, now } = compareWithInventory(inventory, output, base !== undefined);
  const { added, changed, removed, warnings } = result;
  const stale = [...added, ...changed, ...removed].sort().map((path) => join(output, path));
  const byHand = result.byHand.map((path) => join(output, path));
  if (base === undefined) {
    const verdict = verdictOf({ stale, byHand, violations: [], allow });
    return { report: formatVerdict(verdict, format, style.isColoured), isPassed: verdict.isPassed, warnings };
  }
  const old = readRevision(base, output, now);
  const hasOutput = old.files.size > 0;
  const fleets = readBaseFleets(base, [...inventory, policy.file], output, hasOutput);
  const change = review(old, now);
  const violations = judge(change, policy.rules, fleets, hasOutput);
  const verdict = verdictOf({ stale, byHand, violations, allow });
  return { report: formatReview(change, format, { ...style, verdict }), isPassed: verdict.isPassed, warnings };
}
