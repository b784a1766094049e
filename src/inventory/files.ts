import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, compareText, messageOf } from '../formats/text';
import type { Problems } from './problems';

const MOST_FILE_BYTES = 256 * 2 ** 20;

export function whyUnreadable(error: unknown): string {
  return codeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error);
}

/** A text file in UTF-8, or in UTF-16 with a byte order mark. */
export function readText(path: string): string {
  if (statSync(path).size > MOST_FILE_BYTES) throw new Error('it is larger than 256 MiB');
  return legacyHookDecode(readFileSync(path));
}

/** The files that `paths` name, each once. Folders give their YAML and JSON files at any depth, except hidden ones. */
export function findFiles(paths: readonly string[], problems: Problems): string[] {
  const seen = new Set<string>();
  const visit = (path: string, isNamed: boolean): string[] => {
    const isManifest = isNamed || /\.(ya?ml|json)$/i.test(path);
    try {
      const isFolder = statSync(path).isDirectory();
      if (!isFolder && !isManifest) return [];
      // A pipe, as in `-f <(kubectl get ...)`, has no real path.
      const identity = isFolder || statSync(path).isFile() ? realpathSync(path) : path;
      if (seen.has(identity)) return [];
      seen.add(identity);
      if (!isFolder) return [path];
      const names = readdirSync(path).filter((name) => !name.startsWith('.'));
      return names.sort(compareText).flatMap((name) => visit(join(path, name), false));
    } catch (error) {
      const message = `This cannot be read: ${whyUnreadable(error)}.`;
      problems.add('error', { file: path }, message, 'Name the files or folders of the inventory with -f.');
      return [];
    }
  };
  return paths.flatMap((path) => visit(path, true));
}
