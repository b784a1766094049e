import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { mergeCertificates } from '../formats/certificates';
import { DNS_LABEL } from '../formats/syntax';
import { messageOf } from '../formats/text';
import { isServerUrl } from '../formats/urls';
import { readText, whyUnreadable } from '../inventory/files';
import { gitops } from '../inventory/schema/gitops';
import { show } from '../inventory/wording';
import { DEFAULT_VERSION } from '../ocm/defaults';
import { parentsOf } from '../output/folders';
import type { StarterSettings } from './inventory';
import { installationIn } from './package-json';
import { optionalFiles, packageFiles, requiredFiles } from './project';

export interface InitOptions extends Pick<
  StarterSettings,
  'hub' | 'provider' | 'tool' | 'mode' | 'repo' | 'installHub'
> {
  readonly name?: string;
  readonly caFile?: string;
}

function readCa(file: string): string {
  try {
    return mergeCertificates(readText(file) || '\n');
  } catch (cause) {
    throw new Error(`--ca-file ${show(file)} cannot be used: ${whyUnreadable(cause)}.`, { cause });
  }
}

function settingsOf(folder: string, { caFile, name, ...options }: InitOptions): StarterSettings {
  const refuse = (flag: string, value: string, mustBe: string): Error =>
    new Error(`${flag} is ${show(value)}, but must be ${mustBe}.`);
  if (!isServerUrl(options.hub)) throw refuse('--hub', options.hub, 'an https URL without a user or a query');
  if (name !== undefined && !DNS_LABEL.pattern.test(name)) throw refuse('--name', name, DNS_LABEL.description);
  const mustBe = gitops.shape.repo.safeParse(options.repo).error?.issues[0]?.message;
  if (mustBe) throw refuse('--repo', options.repo, mustBe);
  if (options.provider === 'sops' && options.tool === 'argocd') {
    throw new Error('Argo CD cannot decrypt SOPS. Pass --tool flux, or --provider external-secrets or sealed-secrets.');
  }
  if (options.mode && options.tool === 'none') throw new Error('--mode needs a tool. Pass --tool argocd or flux.');
  if (options.mode === 'manifestwork' && options.provider === 'sops')
    throw new Error('Nothing decrypts SOPS inside a ManifestWork. Pass --provider hub, or another --mode.');
  const folderName = basename(resolve(folder));
  const isShortSsh = !options.repo.includes('://');
  return {
    ...options,
    name: name ?? (DNS_LABEL.pattern.test(folderName) ? folderName : 'fleet'),
    repo: isShortSsh && options.tool === 'flux' ? `ssh://${options.repo.replace(/:\/?/, '/')}` : options.repo,
    caData: caFile === undefined ? undefined : readCa(caFile),
    version: DEFAULT_VERSION,
  };
}

export interface InitResult {
  readonly written: string[];
  readonly kept: string[];
  readonly warnings: string[];
}

/**
 * Starts a fleet repository in `folder`. It overwrites nothing: if a file that it needs is there, it writes none. Only
 * a package.json that has installed this package is added to, as that is how people get the command.
 */
export function init(folder: string, options: InitOptions): InitResult {
  const settings = settingsOf(folder, options);
  const entryAt = (path: string) => lstatSync(join(folder, path), { throwIfNoEntry: false });
  const blockerOf = (path: string): string | undefined =>
    parentsOf(path).find((parent) => entryAt(parent)?.isDirectory() === false) ?? (entryAt(path) && path);
  try {
    const installation = entryAt('package.json')?.isFile()
      ? installationIn(readText(join(folder, 'package.json')))
      : undefined;
    const isAddedTo = (path: string): boolean => path === 'package.json' && installation !== undefined;
    const { files: forNpm, warnings } = packageFiles(settings.name, installation);
    const [required, optional] = [{ ...requiredFiles(settings), ...forNpm }, optionalFiles()];
    const blockers = new Set(Object.keys(required).flatMap((path) => (isAddedTo(path) ? [] : (blockerOf(path) ?? []))));
    if (blockers.size > 0) throw new Error(`it has ${[...blockers].join(', ')} already. Choose another folder.`);
    const kept = Object.keys(optional).filter(entryAt);
    const files = Object.entries({ ...required, ...optional }).filter(([path]) => !kept.includes(path));
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { flag: isAddedTo(path) ? 'w' : 'wx' });
    }
    return { written: files.map(([path]) => path), kept, warnings };
  } catch (cause) {
    throw new Error(`A fleet cannot be started in ${folder}: ${messageOf(cause)}`, { cause });
  }
}
