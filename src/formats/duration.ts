const NANOSECONDS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/g;
const GO_MAX_SECONDS = 9_223_372_036;

/** NaN unless it is a Go duration. */
export function durationNanoseconds(text: string): number {
  const terms = text.replace(/^[-+]/, '');
  if (terms === '0') return 0;
  if (terms === '' || terms.replace(TERM, '') !== '') return NaN;
  let sum = 0;
  for (const [, amount, unit = ''] of terms.matchAll(TERM)) sum += Number(amount) * (NANOSECONDS[unit] ?? 0);
  return text.startsWith('-') ? -sum : sum;
}

/** A Go duration in seconds, or undefined unless it is one, of whole seconds and not negative. */
export function durationSeconds(text: string): number | undefined {
  if (text.startsWith('-') || text === '+0') return undefined;
  const nanoseconds = durationNanoseconds(text);
  const seconds = Math.round(nanoseconds / 1e9);
  const isWhole = Math.abs(nanoseconds - seconds * 1e9) <= Math.max(0.5, nanoseconds * Number.EPSILON * 4);
  return isWhole && seconds <= GO_MAX_SECONDS ? seconds : undefined;
}

/** A duration as Go prints it. A controller that writes the object back uses this form, so any other would drift. */
export function canonicalDuration(text: string): string {
  const total = durationSeconds(text);
  if (total === undefined) throw new Error(`"${text}" is not a duration of whole seconds, such as 90s or 1h30m`);
  const hours = total >= 3600 ? `${Math.floor(total / 3600)}h` : '';
  const minutes = total >= 60 ? `${Math.floor(total / 60) % 60}m` : '';
  return `${hours}${minutes}${total % 60}s`;
}
