import { createHash } from 'node:crypto';

/** Where a store holds one value. */
export interface StoreKey {
  readonly key: string;
  /** Empty in the layout `flat`, where a key holds a single value. */
  readonly property: string;
}

// Azure Key Vault is the stricter store: 127 letters, digits and hyphens, a letter first, and no difference of case.
const MOST_CHARACTERS = 127;
const PLAIN_PART = /^[a-z0-9]+(?:-[a-z0-9]+)*$/;

/**
 * The key in the layout `flat` for a key and property of the layout `nested`. This is a stored format.
 *
 * Two hyphens separate the parts. A key that had to be altered to fit ends in three hyphens and a hash of the original.
 * No unaltered key has three hyphens in a row, so different originals get different keys.
 */
export function flatKey(key: string, property: string): string {
  const path = `${key}/${property.replace(/^\.(?=docker(?:configjson|cfg)$)/, '')}`;
  const parts = path.split('/');
  const joined = parts.join('--');
  if (joined.length <= MOST_CHARACTERS && /^[a-z]/.test(joined) && parts.every((part) => PLAIN_PART.test(part)))
    return joined;
  const suffix = `---${createHash('sha256').update(path).digest('hex').slice(0, 16)}`;
  const readable = parts
    .flatMap(
      (part) =>
        part
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join('-') ?? [],
    )
    .join('--')
    .replace(/^\d/, 'k$&');
  return readable.slice(0, MOST_CHARACTERS - suffix.length).replace(/-+$/, '') + suffix;
}

export const showStoreKey = ({ key, property }: StoreKey): string => (property ? `${key}, property ${property}` : key);
