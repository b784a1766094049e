const MIB = 2 ** 20;

/** docs/inventory.md states each of these. */
export const LIMITS = {
  fileBytes: 256 * MIB,
  totalBytes: 1024 * MIB,
  depth: 100,
  aliasedValuesInDocument: 1_000_000,
  aliasedValuesInFile: 20_000_000,
  charactersPerAliasedValue: 128,
} as const;

export const showSize = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;
export const showNumber = (amount: number): string => amount.toLocaleString('en-US');
