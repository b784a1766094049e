import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join, sep } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { printable } from '../formats/display';
import { codeOf } from '../formats/text';
import { isManifest } from '../output/folders';
import type { Snapshot } from './snapshot';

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

/** Whether Git gives this text that name. Its length tells the repository's hash function. */
function isBlobOf(id: string, text: string): boolean {
  const hash = createHash(id.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${Buffer.byteLength(text)}\0${text}`).digest('hex') === id;
}

/**
 * What `folder` held at a revision of its repository: nothing, if it was not there yet.
 * @param other lends its texts, so that Git is asked only for the files that differ
 */
export function readRevision(revision: string, folder: string, other: Snapshot): Snapshot {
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
  const [texts, missing] = [new Map<string, string>(), new Set<string>()];
  for (const { id, path } of entries) {
    if (texts.has(id) || missing.has(id)) continue;
    const lent = other.files.get(path);
    if (lent !== undefined && isBlobOf(id, lent)) texts.set(id, lent);
    else missing.add(id);
  }
  for (const [id, text] of readBlobs(folder, missing)) texts.set(id, text);
  return {
    prefix: `${revision}:${join(folder, sep)}`,
    files: new Map(entries.map(({ id, path }) => [path, texts.get(id) ?? ''])),
  };
}
