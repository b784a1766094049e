import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(__dirname, '../..');

test('the bundles hold no copy of a peer', () => {
  const licences = readFileSync(join(ROOT, 'lib/BUNDLED-LICENSES.txt'), 'utf8');
  expect(licences).toMatch(/^zod \d/m);
  expect(licences).not.toMatch(/^(cdk8s|constructs) \d/m);
});

test("the app's bundle loads the cdk8s and the constructs that a user's code loads", () => {
  const script =
    "require('./lib/app'); ['cdk8s', 'constructs'].filter((name) => require.cache[require.resolve(name)]).join()";
  expect(execFileSync(process.execPath, ['-p', script], { cwd: ROOT, encoding: 'utf8' })).toBe('cdk8s,constructs\n');
});
