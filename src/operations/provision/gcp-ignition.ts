import { randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { text as readStream } from 'node:stream/consumers';
import { parseCertificates } from '../../formats/certificates';
import { codeOf, messageOf } from '../../formats/text';
import { hasHeader } from '../../output/header';
import { DEFAULT_OUTPUT } from '../../paths';
import { type EditedIgnition, pointerShim, withLoadBalancerIps } from '../../provision/gcp/ignition';
import type { GcpAddresses } from '../../provision/gcp/props';

/** The error leaves the path out, since a URL given in its place would be the credential itself. */
async function read(path: string, what: string): Promise<string> {
  const text = path === '-' ? readStream(process.stdin) : readFile(path, 'utf8');
  return text.catch((error: unknown) => {
    throw new Error(`${what} cannot be read (${String(codeOf(error))}). Give the path of a file, or - for stdin.`);
  });
}

export const editIgnition = async (file: string, addresses: GcpAddresses): Promise<EditedIgnition> =>
  withLoadBalancerIps(await read(file, 'The Ignition file'), addresses);

export async function makeShim(urlFile: string, caFile?: string): Promise<string> {
  const bundle = caFile === undefined ? undefined : await read(caFile, '--ca-file');
  try {
    if (bundle !== undefined) parseCertificates(bundle);
  } catch (cause) {
    throw new Error(`--ca-file cannot be used: ${messageOf(cause)}.`, { cause });
  }
  return pointerShim(await read(urlFile, '--url-file'), bundle);
}

/** Whatever `synth -o` named it, an output has our files in a folder for each cluster under `hub`. */
function holdsOutput(folder: string): boolean {
  const hub = join(folder, 'hub');
  const entries = (path: string) => {
    try {
      return readdirSync(path, { withFileTypes: true });
    } catch {
      return [];
    }
  };
  return entries(hub).some(({ name: cluster }) =>
    entries(join(hub, cluster)).some(
      (file) =>
        file.isFile() && file.name.endsWith('.yaml') && hasHeader(readFileSync(join(hub, cluster, file.name), 'utf8')),
    ),
  );
}

/** The folder or the one above it that holds manifests for Git, if any does. */
function outputFolderAround(folder: string): string | undefined {
  if (basename(folder) === basename(DEFAULT_OUTPUT) || holdsOutput(folder)) return folder;
  return dirname(folder) === folder ? undefined : outputFolderAround(dirname(folder));
}

/** Writes to a file that only its owner can read or, without a path, to `out`. */
export function writeCredential(text: string, path: string | undefined, out: (text: string) => void): void {
  if (path === undefined || path === '-') {
    out(text);
    return;
  }
  const folder = dirname(resolve(path));
  const output = outputFolderAround(folder) ?? (existsSync(folder) && outputFolderAround(realpathSync(folder)));
  if (output) throw new Error(`${path} is in ${output}, which goes into Git. Write credentials elsewhere.`);
  if (!existsSync(folder)) throw new Error(`The folder ${folder} does not exist. Create it, or give another path.`);
  if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error(`${path} is not a regular file. Give another path, or none for stdout.`);
  }
  // A new file takes the place of an old one, which others may be allowed to read or may have open.
  const temporary = join(folder, `.${randomUUID()}.tmp`);
  try {
    writeFileSync(temporary, text, { mode: 0o600, flag: 'wx' });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
