import { createColors } from 'picocolors';
import { withShortDigests } from '../ocm/images';
import { joinPhrase, Phrase } from './finding';
import type { Summary } from './summary';

/** Digests stay whole where they differ only further on, as after a typing error. */
function shortenDigests(phrase: Phrase): Phrase {
  const values = phrase.values.map(withShortDigests);
  return new Set(values).size === new Set(phrase.values).size ? new Phrase(phrase.words, values) : phrase;
}

export function toText(
  { verdict, headline, notes = [], risks, counts, changes }: Summary,
  isColoured: boolean,
): string {
  const { bold, red, green, cyan } = createColors(isColoured);
  const line = (indent: string) => (phrase: Phrase) => indent + joinPhrase(shortenDigests(phrase), cyan);
  const sections = [
    verdict ? [bold((verdict.isPassed ? green : red)(verdict.headline)), ...verdict.lines.map(line('  '))] : [],
    [bold(headline), ...notes.map(line(''))],
    risks.length > 0
      ? [bold('Risks'), ...risks.flatMap(({ title, lines }) => [red(`  ${title}:`), ...lines.map(line('    '))])]
      : [],
    counts.length > 0 ? [bold('By label'), ...counts.map(line('  '))] : [],
    changes.length > 0 ? [bold(risks.length > 0 ? 'Other changes' : 'Changes'), ...changes.map(line('  '))] : [],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}
