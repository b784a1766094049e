import { spawnSync } from 'node:child_process';
import { realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { canonicalJson } from '../../formats/display';
import { readText, whyUnreadable } from '../../inventory/files';
import type { KubeClient } from '../../kube';
import { type Credential, credentialId } from '../../secrets/secret';
import type { StoredRecord } from '../../secrets/stored';
import { ref, secretText } from '../kinds';

export type NamedCredential = Extract<Credential, { kind: 'secret' }>;
type Source = StoredRecord['sources'][string];

/** Texts by `<namespace>/<name>` of the Secret that each stands in for. */
export type FileCredentials = ReadonlyMap<string, string>;

export const sourceName = ({ namespace, name }: NamedCredential): string => `${namespace}/${name}`;

function refuseIfGitSees(path: string): void {
  // A pipe, as in `<(pass show proxy)`, is in no repository.
  if (!statSync(path).isFile()) return;
  const real = realpathSync(path);
  const { status } = spawnSync('git', ['check-ignore', '--quiet', '--', `./${basename(real)}`], { cwd: dirname(real) });
  if (status === 1) throw new Error('it lies in a Git repository, and is not ignored. Move it out');
}

/** Reads each `<namespace>/<name>=<file>`. A wrong one is not shown, since it may be the credential itself. */
export function readFileCredentials(assignments: readonly string[]): FileCredentials {
  const entries = assignments.map((assignment) => {
    const [, name, path] = /^([-a-z0-9]+\/[-a-z0-9.]+)=(.+)$/s.exec(assignment) ?? [];
    if (name === undefined || path === undefined) throw new Error('--from-file takes <namespace>/<name>=<file>.');
    try {
      refuseIfGitSees(path);
      const text = readText(path);
      if (text.trim() === '') throw new Error('it is empty');
      return [name, text] as const;
    } catch (cause) {
      throw new Error(`The file for ${name} cannot be used: ${whyUnreadable(cause).replaceAll(path, '<file>')}.`, {
        cause,
      });
    }
  });
  return new Map(entries);
}

async function fromHub(
  hub: KubeClient,
  credential: NamedCredential,
): Promise<{ value: string; source: Source } | undefined> {
  const secret = await hub.get(ref('Secret', credential.name, credential.namespace));
  const [value, { uid = '', resourceVersion = '' } = {}] = [secretText(secret, credential.key), secret?.metadata];
  return value === undefined ? undefined : { value, source: { uid, resourceVersion } };
}

/** A credential's value and where it came from: a file if one is given, and otherwise the hub. */
export async function fetchCredential(
  hub: KubeClient,
  files: FileCredentials,
  credential: NamedCredential,
): Promise<{ value: string; source: Source }> {
  const text = files.get(sourceName(credential));
  // Editors end a file with a line break, which is no part of a password.
  if (text !== undefined)
    return { value: credential.key === 'password' ? text.replace(/\r?\n$/, '') : text, source: 'file' };
  const found = await fromHub(hub, credential);
  if (found) return found;
  throw new Error(
    `The hub does not have ${credentialId(credential)}. Create it there, or pass --from-file ${sourceName(credential)}=<file>.`,
  );
}

export interface FilePolicy {
  readonly files: FileCredentials;
  /** Encrypts again what came from a file. Without a hash of it, nothing else can tell that it has changed. */
  readonly refresh: boolean;
}

export async function whySourceIsStale(
  hub: KubeClient,
  recorded: Source | undefined,
  credential: NamedCredential,
  { files, refresh }: FilePolicy,
): Promise<string | undefined> {
  const name = sourceName(credential);
  if (recorded === 'file') return refresh ? `${name} is refreshed` : undefined;
  if (files.has(name)) return `${name} comes from a file`;
  const source = (await fromHub(hub, credential))?.source;
  if (!source) return `Secret ${name} is gone from the hub`;
  return recorded && canonicalJson(source) === canonicalJson(recorded)
    ? undefined
    : `Secret ${name} has changed on the hub`;
}
