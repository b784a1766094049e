import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, lstatSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf } from '../../formats/text';
import { DEFAULT_OUTPUT } from '../../paths';

/** A link that leads nowhere counts too. */
export const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

function wasCreated(create: () => void): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Gives false if the path is taken, also by another process a moment ago. */
export function writeOnce(path: string, text: string, { isPrivate }: { isPrivate: boolean }): boolean {
  const options = { flag: 'wx', mode: isPrivate ? 0o600 : 0o666 };
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  mkdirSync(dirname(path), { recursive: true, mode: isPrivate ? 0o700 : 0o777 });
  try {
    // Half a file would stay for good, so it gets its name only when it is whole.
    writeFileSync(draft, text, options);
    return wasCreated(() => {
      try {
        linkSync(draft, path);
      } catch (error) {
        if (codeOf(error) === 'EEXIST') throw error;
        // Some file systems have no hard links.
        writeFileSync(path, text, options);
      }
    });
  } finally {
    rmSync(draft, { force: true });
  }
}

const foldersAround = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...foldersAround(dirname(path))];

const realPathOf = (path: string): string =>
  existsSync(path) || dirname(path) === path ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));

/** Refuses a place from which plain text could get into Git. */
export function checkOutsideGit(path: string): void {
  const remedy = 'Name a file elsewhere with -o.';
  const [named, real] = [foldersAround(resolve(path)), foldersAround(realPathOf(resolve(path)))];
  const output = [...named, ...real].find((folder) => basename(folder) === basename(DEFAULT_OUTPUT));
  if (output !== undefined) throw new Error(`${path} is in ${output}, which goes into Git. ${remedy}`);
  const tree = real.find((folder) => existsSync(join(folder, '.git')));
  if (tree !== undefined) throw new Error(`${path} is in the Git work tree ${tree}. ${remedy}`);
  // A new project has no .git yet.
  const project = real.find((folder) => existsSync(join(folder, 'cdk8s.yaml')));
  if (project !== undefined) throw new Error(`${path} is in the project ${project}, which goes into Git. ${remedy}`);
}
