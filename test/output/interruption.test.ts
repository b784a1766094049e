import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { KFLEET, node } from '../support/command';
import { cluster, fleet } from '../support/inventory';
import { kfleet, readTree, render, scratch } from '../support/workspace';

// Preloaded into the real command. After the nth call of one function, it dies, or waits for its input to close.
const INTERRUPT = `
  const fs = require('node:fs');
  const [name, nth, action] = process.env.INTERRUPT.split(' ');
  const real = fs[name];
  let calls = 0;
  fs[name] = (...args) => {
    const result = real(...args);
    if (++calls !== Number(nth)) return result;
    if (action === 'die') process.kill(process.pid, 'SIGKILL');
    fs.writeSync(1, 'waiting');
    fs.readFileSync(0);
    return result;
  };
`;

const inventory = (version, ...names) => [fleet({ klusterlet: { version } }), ...names.map((name) => cluster(name))];
const next = inventory('v2.0.0', 'kept', 'new');
const [before, after] = [render(inventory('v1.0.0', 'gone', 'kept')).files, render(next).files];
const tools = scratch({ 'interrupt.js': INTERRUPT, 'fleet.yaml': next });
const command = ['-r', join(tools, 'interrupt.js'), KFLEET];
const synth = (root) => ['synth', '-f', join(tools, 'fleet.yaml'), '-o', root];
const entries = (root) => readdirSync(root, { recursive: true }).sort();

describe('promise 4: an interrupted run', () => {
  test.each([
    ['while it stages files', 'writeFileSync 2'],
    ['after its first rename', 'renameSync 1'],
    ['between the changed files', 'renameSync 3'],
    ['while it removes files', 'unlinkSync 3'],
    ['while it removes folders', 'rmdirSync 1'],
  ])('killed %s, it leaves each file old or new, and the next run repairs the rest', async (_, point) => {
    const root = scratch(before);
    expect(node([...command, ...synth(root)], { env: { INTERRUPT: `${point} die` } }).signal).toBe('SIGKILL');

    const left = readTree(root);
    const paths = Object.keys({ ...before, ...after, ...left }).filter((path) => !path.startsWith('.kfleet-run-'));
    expect(paths.filter((path) => left[path] !== before[path] && left[path] !== after[path])).toEqual([]);

    expect((await kfleet(synth(root))).status).toBe(0);
    expect(readTree(root)).toEqual(after);
    expect(entries(root)).toEqual(entries(scratch(after)));
  });

  test('a second run at the same time is refused, and does not disturb the first', async () => {
    const root = scratch(before);
    const first = spawn(process.execPath, [...command, ...synth(root)], { env: { INTERRUPT: 'renameSync 1 wait' } });
    const exit = once(first, 'exit');
    try {
      await Promise.race([once(first.stdout, 'data'), exit]);
      const meanwhile = readTree(root);
      expect(await kfleet(synth(root))).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(`Process ${first.pid} is writing`),
      });
      expect(readTree(root)).toEqual(meanwhile);
    } finally {
      first.stdin.end();
    }
    expect(await exit).toEqual([0, null]);
    expect(readTree(root)).toEqual(after);
  });
});
