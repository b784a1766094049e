import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KFLEET, node, userProject } from '../support/command';
import { parseObjects, PROJECT, scratch, writeFiles } from '../support/workspace';
import { hook, renderIn, twoClusters, withExtension } from './support';

const ADDED = 'clusters/a/80-extension.yaml';
const addsMap = (value) =>
  `new ApiObject(chart, 'x', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x', namespace: 'x' }, data: { value: ${value} } });`;
const body = `{ cluster({ chart }) { ${addsMap('value')} } }`;
const esm = (helper) =>
  `import { ApiObject } from 'cdk8s';\nimport { value } from '${helper}';\nexport default ${body};`;
const cjs = (helper) =>
  `const { ApiObject } = require('cdk8s'), { value } = require('${helper}');\nmodule.exports = ${body};`;
const HELPER = "export const value: string = 'found';";
const READS_BESIDE = `import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
const __dirname = dirname(fileURLToPath(import.meta.url));
export const value = readFileSync(__dirname + '/value.txt', 'utf8');`;

const HOSTILE = {
  'package.json': '{ "type": "module" }',
  'tsconfig.json': '{ "extends": "gone", "compilerOptions": { "module": "esnext", "target": "es5" } }',
};

test.each([
  ['e.ts', esm('./helper'), { 'helper.ts': HELPER, 'helper.js': 'exports.value = "stale";' }],
  ['e.ts', esm('./helper.js'), { 'helper.ts': HELPER }],
  ['e.ts', Buffer.from(`\uFEFF${esm('./lib').replaceAll('\n', '\r\n')}`, 'utf16le'), { 'lib/index.ts': HELPER }],
  ['e.mts', esm('./helper.json'), { 'helper.json': '\uFEFF{ "value": "found" }' }],
  ['e.js', esm('./helper.cjs'), { 'helper.cjs': "exports.value = 'found';" }],
  ['e.js', cjs('./helper'), { 'helper.ts': HELPER }],
  ['e.mjs', esm('./helper.mjs'), { 'helper.mjs': READS_BESIDE, 'value.txt': 'found' }],
  ['e.cjs', cjs('theirs'), { 'node_modules/theirs/index.js': "exports.value = 'found';" }],
])('%s loads, whatever the settings beside it say (%#)', (name, source, files) => {
  const folder = scratch({ 'fleet.yaml': withExtension(twoClusters(), name), [name]: source, ...HOSTILE, ...files });
  const { text, objects } = renderIn(folder);
  expect(text).toBe('');
  expect(objects(ADDED)[0].data).toEqual({ value: 'found' });
});

test('a second run in one process starts afresh', () => {
  const folder = scratch({
    'fleet.yaml': withExtension(twoClusters()),
    'extension.ts': esm('./helper'),
    'helper.ts': HELPER,
  });
  expect(renderIn(folder).objects(ADDED)[0].data.value).toBe('found');
  writeFiles(folder, { 'helper.ts': HELPER.replace('found', 'edited') });
  expect(renderIn(folder).objects(ADDED)[0].data.value).toBe('edited');
  writeFiles(folder, { 'helper.ts': "\n\n\nthrow new Error('no');" });
  expect(renderIn(folder).text).toMatch(/^helper\.ts:4: /);
});

describe('the built package', () => {
  const CDK8S = join(PROJECT, 'node_modules/cdk8s-cli/bin/cdk8s');
  const IS_SHARED = addsMap('String(agent instanceof KlusterletAgent && chart.constructor === Chart)');
  const project = (source) => ({
    'charts/inventory/fleet.yaml': withExtension(twoClusters(), '../extension.ts'),
    'charts/extension.ts': source,
  });
  const added = (cwd) => parseObjects(readFileSync(join(cwd, 'dist', ADDED), 'utf8'));

  test('kfleet shares its classes, and runs what cdk8s import wrote, in a bare folder', () => {
    const crd = readFileSync(join(PROJECT, 'dist/clusters/local-cluster/20-crd.yaml'), 'utf8');
    const imported = "new Klusterlet(chart, 'k', { metadata: { name: 'second' }, spec: { clusterName: name } });";
    const source = `import { Klusterlet } from './imports/operator.open-cluster-management.io';\n${hook(IS_SHARED, imported)}`;
    const cwd = scratch({ ...project(source), 'crd.yaml': crd });
    const flags = ['--no-check-upgrade', '--no-save', '-l', 'typescript', '-o', 'charts/imports'];
    expect(node([CDK8S, 'import', 'crd.yaml', ...flags], { cwd }).status).toBe(0);
    expect(node([KFLEET, 'synth'], { cwd })).toMatchObject({ status: 0 });
    expect(added(cwd)).toMatchObject([{ data: { value: 'true' } }, { spec: { clusterName: 'a' } }]);
  });

  test('under the ts-node of cdk8s synth, it runs, an error has its line, and nothing is written', () => {
    const cwd = userProject({
      ...project(hook('', 'null.x;')),
      'cdk8s.yaml': `output: .staging\napp: node -r ${require.resolve('ts-node/register/transpile-only')} charts/main.ts`,
      'tsconfig.json': '{ "compilerOptions": { "module": "node20", "target": "es2023", "rootDir": "." } }',
      'charts/main.ts': readFileSync(join(PROJECT, 'charts/main.ts')),
    });
    const synth = () => node([CDK8S, 'synth', '--no-check-upgrade'], { cwd });
    expect(synth().stderr).toContain('charts/extension.ts:7: error: 2 clusters (a, b)');
    expect(existsSync(join(cwd, 'dist'))).toBe(false);
    writeFiles(cwd, project(hook(IS_SHARED)));
    expect(synth()).toMatchObject({ status: 0 });
    expect(added(cwd)).toMatchObject([{ data: { value: 'true' } }]);
  });
});
