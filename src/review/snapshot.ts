import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { remember } from '../formats/memo';
import { readText } from '../inventory/files';
import { isManifest } from '../output/folders';

/** One version of an output folder. */
export interface Snapshot {
  /** Stands before a path in messages. */
  readonly prefix: string;
  /** Texts by path, with `/` between its parts. */
  readonly files: ReadonlyMap<string, string>;
}

/** @param other lends its texts, so that the files that are the same in both are held once */
export function readFolder(folder: string, other?: Snapshot): Snapshot {
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new Error(`${folder} is not a folder. Run synth first.`);
  const [files, distinct] = [new Map<string, string>(), new Map<string, string>()];
  const visit = (below: string): void => {
    for (const entry of readdirSync(join(folder, below), { withFileTypes: true })) {
      const path = below + entry.name;
      if (entry.isDirectory() && !entry.name.startsWith('.')) visit(`${path}/`);
      if (!entry.isFile() || !isManifest(path)) continue;
      const text = readText(join(folder, path));
      const lent = other?.files.get(path);
      // Most files are the same for most clusters, so one copy of each is kept.
      files.set(path, lent === text ? lent : remember(distinct, text, () => text));
    }
  };
  visit('');
  return { prefix: join(folder, sep), files };
}
