import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeCredential } from '../../src/operations/provision/gcp-ignition';
import { commitAll, git } from '../review/git';
import { cluster, fleet } from '../support/inventory';
import { readTree, render, scratch, writeFiles } from '../support/workspace';

const write = (path) => {
  writeCredential('credential', path, jest.fn());
};

test.each(['shim.ign', 'clusters/edge/shim.ign'])('refuses %s in an output that is not named dist', (below) => {
  const path = join(scratch(render([fleet(), cluster('edge')]).files), below);
  expect(() => {
    write(path);
  }).toThrow('goes into Git');
  expect(existsSync(path)).toBe(false);
});

test("takes a folder hub of the user's own for no output", () => {
  const path = join(scratch({ 'hub/edge/mine.yaml': 'a: b\n' }), 'shim.ign');
  write(path);
  expect(existsSync(path)).toBe(true);
});

test('says what to do about a missing folder', () => {
  expect(() => {
    write(join(scratch(), 'absent/shim.ign'));
  }).toThrow('does not exist. Create it');
});

describe.each([
  ['a work tree', commitAll, 'is in the Git work tree'],
  ['a project without .git', () => undefined, 'is in the project'],
])('in %s', (_, prepare, message) => {
  const project = () => {
    const root = scratch({ 'cdk8s.yaml': '', '.gitignore': '/ignition/shim.ign\n', 'ignition/notes': '' });
    prepare(root);
    return root;
  };

  test('refuses a path that Git would pick up', () => {
    const root = project();
    const before = readTree(root);
    expect(() => write(join(root, 'ignition/other.ign'))).toThrow(message);
    expect(readTree(root)).toEqual(before);
  });

  test('writes an ignored file, and nothing else', () => {
    const root = project();
    const before = readTree(root);
    write(join(root, 'ignition/shim.ign'));
    expect(readTree(root)).toEqual({ ...before, 'ignition/shim.ign': 'credential' });
  });
});

test('refuses a tracked file, though a rule ignores it', () => {
  const root = scratch({ 'shim.ign': 'old' });
  commitAll(root);
  writeFiles(root, { '.gitignore': '*.ign\n' });
  expect(() => write(join(root, 'shim.ign'))).toThrow('is in the Git work tree');
  expect(git(root, 'diff').toString()).toBe('');
});
