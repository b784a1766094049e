// Usage: npm run bench:live [-- CLUSTERS]
import { measureApprover } from './approver.mjs';
import { startHub } from './hub.mjs';
import { measureStatus } from './status.mjs';

const hub = await startHub(Number(process.argv[2] ?? 1000));
try {
  measureStatus(hub);
  await measureApprover(hub);
} finally {
  await hub.stop();
}
