import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeCredential } from '../../src/operations/provision/gcp-ignition';
import { cluster, fleet } from '../support/inventory';
import { render, scratch } from '../support/workspace';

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
