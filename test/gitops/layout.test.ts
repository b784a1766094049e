import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { applicationName, shardOf, SHARDS } from '../../src/gitops/layout';
import { WORK_TYPE } from '../../src/ocm/works';
import { cluster, fleet, hostedOn } from '../support/inventory';
import { mixedFleet, PROVIDERS } from '../support/mixed-fleet';
import { kfleet, readTree, render, scratch, writeFiles } from '../support/workspace';
import {
  byFolder,
  differences,
  isApplication,
  LOCAL,
  REPO,
  ROOT,
  sourceFolder,
  TOOLS,
  wired,
  wiredFleet,
} from './support';

const SETUPS = TOOLS.flatMap((tool) => ['push', 'pull'].map((mode) => [tool, mode]));

function mixed(gitops, provider = undefined) {
  const [settings, ...rest] = mixedFleet(provider);
  settings.spec.gitops = { repo: REPO, serviceAccountName: 'applier', ...gitops };
  return byFolder(render([settings, ...rest]).files);
}

describe('names', () => {
  test('one of 63 characters is kept, and a longer one is cut for good', () => {
    expect(applicationName('hub', 'a'.repeat(59))).toBe(`hub-${'a'.repeat(59)}`);
    expect(applicationName('hub', 'a'.repeat(60))).toBe(`hub-${'a'.repeat(48)}-02538ce6a6`);
  });

  test('a cut after a dash leaves only one', () => {
    expect(applicationName('hub', `${'a'.repeat(47)}-${'b'.repeat(15)}`)).toMatch(/^hub-a+-[0-9a-f]{10}$/);
  });

  test.each(TOOLS)('%s: long names stay short and apart', (tool) => {
    const settings = { ...wiredFleet(tool), metadata: { name: 'f'.repeat(63) } };
    const { objects } = render([settings, ...['1', '2'].map((end) => cluster('c'.repeat(62) + end))]);
    const names = objects('gitops')
      .filter(isApplication)
      .map(({ metadata }) => metadata.name);
    expect(new Set(names).size).toBe(1 + SHARDS.length + 4);
    expect(names.filter((name) => name.length > 63)).toEqual([]);
  });
});

test.each(TOOLS)('%s: with 10,000 clusters, no shard has 2,000 objects or comes near 10 MB', (tool) => {
  const counts = Object.fromEntries(SHARDS.map((shard) => [shard, 0]));
  for (let index = 0; index < 10_000; index++) counts[shardOf(`store-${index}`)]++;
  const most = Math.max(...Object.values(counts));
  const name = 'c'.repeat(63);
  const text = wired(tool, {}, [cluster(name)]).files[`gitops/shards/${shardOf(name)}/cluster-${name}.yaml`];
  expect(Object.keys(counts)).toHaveLength(SHARDS.length);
  expect(most * text.match(/^kind:/gm).length).toBeLessThan(2000);
  expect(most * text.length).toBeLessThan(5_000_000);
});

describe.each(SETUPS)('%s in %s mode', (tool, mode) => {
  const folders = mixed({ tool, mode });
  const entries = Object.keys(folders).filter((folder) => folder === ROOT[tool] || folder.startsWith('gitops/pull/'));
  const objectsIn = (pattern) =>
    Object.entries(folders).flatMap(([folder, objects]) => (pattern.test(folder) ? objects : []));

  // Argo CD reads the top level of a folder, and Flux all that is below it.
  const readBy = (application) => {
    const top = sourceFolder(application);
    return [top, ...Object.keys(folders).filter((folder) => tool === 'flux' && folder.startsWith(`${top}/`))];
  };

  test('every folder is reached from a root by exactly one application', () => {
    const queue = new Set(entries);
    const reached = [];
    for (const folder of queue) {
      const next = folders[folder].filter(isApplication).flatMap(readBy);
      reached.push(...next);
      next.forEach((each) => queue.add(each));
    }
    expect(reached.sort()).toEqual(Object.keys(folders).sort());
  });

  test('deleting an application deletes nothing that it applied', () => {
    for (const { metadata, spec } of objectsIn(/^gitops/).filter(isApplication)) {
      expect(metadata.finalizers).toBeUndefined();
      expect(spec.deletionPolicy).toBe(tool === 'flux' ? 'Orphan' : undefined);
    }
  });

  test('only applications, ConfigMaps, the published token and the Secret that binds tokens can be pruned', () => {
    const prunable = objectsIn(/./).filter(
      ({ metadata: { annotations } }) =>
        annotations['kustomize.toolkit.fluxcd.io/prune'] !== 'disabled' ||
        !annotations['argocd.argoproj.io/sync-options'].startsWith('Prune=false,Delete=false'),
    );
    expect(
      [...new Set(prunable.filter((each) => !isApplication(each)).map(({ kind, type }) => type ?? kind))].sort(),
    ).toEqual(['ConfigMap', 'Opaque', 'PushSecret', 'kubernetes.io/service-account-token']);
  });

  test('all that has a health check is in the last wave, and nothing else', () => {
    const checked = ['Klusterlet', 'ManagedCluster', 'Deployment', 'ExternalSecret', 'PushSecret'];
    const wave = ({ metadata }) => Number(metadata.annotations['argocd.argoproj.io/sync-wave'] ?? 0);
    for (const [folder, objects] of Object.entries(folders).filter(([each]) => !each.startsWith('gitops'))) {
      expect(objects.at(-1).kind).toBe(folder.startsWith('hub/') ? 'ManagedCluster' : 'Klusterlet');
      expect(objects.map(wave)).toEqual(objects.map(({ kind }) => Number(checked.includes(kind))));
    }
  });

  test("no object has a tool's tracking label, or is open to substitution", () => {
    for (const { metadata } of objectsIn(/./)) {
      expect(Object.keys(metadata.labels ?? {}).join()).not.toMatch(/app.kubernetes.io\/instance|argoproj|fluxcd/);
      expect(metadata.annotations['kustomize.toolkit.fluxcd.io/substitute']).toBe('disabled');
    }
  });

  test('adding a cluster changes no existing file', () => {
    const output = (clusters) => wired(tool, { mode, serviceAccountName: 'applier' }, clusters).files;
    const before = output([cluster('edge')]);
    const after = output([
      cluster('edge'),
      cluster('a'),
      cluster('hub', LOCAL),
      cluster('guest', { annotations: hostedOn('edge') }),
    ]);
    expect(after).toMatchObject(before);
    expect(differences(before, after)).toContain('hub/a/10-account.yaml');
  });

  test('removing a cluster, and then gitops, leaves nothing of them behind', async () => {
    const folder = scratch();
    const dist = join(folder, 'dist');
    async function synth(documents) {
      writeFiles(folder, { 'fleet.yaml': documents });
      expect(await kfleet(['synth', '-f', join(folder, 'fleet.yaml'), '-o', dist])).toMatchObject({ status: 0 });
      expect(readTree(dist)).toEqual(render(documents).files);
    }
    await synth([wiredFleet(tool, { mode }), cluster('a'), cluster('b')]);
    await synth([wiredFleet(tool, { mode }), cluster('a')]);
    expect(existsSync(join(dist, 'gitops/pull/b'))).toBe(false);
    // The shard must stay, or it could not prune the applications of its last cluster.
    expect(existsSync(join(dist, 'gitops/shards', shardOf('b')))).toBe(true);
    await synth([fleet(), cluster('a')]);
    expect(existsSync(join(dist, 'gitops'))).toBe(false);
  });
});

test.each(Object.keys(PROVIDERS))(
  "under %s, Argo CD's project allows the kinds that are written, and no others",
  (provider) => {
    const all = Object.values(mixed({ tool: 'argocd' }, provider)).flat();
    const { spec } = all.find(({ kind }) => kind === 'AppProject');
    const allowed = (list) => list.map(({ group, kind }) => `${group}/${kind}`).sort();
    const written = (objects) =>
      [...new Set(objects.map(({ apiVersion, kind }) => `${apiVersion.replace(/\/?[^/]+$/, '')}/${kind}`))].sort();
    // Works are always allowed, so that the last of them is pruned.
    const namespaced = [...all.filter(({ metadata }) => metadata.namespace), WORK_TYPE];
    expect(allowed(spec.namespaceResourceWhitelist)).toEqual(written(namespaced));
    expect(allowed(spec.clusterResourceWhitelist)).toEqual(written(all.filter(({ metadata }) => !metadata.namespace)));
  },
);

describe.each(TOOLS)('%s', (tool) => {
  test("the wiring depends on a cluster's name alone", () => {
    const annotations = { note: '${HOME} {{ .name }}' };
    const [before, after] = [{}, { labels: { ring: 'canary' }, annotations }].map((rest) =>
      wired(tool, {}, [cluster('edge', rest)]),
    );
    expect(differences(before.files, after.files)).toEqual(['hub/edge/50-managed-cluster.yaml']);
    expect(after.one('ManagedCluster').metadata.annotations).toMatchObject(annotations);
  });

  test('there is no placeholder for a Secret that the provider does not deliver', () => {
    const { all } = wired(tool, { serviceAccountName: 'applier' }, [cluster('edge')], {
      secrets: { provider: 'none' },
    });
    expect(all.filter(({ kind }) => kind === 'Secret').map(({ metadata }) => metadata.name)).toEqual([
      'open-cluster-management-image-pull-credentials',
    ]);
  });

  test('label sync is off, and gets a warning when on', () => {
    const [off, on] = [undefined, true].map((enableSyncLabels) =>
      wired(tool, {}, [cluster('edge')], { klusterlet: { enableSyncLabels } }),
    );
    expect(JSON.stringify(off.one('Deployment'))).not.toContain('--enable-sync-labels');
    expect(on.warnings).toEqual([expect.stringMatching(/label/i)]);
  });
});

test.each([
  ['acm', true],
  ['ocm', false],
])('on an %s hub, auto-import is switched off: %s', (kind, isOff) => {
  const { annotations } = wired('argocd', {}, [cluster('edge')], { hub: { kind } }).one('ManagedCluster').metadata;
  expect('import.open-cluster-management.io/disable-auto-import' in annotations).toBe(isOff);
});
