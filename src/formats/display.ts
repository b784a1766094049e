import { compareText, isMap } from './text';

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isMap(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => compareText(a, b))) : item;
  return JSON.stringify(value, sorted);
}

const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** On one line, and without characters that a terminal obeys or that reorder text. */
export const printable = (text: string): string => text.replaceAll('\n', '\\n').replace(UNPRINTABLE, escaped);

/** Indented JSON without those characters. It parses to the same value. */
export const printableJson = (value: unknown): string =>
  `${JSON.stringify(value, undefined, 2).split('\n').map(printable).join('\n')}\n`;

// In Kubernetes, a field such as pullSecret only names a Secret.
const CREDENTIAL_NAME = '(?:password|passwd|token|(?:_|client-?)secret|(?:api|access|private)[-_]?key)';

/** Whether a key or a variable of this name is likely to hold a credential. */
export const namesCredential = (name: string): boolean => new RegExp(`${CREDENTIAL_NAME}$`, 'i').test(name);

const IN_JSON = new RegExp(String.raw`(${CREDENTIAL_NAME}"(?:,"value")?: ?)"(?:[^"\\]|\\.)*"`, 'gi');
const IN_TEXT = new RegExp(String.raw`(${CREDENTIAL_NAME}(?:=|: +))[^\s"&]+`, 'gi');

/** A value for a report, without what could be a credential, and without walls of base64. */
export function display(value: unknown): string {
  const text = typeof value === 'string' ? value || '""' : canonicalJson(value ?? null);
  return printable(
    text
      .replace(/-----BEGIN[^]*/, '(PEM data)')
      .replace(/(:\/\/[^\s:/@"]*):(?!\d+\/)[^\s"]*@/g, '$1:***@')
      .replace(/eyJ[-\w.]{20,}|sha256~[-\w]+/g, '***')
      .replace(IN_JSON, '$1"***"')
      .replace(IN_TEXT, '$1***')
      .replace(/(sha\d{3}:[0-9a-f]{64,128})|[A-Za-z0-9+/]{60,}(?:\r?\n[A-Za-z0-9+/]+)*={0,2}/g, (found, digest) =>
        digest !== undefined || found.length < 100 ? found : '(base64 data)',
      ),
  );
}
