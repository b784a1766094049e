import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeCredential } from '../../src/features/gcp/operations/ignition';
import { commitAll } from '../review/git';
import { cluster, fleet } from '../support/inventory';
import { readTree, render, scratch, writeFiles } from '../support/workspace';

/** Gives the warnings. */
const write = (path) => {
  let warnings = '';
  writeCredential('credential', path, { out: jest.fn(), err: (text) => (warnings += text) });
  return warnings;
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

  test('warns of a path that Git would pick up', () => {
    expect(write(join(project(), 'ignition/other.ign'))).toContain(message);
  });

  test('writes an ignored file, and nothing else', () => {
    const root = project();
    const before = readTree(root);
    expect(write(join(root, 'ignition/shim.ign'))).toBe('');
    expect(readTree(root)).toEqual({ ...before, 'ignition/shim.ign': 'credential' });
  });
});

test('warns of a tracked file, though a rule ignores it', () => {
  const root = scratch({ 'shim.ign': 'old' });
  commitAll(root);
  writeFiles(root, { '.gitignore': '*.ign\n' });
  expect(write(join(root, 'shim.ign'))).toContain('is in the Git work tree');
});
