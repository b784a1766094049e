import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

/** Runs Node as a whole process, and gives its wall time and the peak of its resident memory. */
export function measure(args, cwd) {
  const start = process.hrtime.bigint();
  const { status, stderr, output } = spawnSync(
    process.execPath,
    ['--require', join(import.meta.dirname, 'report-memory.cjs'), ...args],
    { cwd, encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe', 'pipe'] },
  );
  const seconds = Number(process.hrtime.bigint() - start) / 1e9;
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stderr}`);
  return { seconds, megabytes: (Number(output[3]) * 1024) / 1e6 };
}

/** The median time, and the highest peak. */
export function summarize(runs) {
  const times = runs.map(({ seconds }) => seconds).sort((a, b) => a - b);
  return {
    seconds: (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2,
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  };
}
