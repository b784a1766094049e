import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, scratch } from './workspace';

export const KFLEET = join(PROJECT, 'lib/cli/main.js');

/** Runs Node to its end, without the variables that the tests themselves may have been started with. */
export function node(args, { env = {}, ...options } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(CDK8S|KFLEET)_/.test(name));
  return spawnSync(process.execPath, args, {
    encoding: 'utf8',
    timeout: 110_000,
    env: { ...Object.fromEntries(inherited), ...env },
    ...options,
  });
}

/** Somebody's own project, with this package and its peers installed. */
export function userProject(files) {
  const folder = scratch(files);
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(PROJECT, join(folder, 'node_modules/cdk8s-klusterlet'));
  for (const name of ['cdk8s', 'constructs', '@types']) {
    symlinkSync(join(PROJECT, 'node_modules', name), join(folder, 'node_modules', name));
  }
  return folder;
}
