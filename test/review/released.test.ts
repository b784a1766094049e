import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { kfleet, PROJECT, scratch } from '../support/workspace';

const RELEASED = 'fbc288b';

test("upgrading from the released version restarts none of the example's agents", async () => {
  const released = scratch();
  const archive = execFileSync('git', ['archive', RELEASED, 'charts/inventory', 'dist'], {
    cwd: PROJECT,
    maxBuffer: Infinity,
  });
  execFileSync('tar', ['-x', '-C', released], { input: archive });
  const today = join(scratch(), 'dist');
  expect(await kfleet(['synth', '-f', join(released, 'charts/inventory'), '-o', today])).toMatchObject({ status: 0 });

  const { clusters, risks } = JSON.parse(
    (await kfleet(['diff', join(released, 'dist'), today, '--format=json'])).stdout,
  );
  expect(clusters).toMatchObject({ added: [], removed: [], restarts: [] });
  expect(clusters.changed).toContain('store-berlin');
  expect(risks).toEqual([]);
});
