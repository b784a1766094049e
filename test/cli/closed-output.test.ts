import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { KFLEET } from '../support/command';
import { AFTER, BEFORE, stateOf, synthInto } from '../support/small-run';
import { scratch } from '../support/workspace';

const COMMANDS = [
  ['synth', (root) => [...synthInto(root), '--format', 'json'], 0, AFTER],
  ['synth --check', (root) => [...synthInto(root), '--check'], 1, BEFORE],
  ['diff', (root) => ['diff', root, scratch(AFTER)], 1, BEFORE],
];

// In each, the reader of stdout has left before the command starts.
describe.each([
  ['a reader that has left', '', COMMANDS],
  ['a reader of stdout and stderr that has left', '2>&1', COMMANDS.slice(0, 1)],
  ['a closed stdout', '>&-', COMMANDS],
])('with %s', (_, redirection, commands) => {
  test.each(commands)('%s does its work, and exits as it would have', async (_, argsFor, status, files) => {
    const root = scratch(BEFORE);
    const script = `read go; exec "$@" ${redirection}`;
    const child = spawn('sh', ['-c', script, 'sh', process.execPath, KFLEET, ...argsFor(root)]);
    await once(child.stdout.destroy(), 'close');
    child.stdin.end('\n');
    const [exit, stderr] = await Promise.all([once(child, 'exit'), text(child.stderr)]);

    expect(exit).toEqual([status, null]);
    expect(stderr).not.toMatch(/error|EPIPE/i);
    expect(stateOf(root)).toEqual(stateOf(scratch(files)));
  });
});
