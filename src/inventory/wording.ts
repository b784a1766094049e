import type { Key } from './positions';

const LOOKS_LIKE_A_CREDENTIAL = /-----BEGIN|eyJ[-\w]{10}|[A-Za-z0-9+/]{68}|\n/;

/** A user's value for a message. A credential in the wrong field must not reach a log, so its likes are held back. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (value === null || value === undefined) return 'empty';
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'string') return 'a map';
  if (LOOKS_LIKE_A_CREDENTIAL.test(value.trimEnd())) return 'a text that is not shown here';
  const safe = value.replace(/^(\w+:\/\/)?.*@(?!sha\d+:)/, '$1***@').replace(/^(\w+:\/\/[^?#]*[?#]).+/, '$1***');
  return JSON.stringify(safe.length > 200 ? `${safe.slice(0, 200)}...` : safe);
}

/** `spec.overrides[0].selector.matchLabels["example.com/ring"]` */
export function showPath(path: readonly Key[]): string {
  const step = (key: Key): string => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[A-Za-z][-\w]{0,59}$/.test(key) && !LOOKS_LIKE_A_CREDENTIAL.test(key) ? `.${key}` : `[${show(key)}]`;
  };
  return path.map(step).join('').replace(/^\./, '');
}

/** A slip in a Secret, such as a missing space after a colon, makes the credential part of a key. */
export function safeSecretKey(key: Key): Key {
  return typeof key === 'number' || /^\.?[A-Za-z]{1,20}(\.[a-z]{1,4})?$/.test(key) ? key : '***';
}
