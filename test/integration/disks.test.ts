import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { KFLEET, node } from '../support/command';
import { AFTER, BEFORE, stateOf, synthInto } from '../support/small-run';
import { kfleet, scratch } from '../support/workspace';

const [before, after] = [BEFORE, AFTER].map((files) => stateOf(scratch(files)));

const failure = (code) => ({
  status: 2,
  stderr: expect.stringMatching(new RegExp(`^error: The output folder .* cannot be written: ${code}.*\n$`)),
});

const preloaded = (script, root) => node(['-r', join(scratch({ 'p.js': script }), 'p.js'), KFLEET, ...synthInto(root)]);

/** Runs a script with a small disk at `disk`. Only the script sees that, and it is gone when the script ends. */
function withOwnDisk(script, cwd, ...args) {
  const mount = 'set -e; mkdir disk; mount -t tmpfs -o size=1m,nr_inodes=200 tmpfs disk';
  const command = ['--user', '--map-root-user', '--mount', 'sh', '-c', `${mount}; ${script}`, 'sh', ...args];
  return spawnSync('unshare', command, { cwd, encoding: 'utf8' });
}

/** Runs synth under a fault, and again when `remedy` has lifted it. */
function onRealDisk({ fault, remedy }) {
  const cwd = scratch();
  const script = `cp -R '${scratch(BEFORE)}' disk/dist; ${fault}
    status=0; "$@" 2>stderr || status=$?; cp -R disk/dist left
    ${remedy}; "$@" 2>/dev/null; cp -R disk/dist next
    cat stderr >&2; exit $status`;
  const { status, stderr } = withOwnDisk(script, cwd, process.execPath, KFLEET, ...synthInto('disk/dist'));
  return { status, stderr, left: stateOf(join(cwd, 'left')), next: stateOf(join(cwd, 'next')) };
}

/** The same, with the error that such a disk gives thrown from the nth call of a function. */
function withInjectedError({ code, call: [name, nth] }) {
  const script = `
    const fs = require('node:fs');
    const real = fs.${name};
    let calls = 0;
    fs.${name} = (...args) => {
      if (++calls === ${nth}) throw Object.assign(new Error('${code}'), { code: '${code}' });
      return real(...args);
    };`;
  const root = scratch(BEFORE);
  const { status, stderr } = preloaded(script, root);
  const left = stateOf(root);
  node([KFLEET, ...synthInto(root)]);
  return { status, stderr, left, next: stateOf(root) };
}

// Some machines allow no user namespaces. The name of the test then says so.
const hasOwnDisk = withOwnDisk('true', scratch()).status === 0;
const underFault = hasOwnDisk ? onRealDisk : withInjectedError;

const TAKE_ALL_INODES = 'mkdir disk/full; for n in $(seq 200); do true >disk/full/$n; done 2>/dev/null || true';

describe(`on ${hasOwnDisk ? 'a real disk' : 'a disk with injected errors, since this machine lets tests mount none'}`, () => {
  const full = (left) => `cat /dev/zero >disk/full 2>/dev/null || truncate -s -${left} disk/full`;
  const ENOSPC = { code: 'ENOSPC', remedy: 'rm -r disk/full' };

  test.each([
    ['that is full', { ...ENOSPC, fault: full(0), call: ['writeFileSync', 1] }],
    ['that fills up halfway', { ...ENOSPC, fault: full('24K'), call: ['writeFileSync', 4] }],
    ['without inodes', { ...ENOSPC, fault: TAKE_ALL_INODES, call: ['mkdirSync', 2] }],
    [
      'that is read-only',
      {
        code: 'EROFS',
        fault: 'mount -o remount,bind,ro disk',
        remedy: 'mount -o remount,bind,rw disk',
        call: ['mkdirSync', 2],
      },
    ],
  ])('%s, a run changes nothing, and the next gives the right output', (_, fault) => {
    expect(underFault(fault)).toEqual({ ...failure(fault.code), left: before, next: after });
  });
});

test('what a killed run left is cleared before any space is needed', () => {
  // No process has so high an id.
  const stale = '.kfleet-run-99999999';
  const script = `
    const fs = require('node:fs');
    const real = fs.mkdirSync;
    fs.mkdirSync = (path, options) => {
      if (fs.existsSync(require('node:path').join(path, '../${stale}'))) throw Object.assign(new Error(), { code: 'ENOSPC' });
      return real(path, options);
    };`;
  const root = scratch({ ...BEFORE, [`${stale}/hub/new/10-account.yaml`]: '# Gener' });
  expect(preloaded(script, root).status).toBe(0);
  expect(stateOf(root)).toEqual(after);
});

async function expectRecovery(root) {
  expect(stateOf(root)).toEqual(before);
  expect((await kfleet(synthInto(root))).status).toBe(0);
  expect(stateOf(root)).toEqual(after);
}

test('a limit on file size, which cuts a write short, changes nothing', async () => {
  const root = scratch(BEFORE);
  const command = ['-c', 'ulimit -f 4; exec "$@"', 'sh', process.execPath, KFLEET, ...synthInto(root)];
  expect(spawnSync('sh', command, { encoding: 'utf8' })).toMatchObject(failure('EFBIG'));
  await expectRecovery(root);
});

describe('a folder that may not be written stops the run before its first change', () => {
  const NOBODY = 65534;
  // Root may write anywhere. It becomes another user only now, since that one may be unable to read the checkout.
  const AS_USER = `
    const fs = require('node:fs');
    const real = fs.mkdirSync;
    fs.mkdirSync = (...args) => {
      if (process.getuid() === 0) process.setuid(${NOBODY});
      return real(...args);
    };`;

  test.each([
    ['the output folder', '.'],
    ['one with a file to change', 'clusters/kept'],
    ['one with a file to remove', 'provision/gone'],
    ['one with a folder to remove', 'gitops'],
  ])('%s', async (_, folder) => {
    const root = scratch(BEFORE);
    if (process.getuid() === 0) {
      for (const path of ['.', ...readdirSync(root, { recursive: true })]) chownSync(join(root, path), NOBODY, NOBODY);
    }
    chmodSync(join(root, folder), 0o555);
    const result = preloaded(AS_USER, root);
    chmodSync(join(root, folder), 0o755);
    expect(result).toMatchObject(failure('EACCES'));
    await expectRecovery(root);
  });
});
