import { closeSync, fstatSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, compareText, messageOf } from '../formats/text';
import { heapToDecode } from './footprint';
import { type Budget, LIMITS, showSize } from './limits';
import type { Position } from './place';
import type { Problems } from './problems';

const FIRST_READ_BYTES = 2 ** 16;
const TOO_LARGE = `it is larger than ${showSize(LIMITS.fileBytes)}`;

export function whyUnreadable(error: unknown): string {
  return codeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error);
}

/** `readFileSync` would read a pipe or a device, which has no size, until memory runs out. */
export function readBytes(path: string): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const { size } = fstatSync(descriptor);
    if (size > LIMITS.fileBytes) throw new Error(TOO_LARGE);
    let bytes = Buffer.allocUnsafe((size || FIRST_READ_BYTES) + 1);
    for (let length = 0; length <= LIMITS.fileBytes;) {
      if (length === bytes.length) bytes = Buffer.concat([bytes], Math.min(length * 4, LIMITS.fileBytes + 1));
      const more = readSync(descriptor, bytes, length, bytes.length - length, null);
      if (more === 0) return bytes.subarray(0, length);
      length += more;
    }
    throw new Error(TOO_LARGE);
  } finally {
    closeSync(descriptor);
  }
}

/** UTF-8, or UTF-16 with a byte order mark. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes);

export const readText = (path: string): string => decode(readBytes(path));

/** The text of a file that is kept for the whole run. */
export function decodeWithin(budget: Budget, bytes: Uint8Array, position: Position): string {
  budget.keepHeap(heapToDecode(bytes), position);
  return decode(bytes);
}

export interface FoundFile {
  readonly path: string;
  /** What counts towards the total before the file is read: nothing for a pipe, or for one that is refused by itself. */
  readonly size: number;
}

/** The files that `paths` name, each once. Folders give their YAML and JSON files at any depth, except hidden ones. */
export function findFiles(paths: readonly string[], problems: Problems): FoundFile[] {
  const seen = new Set<string>();
  const visit = (path: string, isNamed: boolean): FoundFile[] => {
    const isManifest = isNamed || /\.(ya?ml|json)$/i.test(path);
    try {
      const stats = statSync(path);
      const isFolder = stats.isDirectory();
      if (!isFolder && !isManifest) return [];
      // A pipe, as in `-f <(kubectl get ...)`, has no real path.
      const identity = isFolder || stats.isFile() ? realpathSync.native(path) : path;
      if (seen.has(identity)) return [];
      seen.add(identity);
      if (!isFolder) return [{ path, size: stats.size > LIMITS.fileBytes ? 0 : stats.size }];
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
