import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';

/** The parent folders, the nearest first. */
export const foldersAround = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...foldersAround(dirname(path))];

/** The path need not exist yet. */
export const realPathOf = (path: string): string =>
  existsSync(path) || dirname(path) === path ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));

export const folderWith = (name: string, path: string): string | undefined =>
  foldersAround(path).find((folder) => existsSync(join(folder, name)));

/** False for a tracked file, and when Git is missing or fails. */
export function isIgnored(root: string, path: string, options: readonly string[] = []): boolean {
  const args = [...options, 'check-ignore', '--quiet', '--', `./${relative(root, path)}`];
  return spawnSync('git', args, { cwd: root }).status === 0;
}
