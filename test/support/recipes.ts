import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { PROJECT } from './workspace';

/**
 * What a section of docs/customizing.md shows: the Fleet's `spec`, and the files whose blocks start with their path in
 * a comment.
 */
export function recipe(title) {
  const sections = readFileSync(join(PROJECT, 'docs/customizing.md'), 'utf8').split(/^#{2,3} /m);
  const blocks = [...sections.find((text) => text.startsWith(title)).matchAll(/^```\w+\n(.*?)^```$/gms)];
  const pathOf = (text) => /^(?:#|\/\/) (\S+\.\w+)\n/.exec(text)?.[1];
  const texts = blocks.map(([, text]) => text);
  return {
    spec: parse(texts.find((text) => text.startsWith('spec:'))).spec,
    files: Object.fromEntries(texts.filter(pathOf).map((text) => [pathOf(text), text])),
  };
}
