import { Command } from 'commander';
import { kfleet } from '../support/workspace';

afterEach(() => jest.restoreAllMocks());

/** The help of a command and of all those below it. */
async function helpPages(path = []) {
  const { stdout } = await kfleet([...path, '--help']);
  const listed = /^Commands:\n((?: .*\n)+)/m.exec(stdout)?.[1] ?? '';
  const names = [...listed.matchAll(/^ {2}([a-z]\S*)/gm)].map(([, name]) => name).filter((name) => name !== 'help');
  const pages = [{ path, text: stdout }];
  for (const name of names) pages.push(...(await helpPages([...path, name])));
  return pages;
}

const wordsOf = (line) =>
  [...line.matchAll(/'([^']*)'|"([^"]*)"|(\S+)/g)].map(([, ...forms]) => forms.find((form) => form !== undefined));

test("every command's help has examples, and they parse", async () => {
  // The examples are parsed, but must not run: some of them reach for clusters.
  const { action } = Command.prototype;
  jest.spyOn(Command.prototype, 'action').mockImplementation(function () {
    return action.call(this, () => {});
  });
  const pages = await helpPages();
  expect(pages.map(({ path }) => path.join(' '))).toEqual(expect.arrayContaining(['init', 'synth', 'diff', 'explain']));
  for (const { path, text } of pages) {
    const examples = text.split('\nExamples:\n')[1] ?? '';
    expect(examples).toContain(['kfleet', ...path].join(' '));
    for (const [, line] of examples.matchAll(/(?:^ +|[&|] )kfleet ([^&|<>#\n]*)/gm)) {
      expect({ line, ...(await kfleet(wordsOf(line))) }).toMatchObject({ line, status: 0, stderr: '' });
    }
  }
});
