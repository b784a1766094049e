import type { YAMLException } from 'js-yaml';
import type { Report } from './check';
import { LIMITS } from './limits';
import type { Position } from './place';
import type { SourceText } from './positions';
import { safeSecretPath, show } from './wording';
import { KEY_IS_NOT_TEXT } from './yaml-schema';

export function reportKeyType(source: SourceText, offset: number, report: Report<Position>): void {
  report({ file: source.file, line: source.lineAt(offset) }, `This is ${KEY_IS_NOT_TEXT}.`, 'Put it in quotes.');
}

function reportRepeatedKeys(source: SourceText, report: Report<Position>): boolean {
  const hasSecret = /\bSecret\b/.test(source.text);
  let isFound = false;
  source.outline().eachKey(({ offset, path, isRepeated }) => {
    if (!isRepeated) return;
    isFound = true;
    const key = path.slice(-1);
    report(
      { file: source.file, line: source.lineAt(offset) },
      `The key ${show((hasSecret ? safeSecretPath(key) : key)[0])} is repeated.`,
      'Keep one, or put --- between objects.',
    );
  });
  return isFound;
}

export const isTooDeep = (reason: string): boolean => reason.startsWith('nesting exceeded');

function remedyFor(reason: string, text: string): string {
  if (isTooDeep(reason)) return `Nest lists and maps at most ${LIMITS.depth} deep.`;
  if (/^(its aliases|merge keys exceeded)/.test(reason)) return 'Use fewer aliases and merge keys.';
  return /(?:^ *|:)\u00A0/m.test(text)
    ? 'Replace the no-break spaces in this document, which come from pasting, with plain ones.'
    : 'Check the quotes and the indentation on this line and the one before it.';
}

export function reportSyntaxError(source: SourceText, { reason, mark }: YAMLException, report: Report<Position>): void {
  if (reason === 'duplicated mapping key' && reportRepeatedKeys(source, report)) return;
  const { file, text } = source;
  const offset = Math.min(mark?.position ?? 0, text.trimEnd().length);
  const position = { file, line: source.lineAt(offset) };
  if (reason === KEY_IS_NOT_TEXT) {
    reportKeyType(source, offset, report);
  } else if (/^(<{7}|>{7}) /m.test(text)) {
    report(position, 'This document has the markers of a merge conflict.', 'Resolve the conflict.');
  } else {
    // What the parser quotes may be a password that starts with * or !.
    const cause = reason.replace(/\s*(["!]|: ).*/s, '');
    report(position, `This is not valid YAML: ${cause}.`, remedyFor(reason, text));
  }
}
