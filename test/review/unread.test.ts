import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cluster, fleet } from '../support/inventory';
import { kfleet, scratch, writeFiles } from '../support/workspace';
import { commitAll, git } from './git';
import { manifest, object, output } from './support';

const INVENTORY = [fleet(), cluster('edge')];
const BINDING = manifest(
  object('ClusterRoleBinding', 'mine', {
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'User', name: 'stranger' }],
  }),
);

function repository() {
  const root = scratch({ 'fleet.yaml': INVENTORY, 'extra/binding.yaml': BINDING });
  const dist = join(root, 'dist');
  writeFiles(dist, output(INVENTORY));
  commitAll(root);
  const json = async (...args) => JSON.parse((await kfleet([...args, '-o', dist, '--format', 'json'])).stdout);
  return {
    root,
    folder: join(dist, 'clusters/edge'),
    diff: () => json('diff', '--base', 'HEAD'),
    check: () => json('synth', '--check', '-f', join(root, 'fleet.yaml')),
  };
}

const risksOf = ({ risks }) => risks.map(({ kind }) => kind);
const changesOf = ({ changes }) => changes.map(({ change }) => change);

test.each([
  ['.binding.yaml', BINDING, 'wider-rbac'],
  ['.hidden/deeper/binding.yml', BINDING, 'wider-rbac'],
  ['kustomization.yaml', manifest(object('Kustomization', 'mine', { resources: ['../../../extra'] })), 'unread'],
  ['more/Kustomization', 'resources: [../../../../extra]', 'unread'],
  ['binding.jsonnet', "import '../../../extra/binding.json'", 'unread'],
  ['Chart.yaml', 'name: mine', 'unread'],
  ['.argocd-source.yaml', 'directory: { exclude: "*" }', 'unread'],
  ['.sourceignore', '*.yaml', 'unread'],
  ['items.json', JSON.stringify(object('ConfigMap', 'mine', { items: [object('Secret', 'inside')] })), 'unread'],
  ['merged.yaml', 'kind: ConfigMap\nmetadata: { name: mine }\n<<: { kind: Secret }\n', 'unread'],
])('%s is seen on disk, at a revision and by synth', async (name, text, risk) => {
  const { root, folder, diff, check } = repository();
  writeFiles(folder, { [name]: text });
  expect(risksOf(await diff())).toEqual([risk]);
  expect(await check()).toMatchObject({ byHand: [`clusters/edge/${name}`], warnings: [{ severity: 'warning' }] });
  commitAll(root);
  expect(changesOf(await diff())).toEqual([]);
  rmSync(join(folder, name));
  expect(changesOf(await diff())).toEqual([expect.stringContaining('is removed')]);
});

test('a kustomization that stays the same gets a note', async () => {
  const { root, folder, diff } = repository();
  writeFiles(folder, { 'kustomization.yaml': 'resources: [../../../extra]' });
  commitAll(root);
  expect((await diff()).notes).toEqual(['Not compared: what a tool builds from clusters/edge/kustomization.yaml']);
});

test('a comment that makes Argo CD skip a file is a risk', async () => {
  const { folder, diff } = repository();
  const text = output(INVENTORY)['clusters/edge/50-klusterlet.yaml'];
  writeFiles(folder, { '50-klusterlet.yaml': `${text}# +argocd:skip-file-rendering\n` });
  expect(risksOf(await diff())).toContain('unread');
});

function addSubmodule(path, root) {
  mkdirSync(path);
  git(root, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},dist/clusters/edge/more`);
}

test.each([
  ['symbolic link', 'binding.yaml', (path) => symlinkSync('../../../extra/binding.yaml', path)],
  ['symbolic link', 'more', (path) => symlinkSync('../../../extra', path)],
  ['symbolic link', 'broken.yaml', (path) => symlinkSync('nowhere', path)],
  ['submodule', 'more', addSubmodule],
  ['submodule', 'checked-out', (path) => (writeFiles(path, { 'README.md': 'mine' }), commitAll(path))],
])('the %s %s is a risk for as long as it is there', async (link, name, make) => {
  const { root, folder, diff, check } = repository();
  const reported = (state) => [
    { change: `${link} clusters/edge/${name} ${state}`, risks: ['unread'], clusters: ['edge'] },
  ];
  make(join(folder, name), root);
  expect((await diff()).changes).toMatchObject(reported('is added'));
  expect((await check()).byHand).toEqual([`clusters/edge/${name}`]);
  commitAll(root);
  expect((await diff()).changes).toMatchObject(reported('is still there'));
  rmSync(join(folder, name), { recursive: true });
  expect((await diff()).changes).toMatchObject(reported('is removed'));
});

test("notes, backups, an empty folder and a killed run's scratch are no change", async () => {
  const { folder, diff } = repository();
  writeFiles(folder, { 'docs/README.md': 'mine', 'x.yaml.orig': BINDING, '../../.kfleet-run-7/fleet/x.yaml': BINDING });
  mkdirSync(join(folder, 'empty'));
  expect(await diff()).toMatchObject({ changes: [], notes: [] });
});
