// Installs this package as a new user would, from a tarball and from Git, outside the checkout.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checkProject, installedFiles } from './checks';
import { newUser, npmConfig, type Run } from './user';

const CHECKOUT = join(__dirname, '../..');
const INSTALL = ['install', '--prefer-offline'];

/** A repository with the files as they are now, committed or not. Packing builds, which must not touch the checkout. */
async function snapshot(folder: string, run: Run): Promise<void> {
  const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT,
  });
  for (const path of listed.toString().split('\0')) {
    if (path && existsSync(join(CHECKOUT, path))) cpSync(join(CHECKOUT, path), join(folder, path));
  }
  await run(folder, 'git', 'init');
  await run(folder, 'git', 'add', '.');
  await run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Snapshot');
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
}

/** Without a package.json, npm would install into the nearest parent folder that has one. */
function emptyProject(folder: string): string {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}\n');
  return folder;
}

/** `init` in another folder, which gets a copy of the package and must need nothing of where that came from. */
async function fromTarball(scratch: string, source: string, run: Run): Promise<string> {
  const first = emptyProject(join(scratch, 'first'));
  const tarball = (await run(source, 'npm', 'pack', '--pack-destination', first)).trim().split('\n').at(-1) ?? '';
  await run(first, 'npm', ...INSTALL, '--omit=optional', `./${tarball}`);
  const packed = installedFiles(first);
  const project = join(scratch, 'from-tarball');
  await run(first, 'npx', 'kfleet', 'init', project);
  rmSync(first, { recursive: true });
  await run(project, 'npm', ...INSTALL);
  assert.deepEqual(installedFiles(project), packed, 'The copy that init makes is not what npm packs.');
  return project;
}

/** `init` in the folder where the package has just been installed. */
async function fromGit(scratch: string, source: string, run: Run): Promise<string> {
  const project = emptyProject(join(scratch, 'from-git'));
  await run(project, 'npm', ...INSTALL, '--omit=optional', `git+${pathToFileURL(source).href}`);
  await run(project, 'npx', 'kfleet', 'init');
  await run(project, 'npm', ...INSTALL);
  return project;
}

async function check(scratch: string, signal: AbortSignal): Promise<void> {
  const [home, source] = [join(scratch, 'home'), join(scratch, 'source')];
  const run = newUser(home, signal);
  await snapshot(source, run);
  // Both are left to end, so that nothing writes to the folder while it is deleted.
  const results = await Promise.allSettled(
    Object.entries({ 'a tarball': fromTarball, Git: fromGit }).map(async ([name, install]) => {
      await checkProject(await install(scratch, source, run), run);
      console.log(`From ${name}, it installs and works (${Math.round(process.uptime())} s).`);
    }),
  );
  const failures = results.flatMap((result) => (result.status === 'rejected' ? String(result.reason) : []));
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  // An npm that does not know allowScripts runs every script.
  if (npmConfig('strict-allow-scripts') !== 'undefined') {
    assert.ok(!existsSync(join(home, '.backport')), "backport's install script wrote into the home folder.");
  }
}

async function main(): Promise<void> {
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      interruption.abort();
    });
  }
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'kfleet-install-')));
  try {
    await check(scratch, interruption.signal);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

void main();
