import { runCli } from '../../src/cli/program';
import { cluster, fleet } from '../support/inventory';
import { scratch } from '../support/workspace';

/** What stderr shows one after the other, with the text that stays at the end. */
async function screens(documents, isErrTerminal) {
  let text = '';
  const io = { out: () => {}, err: (more) => (text += more), env: {}, isErrTerminal };
  await runCli(['synth', '-f', scratch({ 'fleet.yaml': documents }), '-o', scratch()], io);
  return text.split('\r\u001B[K');
}

const two = [fleet(), cluster('a'), cluster('b')];

test('a terminal shows each step on one line, and then only the outcome', async () => {
  const shown = await screens(two, true);
  expect(shown).toEqual(
    expect.arrayContaining([
      'Checking the inventory',
      'Rendering clusters: 0 of 2',
      expect.stringMatching(/^Writing files: 0 of \d+$/),
    ]),
  );
  expect(shown.at(-1)).toMatch(/^\S+: 2 clusters, .*\n$/);
});

test('the line is gone before an error is printed', async () => {
  expect((await screens([fleet(), cluster('Bad_Name')], true)).at(-1)).toMatch(/^\S+fleet\.yaml:\d+: error/);
});

test('a log gets no progress', async () => {
  expect(await screens(two, false)).toEqual([expect.stringMatching(/^\S+: 2 clusters, .*\n$/)]);
});
