import { count, listSome } from '../formats/text';
import { formatProblem } from '../inventory/problems';
import type { SynthResult } from '../synth';

const PATHS_SHOWN = 20;

export const isCurrent = ({ added, changed, removed }: SynthResult): boolean =>
  added.length + changed.length + removed.length === 0;

/** The files that differ, one to a line. */
export function listChanges(result: SynthResult, output: string): string {
  const lines = (['added', 'changed', 'removed'] as const).flatMap((verb) =>
    result[verb].map((path) => `${verb.padEnd(8)}${output}/${path}\n`),
  );
  const hidden = lines.length - PATHS_SHOWN;
  return lines.slice(0, PATHS_SHOWN).join('') + (hidden > 0 ? `and ${hidden} more\n` : '');
}

/** The warnings and the outcome of a run. */
export function describeSynth(result: SynthResult, output: string, check = false): string {
  const { added, changed, removed, clustersRemoved } = result;
  const size = `${count(result.clusterCount, 'cluster')}, ${count(result.fileCount, 'file')}`;
  const lines = result.warnings.map(formatProblem);
  if (isCurrent(result)) lines.push(`${output} is current: ${size}.`);
  else if (check) lines.push(`${output} is out of date. Run synth, and commit the result.`);
  else lines.push(`${output}: ${size}; ${added.length} added, ${changed.length} changed, ${removed.length} removed.`);
  if (clustersRemoved.length > 0 && !check) {
    lines.push(
      `Removed from the output: ${listSome(clustersRemoved)}. Git uninstalls nothing, so the agents run until kfleet detach.`,
    );
  }
  return `${lines.join('\n')}\n`;
}
