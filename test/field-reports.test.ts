import { basename } from 'node:path';
import { CA, cluster, config, fleet, USES_CONFIG } from './support/inventory';
import { mixedFleet } from './support/mixed-fleet';
import { parseObjects, render } from './support/workspace';

// Faults that people have met in the output of other tools.

const { files, objects, find } = render(mixedFleet());
const all = Object.values(files).flatMap(parseObjects);
const kinds = (list) => list.map(({ kind }) => kind);

test('both halves are written offline, in files whose alphabetical order is apply order', () => {
  expect(kinds(objects('clusters/basic')).join(' ')).toBe(
    'Namespace CustomResourceDefinition ExternalSecret Secret PriorityClass ServiceAccount ' +
      'ClusterRole ClusterRoleBinding ClusterRole ClusterRole Deployment Klusterlet',
  );
  expect(kinds(objects('hub/basic')).join(' ')).toBe(
    'Namespace ServiceAccount ClusterRole ClusterRoleBinding Secret PushSecret ManagedCluster',
  );
});

test("paths depend on the cluster's name alone", () => {
  const paths = (output) => Object.keys(output).filter((path) => path.includes('/basic/'));
  const renamed = { ...fleet({ hub: { id: 'another' } }), metadata: { name: 'renamed' } };
  expect(paths(render([renamed, cluster('a'), cluster('basic')]).files)).toEqual(paths(files));
});

test('no name is hashed', () => {
  expect(all.map(({ metadata }) => metadata.name).filter((name) => /[0-9a-f]{8}$/.test(name))).toEqual([]);
});

test('an upgrade leaves the bootstrap Secret as it is', () => {
  const [before, after] = ['v1.0.0', 'v2.0.0'].map(
    (version) => render([fleet({ klusterlet: { version } }), cluster('a')]).files,
  );
  expect(Object.keys(after).filter((path) => after[path] !== before[path])).toEqual([
    'clusters/a/40-operator.yaml',
    'clusters/a/50-klusterlet.yaml',
  ]);
});

test('one ring can trust the old and the next CA at once', () => {
  const overrides = [{ selector: { matchLabels: { ring: 'canary' } }, hub: { ca: CA.hub + CA.next } }];
  const output = render([fleet({ overrides }), cluster('a', { labels: { ring: 'canary' } }), cluster('b')]);
  const kubeconfig = (name) => output.find(`clusters/${name}`, 'ExternalSecret').spec.target.template.data.kubeconfig;
  expect(kubeconfig('a')).toContain(`: ${btoa(CA.hub + CA.next)}\n`);
  expect(kubeconfig('b')).toContain(`: ${btoa(CA.hub)}\n`);
});

test("a hosted cluster's kubeconfig is delivered before its Klusterlet, and outlives it", () => {
  expect(objects('clusters/hosted').slice(-2)).toMatchObject([
    { spec: { target: { name: 'external-managed-kubeconfig', creationPolicy: 'Orphan' } } },
    { kind: 'Klusterlet' },
  ]);
});

test('fields that a controller owns are left out', () => {
  expect(all.filter((object) => 'status' in object || 'finalizers' in object.metadata)).toEqual([]);
  expect(Object.keys(find('hub/basic', 'Secret'))).toEqual(['apiVersion', 'kind', 'metadata', 'type']);
  expect(Object.keys(find('hub/basic', 'ServiceAccount'))).toEqual(['apiVersion', 'kind', 'metadata']);
});

test('defaults inside lists are written out', () => {
  expect(find('clusters/basic', 'ExternalSecret').spec.data[0].remoteRef).toMatchObject({
    conversionStrategy: 'Default',
    decodingStrategy: 'None',
    metadataPolicy: 'None',
  });
  expect(find('hub/basic', 'PushSecret').spec).toMatchObject({
    data: [{ conversionStrategy: 'None' }],
    secretStoreRefs: [{ kind: 'ClusterSecretStore' }],
  });
});

test('Flux substitutes variables in no object', () => {
  const substituted = ({ metadata }) => metadata.annotations['kustomize.toolkit.fluxcd.io/substitute'] !== 'disabled';
  expect(all.filter(substituted)).toEqual([]);
});

test('labels are not synced by default, and none is one that a GitOps tool tracks', () => {
  expect(Object.values(files).join('')).not.toMatch(/enable-sync-labels|app\.kubernetes\.io\/instance|tracking-id/);
});

test('the pull Secret has the one name that agents look for, in every namespace that pulls', () => {
  const name = 'open-cluster-management-image-pull-credentials';
  expect(find('clusters/proxied', 'ExternalSecret', name).spec.target.name).toBe(name);
  expect(find('clusters/proxied', 'ServiceAccount').imagePullSecrets).toEqual([{ name }]);
  const copies = objects('clusters/canary').filter(({ metadata }) => metadata.name === name);
  expect(copies.map(({ metadata }) => metadata.namespace)).toEqual([
    'open-cluster-management',
    'open-cluster-management-agent',
  ]);
});

test('the longest valid names overflow neither an account nor a file name', () => {
  const name = 'a'.repeat(63);
  const kubeConfigSecrets = ['x', 'y'].map((end) => ({ name: 'h'.repeat(199) + end }));
  const bootstrapKubeConfigs = { type: 'LocalSecrets', localSecretsConfig: { kubeConfigSecrets } };
  const output = render([
    fleet(),
    config('many', { multipleHubsConfig: { bootstrapKubeConfigs } }),
    cluster(name, { annotations: { [USES_CONFIG]: 'many' } }),
  ]);
  expect(output.find(`hub/${name}`, 'ServiceAccount').metadata.name).toHaveLength(63);
  expect(kinds(output.objects(`clusters/${name}`)).filter((kind) => kind === 'ExternalSecret')).toHaveLength(2);
  expect(Object.keys(output.files).filter((path) => basename(path).length > 255)).toEqual([]);
});
