import { join } from 'node:path';

const folderIn = (env: NodeJS.ProcessEnv, name: string): string | undefined =>
  env[name] === '' ? undefined : env[name];

export const homeFolder = (env: NodeJS.ProcessEnv): string | undefined =>
  folderIn(env, 'HOME') ?? folderIn(env, 'USERPROFILE');

const windowsFolder = (env: NodeJS.ProcessEnv): string | undefined =>
  process.platform === 'win32' ? folderIn(env, 'APPDATA') : undefined;

/** Where a program keeps this user's data. Undefined when the environment names no home. */
export function dataFolder(env: NodeJS.ProcessEnv, program: string): string | undefined {
  const home = homeFolder(env);
  const root = folderIn(env, 'XDG_DATA_HOME') ?? windowsFolder(env) ?? (home && join(home, '.local', 'share'));
  return root && join(root, program);
}

export function jujuDataFolder(env: NodeJS.ProcessEnv): string | undefined {
  // On Windows, Juju does not follow XDG_DATA_HOME.
  const windows = windowsFolder(env);
  return folderIn(env, 'JUJU_DATA') ?? (windows ? join(windows, 'Juju') : dataFolder(env, 'juju'));
}
