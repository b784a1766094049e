/** `v1.21.2-eks-0389ca3` gives `1.21.2`, and `1.30` gives `1.30.0`. */
export function plainVersion(text: string): string | undefined {
  const match = /^\s*v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(text);
  return match ? [match[1], match[2], match[3] ?? 0].map(Number).join('.') : undefined;
}

/** Orders plain versions, oldest first. */
export const compareVersions = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });
