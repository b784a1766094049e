import { compareText, isMap } from './text';

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isMap(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => compareText(a, b))) : item;
  return JSON.stringify(value, sorted);
}

const escaped = (character: string): string =>
  character === '\n' ? '\\n' : `\\u${(character.codePointAt(0) ?? 0).toString(16).padStart(4, '0')}`;

/** On one line, and without characters that a terminal obeys or that reorder text. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escaped);

/** A value for a report, without what could be a credential, and without walls of base64. */
export function display(value: unknown): string {
  const text = typeof value === 'string' ? value || '""' : canonicalJson(value ?? null);
  return printable(
    text
      .replace(/-----BEGIN[^]*(?:-----END[^-]*-----)?/, '(PEM data)')
      .replace(/(:\/\/[^\s:/@"]*):[^\s"/]*@/g, '$1:***@')
      .replace(/eyJ[-\w.]{20,}|sha256~[-\w]+/g, '***')
      .replace(/(?<!sha\d{3}:[0-9a-f]*)[A-Za-z0-9+/]{100,}={0,2}/g, '(base64 data)'),
  );
}
