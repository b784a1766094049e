import { join } from 'node:path';

const folderIn = (env: NodeJS.ProcessEnv, name: string): string | undefined =>
  env[name] === '' ? undefined : env[name];

export const homeFolder = (env: NodeJS.ProcessEnv): string | undefined =>
  folderIn(env, 'HOME') ?? folderIn(env, 'USERPROFILE');

/** Where a program keeps this user's data. Undefined when the environment names no home. */
export function dataFolder(env: NodeJS.ProcessEnv, program: string): string | undefined {
  const home = homeFolder(env);
  const windows = process.platform === 'win32' ? folderIn(env, 'APPDATA') : undefined;
  const root = folderIn(env, 'XDG_DATA_HOME') ?? windows ?? (home && join(home, '.local', 'share'));
  return root && join(root, program);
}

export const jujuDataFolder = (env: NodeJS.ProcessEnv): string | undefined =>
  folderIn(env, 'JUJU_DATA') ?? dataFolder(env, 'juju');
