import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { node, userProject } from '../support/command';
import { cluster, fleet } from '../support/inventory';
import { parseObjects, PROJECT, readTree, render, writeFiles } from '../support/workspace';

const inventory = (...names) => [fleet(), ...names.map((name) => cluster(name))];
const MINE = { 'NOTES.md': 'mine' };
const before = { ...render(inventory('a', 'b')).files, ...MINE };
const after = render(inventory('a', 'c')).files;
const settings = parse(readFileSync(join(PROJECT, 'cdk8s.yaml'), 'utf8'));

/** Runs the real cdk8s in a project whose dist holds the clusters a and b. */
function cdk8sSynth(documents, flags = [], env = {}, moreCode = '') {
  const cwd = userProject({
    'cdk8s.yaml': stringify({ ...settings, app: 'node main.js' }),
    'main.js': `require('cdk8s-klusterlet').synthFleetApp(); ${moreCode}`,
    'charts/inventory/fleet.yaml': documents,
  });
  writeFiles(join(cwd, 'dist'), before);
  const cdk8s = join(PROJECT, 'node_modules/cdk8s-cli/bin/cdk8s');
  const result = node([cdk8s, 'synth', '--no-check-upgrade', ...flags], { cwd, env });
  return { ...result, tree: (folder) => readTree(join(cwd, folder)) };
}

test("cdk8s synth updates dist, and keeps other people's files", () => {
  const { status, stderr, tree } = cdk8sSynth(inventory('a', 'c'));
  expect(status).toBe(0);
  expect(stderr).not.toMatch(/No manifests|warning/);
  expect(tree('dist')).toEqual({ ...after, ...MINE });
});

test('-o writes there and leaves dist alone, even with a name like that of a temporary folder', () => {
  const { status, tree } = cdk8sSynth(inventory('a', 'c'), ['-o', 'cdk8s-output']);
  expect([status, tree('cdk8s-output'), tree('dist')]).toEqual([0, after, before]);
});

test('-o dist warns that cdk8s deletes the folder', () => {
  const { stderr, tree } = cdk8sSynth(inventory('a', 'c'), ['-o', 'dist']);
  expect(stderr).toContain('cdk8s deletes dist');
  expect(tree('dist')).toEqual(after);
});

test('--stdout prints every object and leaves dist alone', () => {
  const { status, stdout, tree } = cdk8sSynth(inventory('a', 'c'), ['--stdout']);
  expect([status, parseObjects(stdout), tree('dist')]).toEqual([0, Object.values(after).flatMap(parseObjects), before]);
});

test.each([
  ['a faulty inventory', inventory('a', 'Bad_Name'), /fleet\.yaml:\d+/],
  ['a mass removal', inventory('c'), /KFLEET_ALLOW_REMOVAL=1/],
])('%s fails, and leaves dist alone', (_, documents, message) => {
  const { status, stderr, tree } = cdk8sSynth(documents);
  expect(status).toBeGreaterThan(0);
  expect(stderr).toMatch(message);
  expect(tree('dist')).toEqual(before);
});

test('KFLEET_ALLOW_REMOVAL=1 allows a mass removal', () => {
  const { status, tree } = cdk8sSynth(inventory('c'), [], { KFLEET_ALLOW_REMOVAL: '1' });
  expect([status, tree('dist')]).toEqual([0, { ...render(inventory('c')).files, ...MINE }]);
});

test('validation plugins find the manifests in the staging folder', () => {
  const { stderr, tree } = cdk8sSynth(inventory('a', 'c'), [], { CDK8S_RECORD_CONSTRUCT_METADATA: 'true' });
  expect(tree(settings.output)).toMatchObject(after);
  expect(stderr).not.toContain('warning');
});

test('a Chart beside the fleet gets a warning, since it stays in the staging folder', () => {
  const chart = "const { App, Chart } = require('cdk8s'), app = new App(); new Chart(app, 'mine'); app.synth();";
  const { stderr, tree } = cdk8sSynth(inventory('a', 'c'), [], {}, chart);
  expect(stderr).toMatch(/warning: .*mine\.k8s\.yaml.*\n.*extension/);
  expect(tree('dist')).toEqual({ ...after, ...MINE });
});
