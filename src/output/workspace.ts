import { mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { codeOf } from '../formats/text';

const WORKSPACE = /^\.kfleet-run-(\d+)$/;

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Removes `folder` if it is empty. Says whether it did. */
export function removeIfEmpty(folder: string): boolean {
  if (readdirSync(folder).length > 0) return false;
  rmdirSync(folder);
  return true;
}

/**
 * Runs `work` with a scratch folder inside `root`, from where files can be renamed into place in one step. The folder
 * is named after this process, so it also keeps a second run out, and one that a killed run left is known at once.
 */
export function withWorkspace<T>(root: string, work: (workspace: string) => T): T {
  const created = mkdirSync(resolve(root), { recursive: true });
  const workspace = join(root, `.kfleet-run-${process.pid}`);
  try {
    rmSync(workspace, { recursive: true, force: true });
    mkdirSync(workspace);
    for (const name of readdirSync(root)) {
      const pid = Number(WORKSPACE.exec(name)?.[1] ?? process.pid);
      if (pid === process.pid) continue;
      if (isRunning(pid)) {
        throw new Error(
          `Process ${pid} is writing to ${root}. Wait for it or, if it is no kfleet, delete ${join(root, name)}.`,
        );
      }
      rmSync(join(root, name), { recursive: true, force: true });
    }
    const result = work(workspace);
    rmSync(workspace, { recursive: true });
    return result;
  } catch (error) {
    rmSync(workspace, { recursive: true, force: true });
    let folder = resolve(root);
    while (created !== undefined && folder.startsWith(created) && removeIfEmpty(folder)) folder = dirname(folder);
    throw error;
  }
}
