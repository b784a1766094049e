import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { KFLEET } from '../../support/command';

const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** The built command in a process of its own, with only these variables. `ended` and `stop` give its exit status. */
export function startKfleet(args, env) {
  const child = spawn(process.execPath, [KFLEET, ...args], { env });
  children.push(child);
  const ended = once(child, 'close').then(([status]) => status);
  const running = {
    stdout: '',
    stderr: '',
    ended,
    stop(signal) {
      child.kill(signal);
      return ended;
    },
  };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (running[name] += text));
  return running;
}
