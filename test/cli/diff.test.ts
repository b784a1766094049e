import { join } from 'node:path';
import { runCli } from '../../src/cli/program';
import { commitAll } from '../review/git';
import { output } from '../review/support';
import { KFLEET, node } from '../support/command';
import { cluster, fleet } from '../support/inventory';
import { kfleet, scratch, writeFiles } from '../support/workspace';

const OLD = output([fleet(), cluster('edge')]);
const NEW = output([fleet(), cluster('edge', { labels: { ring: 'a' } })]);
const SAME = { status: 0, stdout: 'No change in 1 cluster.\n', stderr: '' };
const CHANGED = { status: 1, stdout: expect.stringContaining('label ring none -> a: edge\n'), stderr: '' };
const failure = (message) => ({ status: 2, stdout: '', stderr: expect.stringMatching(message) });

test('two folders exit 0 when equal and 1 when not', async () => {
  expect(await kfleet(['diff', scratch(OLD), scratch({ ...OLD, 'NOTES.md': 'mine' })])).toEqual(SAME);
  expect(await kfleet(['diff', scratch(OLD), scratch(NEW)])).toEqual(CHANGED);
});

test.each([[[]], [['a']], [['a', '--base', 'HEAD']], [['a', 'b', '--base', 'HEAD']], [['a', 'b', '-o', 'c']]])(
  '%j is refused',
  async (args) => {
    expect(await kfleet(['diff', ...args])).toEqual(failure(/either two folders/));
  },
);

test('a missing folder is an error', async () => {
  expect(await kfleet(['diff', join(scratch(), 'gone'), scratch()])).toEqual(failure(/gone is not a folder/));
});

test('a damaged file is an error that quotes neither its content nor an escape in its name', async () => {
  const header = Object.values(OLD)[0].split('\n')[0];
  const result = await kfleet(['diff', scratch(), scratch({ 'fleet/\u001b[2J.yaml': `${header}\ntoken: [canary\n}` })]);
  expect(result).toEqual(failure(/\\u001b\[2J\.yaml:\d+: This is not valid YAML/));
  expect(result.stderr).not.toContain('canary');
});

test('only text on a terminal is coloured', async () => {
  const args = ['diff', scratch(OLD), scratch(NEW)];
  const onTerminal = async (format) => {
    let text = '';
    await runCli([...args, '--format', format], {
      out: (more) => (text += more),
      err: () => {},
      env: {},
      isColoured: true,
    });
    return text.includes('\u001b[');
  };
  expect([await onTerminal('text'), await onTerminal('markdown'), await onTerminal('json')]).toEqual([
    true,
    false,
    false,
  ]);
  expect(node([KFLEET, ...args], { env: { CI: 'true' } })).toMatchObject(CHANGED);
});

describe('--base', () => {
  function repository(committed, current, folder = 'dist') {
    const root = scratch({ 'other.yaml': 'kind: Other' });
    const dist = join(root, folder);
    writeFiles(dist, committed);
    commitAll(root);
    writeFiles(dist, current);
    return (base = 'HEAD') => kfleet(['diff', `--base=${base}`, '-o', dist]);
  }

  test.each(['dist', 'fleets/the [süd] one/dist', '.'])('reads %s at the revision', async (folder) => {
    expect(await repository(OLD, OLD, folder)()).toEqual(SAME);
    expect(await repository(OLD, NEW, folder)()).toEqual(CHANGED);
  });

  test.each(['dist', 'new/dist'])('without %s at the revision, all is new', async (folder) => {
    expect(await repository({}, NEW, folder)()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^1 cluster added\./),
    });
  });

  test.each(['nowhere', 'HEAD~5', '--all', '-h', '', 'HEAD:dist', '^HEAD'])(
    'the revision %j is unknown',
    async (base) => {
      expect(await repository(OLD, OLD)(base)).toEqual(failure(/Git does not know the revision/));
    },
  );

  test('CRLF is no change', async () => {
    const crlf = Object.fromEntries(Object.entries(OLD).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]));
    expect(await repository(OLD, crlf)()).toEqual(SAME);
    expect(await repository(crlf, OLD)()).toEqual(SAME);
  });

  test('outside a repository is an error', async () => {
    expect(await kfleet(['diff', '--base', 'HEAD', '-o', scratch(OLD)])).toEqual(failure(/git rev-parse failed/));
  });
});
