import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT, scratch } from '../../support/workspace';
import { tool } from './tools';

/**
 * Runs the kubectl command of a page in docs/ that has these words, through a shell, as a reader would.
 * `replace` fills in the reader's own names.
 */
export function runDocumented(page, words, { cwd, kubeconfig, replace = {} }) {
  const text = readFileSync(join(PROJECT, 'docs', page), 'utf8').replaceAll('\\\n', '');
  const found = text.match(/^kubectl .*|(?<=`)kubectl [^`]*/gm).find((each) => each.includes(words));
  if (!found) throw new Error(`docs/${page} has no command with ${words}`);
  const command = Object.entries(replace).reduce((each, [from, to]) => each.replaceAll(from, to), found);
  const env = { PATH: dirname(tool('kubectl')), KUBECONFIG: kubeconfig, HOME: scratch() };
  return execFileSync('/bin/sh', ['-c', command], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}
