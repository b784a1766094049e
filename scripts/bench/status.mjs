// Usage: npm run bench:status [-- CLUSTERS]
import { execFileSync } from 'node:child_process';
import { performance } from 'node:perf_hooks';
import { KFLEET, requestCounts, startHub } from './hub.mjs';

const RUNS = 3;
const clusters = Number(process.argv[2] ?? 1000);

const { plane, inventory, env, stop } = await startHub(clusters);
try {
  for (let run = 0; run < RUNS; run++) {
    const [before, start] = [requestCounts(plane), performance.now()];
    // It exits 1, and so throws, unless every cluster is healthy.
    execFileSync(process.execPath, [KFLEET, 'status', '-f', inventory], { env, encoding: 'utf8', stdio: 'pipe' });
    const seconds = (performance.now() - start) / 1000;
    const requests = Object.entries(requestCounts(plane)).flatMap(([verb, total]) => {
      const amount = total - (before[verb] ?? 0);
      return amount > 0 ? `${amount} ${verb}` : [];
    });
    console.log(`kfleet status, ${clusters} clusters: ${seconds.toFixed(1)} s; ${requests.join(', ')}`);
  }
} finally {
  await stop();
}
