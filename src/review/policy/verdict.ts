import { suggest } from '../../formats/nearest';
import { count } from '../../formats/text';
import { RISK_KINDS } from '../../inventory/risks';
import { show } from '../../inventory/wording';
import { joinPhrase, listOf, literal, type Phrase, say } from '../finding';
import type { Verdict } from '../summary';
import { RULES, type Violation } from './violation';

const EXCEPTIONS: readonly string[] = [...RULES, ...RISK_KINDS];
const FILES_NAMED = 5;

/** A misspelt exception must not look as if it had been granted. */
export function refuseUnknownExceptions(names: readonly string[]): void {
  const unknown = names.find((name) => !EXCEPTIONS.includes(name));
  if (unknown === undefined) return;
  const remedy = ['labels', 'requireDigests'].includes(unknown)
    ? 'That is a rule of the inventory. Correct the inventory, or change the rule and use --allow policy.'
    : suggest(unknown, EXCEPTIONS, `It takes ${EXCEPTIONS.join(', ')}.`);
  throw new Error(`--allow does not take ${show(unknown)}. ${remedy}`);
}

export interface Findings {
  /** The files that synth would write or remove. No exception covers them. */
  readonly stale: readonly string[];
  /** What a tool would apply along with the output, and synth did not write. No exception covers these either. */
  readonly byHand: readonly string[];
  readonly violations: readonly Violation[];
  readonly allow: readonly string[];
}

function nameFiles(files: readonly string[]): Phrase {
  const more = files.length > FILES_NAMED ? ` and ${files.length - FILES_NAMED} more` : '';
  return say`${listOf(files.slice(0, FILES_NAMED))}${literal(more)}`;
}

const nameOf = ({ rule, risk }: Violation): string => risk ?? rule;

export function verdictOf({ stale, byHand, violations, allow }: Findings): Verdict {
  const covers = (name: string, { rule, risk }: Violation): boolean => name === rule || name === risk;
  const isAllowed = (violation: Violation): boolean => allow.some((name) => covers(name, violation));
  const [broken, allowed] = [violations.filter((each) => !isAllowed(each)), violations.filter(isAllowed)];
  const unused = [...new Set(allow)].filter((name) => !violations.some((each) => covers(name, each)));
  const namesOf = (list: readonly Violation[]): string[] => [...new Set(list.map(nameOf))];
  const faults = [
    ...(stale.length > 0 ? ['the output is out of date'] : []),
    ...(byHand.length > 0 ? ['the output holds files that synth did not write'] : []),
    ...(broken.length > 0 ? [`the change breaks ${count(namesOf(broken).length, 'rule')}`] : []),
  ];
  const exceptions = allowed.length > 0 ? `, with ${count(namesOf(allowed).length, 'exception')}` : '';
  const headline = faults.length > 0 ? `Check failed: ${faults.join(', and ')}.` : `Check passed${exceptions}.`;
  const line = (word: string) => (each: Violation) => say`${literal(word)} ${nameOf(each)}: ${each.phrase}`;
  return {
    isPassed: faults.length === 0,
    headline,
    lines: [
      ...(stale.length > 0 ? [say`Run synth, and commit the result. It changes ${nameFiles(stale)}`] : []),
      ...(byHand.length > 0
        ? [say`Move these out of the output, and name them in spec.manifests: ${nameFiles(byHand)}`]
        : []),
      ...broken.map(line('Breaks')),
      ...allowed.map(line('Exception for')),
      ...(unused.length > 0 ? [say`Allowed, but not needed: ${listOf(unused)}`] : []),
    ],
    data: {
      passed: faults.length === 0,
      summary: headline,
      stale,
      byHand,
      violations: violations.map((each) => ({
        rule: each.rule,
        risk: each.risk,
        message: joinPhrase(each.phrase),
        clusters: each.clusters,
        allowed: isAllowed(each),
      })),
      allow: [...new Set(allow)],
    },
  };
}
