import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cluster, fleet, hostedOn } from '../support/inventory';
import { CREDENTIALS, mixedFleet, PROVIDERS } from '../support/mixed-fleet';
import { recipe } from '../support/recipes';
import { render, scratch } from '../support/workspace';
import { extend, hook, renderIn, twoClusters } from './support';

const ADDED = 'clusters/a/80-extension.yaml';
const names = (objects) => objects.map(({ metadata }) => metadata.name);
const changedPaths = (files, before) => Object.keys(files).filter((path) => files[path] !== before[path]);
const LABEL_ALL = hook(
  'for (const each of chart.node.root.node.findAll())',
  "  if (each instanceof ApiObject) each.metadata.addLabel('team', 'edge');",
);

describe.each(Object.keys(PROVIDERS))('under %s', (provider) => {
  const documents = mixedFleet(provider);

  test('an extension that only looks changes no byte', () => {
    const source = hook('for (const each of chart.node.root.node.findAll()) each.metadata?.name;');
    expect(extend(source, documents).files).toEqual(render(documents).files);
  });

  test('a label on every object gives the same bytes as the patch for it', () => {
    const [head, ...others] = documents;
    const patches = [{ patch: { metadata: { labels: { team: 'edge' } } } }];
    const patched = render([{ ...head, spec: { ...head.spec, patches } }, ...others]);
    expect(extend(LABEL_ALL, documents).files).toEqual(patched.files);
  });
});

test('stored ciphertext is not in the chart, and stays as it is', () => {
  const documents = [fleet({ secrets: { provider: 'sops' } }), cluster('edge')];
  const record = readFileSync(join(__dirname, '../secrets/record-v1.yaml'));
  const stored = { '.kfleet/edge/open-cluster-management-agent.bootstrap-hub-kubeconfig.yaml': record };
  const { files } = renderIn(scratch({ 'fleet.yaml': documents, ...stored }));
  const path = 'clusters/edge/30-bootstrap-secret.yaml';
  expect(files[path]).toContain('ENC[');
  expect(extend(hook(), documents, stored).files).toEqual(files);
  expect(extend(LABEL_ALL, documents, stored).files[path]).toBe(files[path]);
});

test('the AppProject permits the kinds that are added', () => {
  const documents = twoClusters({ gitops: { tool: 'argocd', repo: 'https://git.example.com/fleet.git' } });
  const wiring = ({ files }) =>
    Object.keys(files)
      .flatMap((path) => (path.startsWith('gitops/') ? files[path] : []))
      .join();
  expect(extend(hook(), documents).files).toEqual(render(documents).files);
  expect(wiring(render(documents))).not.toContain('NetworkPolicy');
  const source = hook("new kplus.NetworkPolicy(chart, 'deny', { metadata: { namespace: 'x' } });");
  expect(wiring(extend(source, documents))).toContain('kind: NetworkPolicy');
});

test('a credential never reaches the extension', () => {
  const { files } = extend(
    hook(
      "new kplus.ConfigMap(chart, 'copy', { metadata: { namespace: 'x' }, data: { all: JSON.stringify(chart.toJson()) } });",
    ),
    mixedFleet('plain'),
  );
  const copies = Object.entries(files).flatMap(([path, text]) => (path.endsWith('80-extension.yaml') ? text : []));
  expect(copies.join()).toContain('(hidden)');
  expect(copies.join()).not.toMatch(/canary[- ](bootstrap|registry|other|hosted|p@)|canary%20/);
  expect(files['clusters/basic/30-bootstrap-secret.yaml']).toContain(CREDENTIALS.token);
});

test('a JsonPatch changes one file of one cluster, and patches see its result', () => {
  const source = hook(
    "if (labels.ring) agent.operator.deployment.addJsonPatch(JsonPatch.replace('/spec/replicas', 3));",
    "if (labels.ring) new kplus.ConfigMap(chart, 'x', { metadata: { namespace: 'x' } });",
  );
  const patches = [
    { target: { kind: 'Deployment' }, patch: [{ op: 'copy', from: '/spec/replicas', path: '/spec/minReadySeconds' }] },
    { target: { kind: 'ConfigMap' }, patch: { data: { patched: 'yes' } } },
  ];
  const { files, objects, problems } = extend(source, twoClusters({ patches }));
  expect(problems).toEqual([]);
  expect(changedPaths(files, render(twoClusters({ patches })).files)).toEqual(['clusters/a/40-operator.yaml', ADDED]);
  expect(objects('clusters/a/40-operator.yaml').at(-1).spec).toMatchObject({ replicas: 3, minReadySeconds: 3 });
  expect(objects(ADDED)[0].data).toEqual({ patched: 'yes' });
});

test('generated names differ between clusters, and stay when others come and go', () => {
  const source = hook(
    "new kplus.Deployment(chart, 'web', { metadata: { namespace: 'x' }, containers: [{ image: 'web', portNumber: 80 }] }).exposeViaService();",
    "new kplus.ClusterRole(hubChart, 'reader');",
  );
  const { files, objects } = extend(source);
  const generated = ['clusters/a', 'clusters/b', 'hub/a'].flatMap((at) => names(objects(`${at}/80-extension.yaml`)));
  // A change to these would replace users' objects.
  expect(generated).toEqual([
    'a-web-service-c88eabef',
    'a-web-c840bfe3',
    'b-web-service-c8bf75f2',
    'b-web-c830284c',
    'a-hub-reader-c842766f',
  ]);
  const others = extend(source, [fleet(), cluster('0'), cluster('b')]).files;
  for (const path of ['clusters/b/80-extension.yaml', 'hub/b/80-extension.yaml'])
    expect(others[path]).toBe(files[path]);
});

test('added objects follow their dependencies, wherever in the chart they are', () => {
  const { objects, problems } = extend(
    hook(
      "const nested = new Chart(chart, 'nested', { namespace: 'apps' });",
      "const [first, second] = ['first', 'second'].map((name) => new kplus.ConfigMap(nested, name, { metadata: { name } }));",
      "const inOurs = new kplus.Namespace(agent, 'apps', { metadata: { name: 'apps' } });",
      'first.node.addDependency(second, agent.namespace);',
      'nested.addDependency(inOurs);',
    ),
  );
  expect(problems).toEqual([]);
  expect(objects(ADDED).map(({ metadata }) => [metadata.name, metadata.namespace])).toEqual([
    ['apps', undefined],
    ['second', 'apps'],
    ['first', 'apps'],
  ]);
});

test('a pending cluster gets only what goes to the hub, and a hosted one knows its host', () => {
  const pending = cluster('new', { annotations: { 'kfleet/pending': 'true' } });
  const annotations = { ...hostedOn('a'), 'kfleet/external-managed-kubeconfig': 'guest/admin' };
  const { files, objects } = extend(
    hook(
      'const data = { facts: JSON.stringify([rest.isPending, rest.host, Boolean(agent.operator)]) };',
      "for (const each of [chart, hubChart]) new kplus.ConfigMap(each, 'x', { metadata: { namespace: agent.namespace.name }, data });",
    ),
    [...twoClusters(), pending, cluster('guest', { annotations })],
  );
  expect(Object.keys(files).filter((path) => path.startsWith('clusters/new/'))).toEqual([]);
  expect(objects('hub/new/80-extension.yaml')[0].data.facts).toBe('[true,null,true]');
  expect(objects('clusters/guest/80-extension.yaml')[0].data.facts).toBe('[false,"a",false]');
});

function fromDocs(title) {
  const { spec, files } = recipe(title);
  const folder = scratch({ 'charts/inventory/fleet.yaml': twoClusters(spec), ...files });
  return renderIn(`${folder}/charts/inventory`);
}

test('the example in the docs', () => {
  const { objects, problems } = fromDocs('`extension`');
  expect(problems).toEqual([]);
  expect(objects('clusters/a/50-klusterlet.yaml')[0].spec.workConfiguration).toMatchObject({ kubeAPIQPS: 100 });
  expect(objects('hub/a/80-extension.yaml')).toMatchObject([
    { kind: 'ManagedClusterAddOn', metadata: { namespace: 'a' } },
  ]);
  expect(objects('fleet/80-extension.yaml')[0].data).toEqual({ names: 'a,b' });
});

test('the recipe for a ConfigMap computed for each cluster', () => {
  const { objects } = fromDocs('A ConfigMap computed for each cluster');
  expect(['a', 'b'].map((name) => objects(`clusters/${name}/80-extension.yaml`)[0].data)).toEqual([
    { cluster: 'a', ingressDomain: 'a.apps.example.com', logLevel: 'debug' },
    { cluster: 'b', ingressDomain: 'b.apps.example.com', logLevel: 'info' },
  ]);
});
