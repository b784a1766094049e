import { isIPv4, isIPv6 } from 'node:net';

/** A range of addresses, from `first` to `last`. */
export interface Cidr {
  readonly family: 4 | 6;
  readonly prefixLength: number;
  readonly first: bigint;
  readonly last: bigint;
}

function ipv6Groups(address: string): string[] {
  const [head = [], tail = []] = new URL(`http://[${address}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((part) => part.split(':').filter(Boolean));
  return [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
}

/** Undefined unless the text is a network address with its prefix length, such as 10.0.0.0/16. */
export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', length] = /^([\da-f.:]+)\/(0|[1-9]\d{0,2})$/i.exec(text) ?? [];
  if (!isIPv4(address) && !isIPv6(address)) return undefined;
  const family = isIPv4(address) ? 4 : 6;
  const first =
    family === 4
      ? address.split('.').reduce((sum, part) => (sum << 8n) + BigInt(part), 0n)
      : ipv6Groups(address).reduce((sum, part) => (sum << 16n) + BigInt(`0x${part}`), 0n);
  const hostBits = (family === 4 ? 32 : 128) - Number(length);
  if (hostBits < 0) return undefined;
  const size = 1n << BigInt(hostBits);
  return first % size === 0n ? { family, prefixLength: Number(length), first, last: first + size - 1n } : undefined;
}

export const overlap = (a: Cidr, b: Cidr): boolean => a.family === b.family && a.first <= b.last && b.first <= a.last;
