// Usage: npm run bench:credentials [-- CLUSTERS]
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { benchInventory, KFLEET, requestCounts, requestsSince, run, startEmptyHub, tool } from './hub.mjs';

const RUNS = 3;

const clusters = Number(process.argv[2] ?? 300);
const { plane, folder, stop } = await startEmptyHub();
try {
  const inventory = join(folder, 'fleet.yaml');
  writeFileSync(inventory, benchInventory(clusters, 'sops', '  hub:\n    context: test\n'));
  const [age] = /age1\w+/.exec(run('age-keygen', []).stdout);
  writeFileSync(join(folder, '.sops.yaml'), JSON.stringify({ creation_rules: [{ age }] }));
  const env = { KUBECONFIG: plane.kubeconfig, PATH: `${dirname(tool('sops'))}:${process.env.PATH}` };
  const sync = [KFLEET, 'credentials', 'sync', '-f', inventory];
  console.error(`Storing the credentials of ${clusters} clusters`);
  execFileSync(process.execPath, sync, { env, stdio: 'pipe' });
  for (let round = 0; round < RUNS; round++) {
    const before = requestCounts(plane);
    // The shell's `time` counts the runs of sops too, which Node cannot.
    const timed = ['--norc', '-c', 'TIMEFORMAT="%U %S"; time "$@" > /dev/null 2>&1', 'bash', process.execPath, ...sync];
    const { status, stderr } = spawnSync('bash', timed, { env: { ...env, LC_ALL: 'C' }, encoding: 'utf8' });
    if (status !== 0) throw new Error('kfleet credentials sync failed.');
    const [user, system] = stderr.split(' ').map(Number);
    const cost = `${(user + system).toFixed(1)} CPU-seconds; ${requestsSince(plane, before)}`;
    console.log(`kfleet credentials sync, ${clusters} clusters, nothing due: ${cost}`);
  }
} finally {
  await stop();
}
