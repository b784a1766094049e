import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { printable } from '../formats/display';
import { remember } from '../formats/memo';
import { codeOf } from '../formats/text';
import { readText } from '../inventory/files';

/** One version of an output folder. */
export interface Snapshot {
  /** Stands before a path in messages. */
  readonly prefix: string;
  /** Texts by path, with `/` between its parts. */
  readonly files: ReadonlyMap<string, string>;
}

// What a GitOps tool would apply, whoever wrote it.
const isManifest = (path: string): boolean => /\.(ya?ml|json)$/.test(path) && !/(^|\/)\./.test(path);

export function readFolder(folder: string): Snapshot {
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new Error(`${folder} is not a folder. Run synth first.`);
  const [files, distinct] = [new Map<string, string>(), new Map<string, string>()];
  const visit = (below: string): void => {
    for (const entry of readdirSync(join(folder, below), { withFileTypes: true })) {
      const path = below + entry.name;
      if (entry.isDirectory() && !entry.name.startsWith('.')) visit(`${path}/`);
      if (!entry.isFile() || !isManifest(path)) continue;
      const text = readText(join(folder, path));
      // Most files are the same for most clusters, so one copy of each is kept.
      files.set(
        path,
        remember(distinct, text, () => text),
      );
    }
  };
  visit('');
  return { prefix: join(folder, sep), files };
}

function git(cwd: string, args: string[], input?: string): { status: number | null; stdout: Buffer; stderr: string } {
  const { status, stdout, stderr, error } = spawnSync('git', args, {
    cwd,
    input,
    maxBuffer: Infinity,
  });
  if (error) throw codeOf(error) === 'ENOENT' ? new Error('--base needs git, which is not on the PATH.') : error;
  return { status, stdout, stderr: stderr.toString().trim() };
}

function gitOutput(cwd: string, args: string[], input?: string): Buffer {
  const { status, stdout, stderr } = git(cwd, args, input);
  if (status !== 0) throw new Error(`git ${args[0] ?? ''} failed in ${cwd}: ${printable(stderr)}`);
  return stdout;
}

function readBlobs(cwd: string, ids: ReadonlySet<string>): Map<string, string> {
  const output = gitOutput(cwd, ['cat-file', '--batch'], [...ids].map((id) => `${id}\n`).join(''));
  const texts = new Map<string, string>();
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start).split(' ')[2]);
    if (Number.isNaN(size)) throw new Error(`Git does not have the content of ${id}. Fetch the revision whole.`);
    texts.set(id, legacyHookDecode(output.subarray(start, start + size)));
    at = start + size + 1;
  }
  return texts;
}

/** What `folder` held at a revision of its repository: nothing, if it was not there yet. */
export function readRevision(revision: string, folder: string): Snapshot {
  gitOutput(folder, ['rev-parse', '--git-dir']);
  const commit = git(folder, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  // For ^HEAD, Git succeeds and prints no commit's name.
  const hash = commit.stdout.toString().trim();
  if (commit.status !== 0 || !/^[0-9a-f]+$/.test(hash)) {
    throw new Error(`Git does not know the revision ${JSON.stringify(revision)}. In a shallow clone, fetch it first.`);
  }
  const listing = gitOutput(folder, ['ls-tree', '-r', '-z', hash, '--', '.']).toString();
  const entries = [...listing.matchAll(/(?<=^|\0)100\d{3} blob (\w+)\t([^\0]*)/g)]
    .map(([, id = '', path = '']) => ({ id, path }))
    .filter(({ path }) => isManifest(path));
  const texts = readBlobs(folder, new Set(entries.map(({ id }) => id)));
  return {
    prefix: `${revision}:${join(folder, sep)}`,
    files: new Map(entries.map(({ id, path }) => [path, texts.get(id) ?? ''])),
  };
}
