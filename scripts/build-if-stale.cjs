// Loaded before this repository's own cdk8s app. The app imports the compiled package, as a user's does, because ts-node
// would take seconds to compile src/ on every run.
const { execFileSync } = require('node:child_process');
const { readdirSync, statSync } = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '..');
const changedAt = (...path) => statSync(join(root, ...path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const builtAt = changedAt('lib/index.js');

if (readdirSync(join(root, 'src'), { recursive: true }).some((path) => changedAt('src', path) > builtAt)) {
  console.error('Compiling src/ into lib/');
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: root, stdio: ['ignore', process.stderr, 'inherit'] });
}
