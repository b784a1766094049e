import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFiles, writeOnce } from '../../src/operations/drafts';
import { commitAll, git } from '../review/git';
import { readTree, scratch } from '../support/workspace';

const mockBeforeRename = jest.fn();
jest.mock('node:fs', () => {
  const fs = jest.requireActual('node:fs');
  const renameSync = (from, to) => {
    mockBeforeRename();
    fs.renameSync(from, to);
  };
  return { ...fs, renameSync };
});

const PRIVATE = { isPrivate: true };

test('Git does not see a draft', () => {
  const root = scratch({ '.gitignore': '/secret\n' });
  commitAll(root);
  mockBeforeRename.mockImplementationOnce(() => git(root, 'status', '--porcelain').toString());
  replaceFiles([{ path: join(root, 'secret'), text: 'new' }], PRIVATE);
  expect(mockBeforeRename).toHaveLastReturnedWith('');
});

test('no file is replaced unless all can be written', () => {
  const root = scratch({ a: 'old', file: '' });
  const files = ['a', 'file/b'].map((name) => ({ path: join(root, name), text: 'new' }));
  expect(() => replaceFiles(files, PRIVATE)).toThrow();
  expect(readTree(root)).toEqual({ a: 'old', file: '' });
});

test('only the first writeOnce writes, and neither leaves a draft', () => {
  const root = scratch();
  expect(['first', 'second'].map((text) => writeOnce({ path: join(root, 'a'), text }, PRIVATE))).toEqual([true, false]);
  expect([readdirSync(root), readTree(root)]).toEqual([['a'], { a: 'first' }]);
});
