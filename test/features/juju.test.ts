import { App, Chart } from 'cdk8s';
import { parse } from 'yaml';
import { ExternalSecrets, JujuController, PlainSecrets } from '../../src';
import { errorsOf } from '../support/agent';
import { cluster, fleet, hostedOn, token } from '../support/inventory';
import { render } from '../support/workspace';

const IMAGE = 'example.com/juju:3.6';
const controller = (spec = {}, name = 'apps') => ({
  apiVersion: 'kfleet/v1',
  kind: 'JujuController',
  metadata: { name },
  spec: { cluster: 'edge', image: IMAGE, ...spec },
});
const rendered = (spec = {}, settings = {}, more = []) =>
  render([fleet(settings), cluster('edge'), cluster('other'), controller(spec), ...more]);
const ownObjects = ({ objects }) =>
  objects('clusters/edge').filter((each) => JSON.stringify(each).includes('juju-init-'));
const jobOf = (spec) => rendered(spec).find('clusters/edge', 'Job');
const gitops = (tool) => ({
  gitops: { tool, repo: 'https://git.example.com/fleet.git', serviceAccountName: 'applier' },
});

test('the configuration has the defaults, and values reach the Job as files and arguments', () => {
  const text = '$(id) `id` "; exit\n$HOME';
  const { find } = rendered({
    agentVersion: '3.6.4',
    bootstrap: { timeout: 60, serviceType: 'loadbalancer', externalIPs: ['203.0.113.7'] },
    modelDefaults: { 'update-status-hook-interval': '10m', note: text },
    bootstrapConstraints: 'mem=4G',
    storagePools: [{ name: 'fast', type: 'kubernetes', attributes: { 'storage-class': 'on' } }],
  });
  const { data } = find('clusters/edge', 'ConfigMap');
  const read = (name) => parse(data[name], { version: '1.1' });
  expect(read('config.yaml')).toEqual({
    'bootstrap-timeout': 60,
    'bootstrap-retry-delay': 5,
    'bootstrap-addresses-delay': 10,
    'controller-service-type': 'loadbalancer',
    'controller-external-ips': ['203.0.113.7'],
  });
  expect(read('model-default.yaml').note).toBe(text);
  expect(read('storage-pool.yaml')).toEqual({ name: 'fast', type: 'kubernetes', 'storage-class': 'on' });
  expect(find('clusters/edge', 'Job').spec.template.spec.containers[0].args).toEqual([
    '--config=/etc/juju-bootstrap/config.yaml',
    '--model-default=/etc/juju-bootstrap/model-default.yaml',
    '--storage-pool=/etc/juju-bootstrap/storage-pool.yaml',
    '--agent-version=3.6.4',
    '--bootstrap-constraints=mem=4G',
  ]);
  expect(data['bootstrap.sh']).toBe(rendered().find('clusters/edge', 'ConfigMap').data['bootstrap.sh']);
});

test('each setting gives the Job another name, and the order of keys does not', () => {
  const specs = [
    {},
    { image: `${IMAGE}.1` },
    { constraints: 'mem=2G' },
    { modelConfig: { a: 1, b: 2 } },
    { storageClass: 'ssd' },
  ];
  const names = specs.map((spec) => jobOf(spec).metadata.name);
  expect(new Set(names).size).toBe(specs.length);
  expect(jobOf({ modelConfig: { b: 2, a: 1 } }).metadata.name).toBe(names[3]);
});

test("only the Job can be pruned, nothing is in the controller's namespace, and the Klusterlet waits for nothing", () => {
  const result = rendered();
  const objects = ownObjects(result);
  expect(objects.map(({ kind }) => kind)).toEqual([
    'Namespace',
    'ServiceAccount',
    'ClusterRoleBinding',
    'ConfigMap',
    'ExternalSecret',
    'Job',
  ]);
  const wave = ({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-wave'];
  for (const object of objects) {
    expect(wave(object)).toBe(wave(result.find('clusters/edge', 'Klusterlet')));
    expect('kustomize.toolkit.fluxcd.io/prune' in object.metadata.annotations).toBe(object.kind !== 'Job');
    expect([object.metadata.name, object.metadata.namespace]).not.toContain('controller-apps');
  }
  expect(result.objects('clusters/edge').at(-1).kind).toBe('Klusterlet');
});

test('Flux watches only the Klusterlet of a cluster with a controller', () => {
  const { find } = rendered({}, gitops('flux'));
  const { spec } = find('gitops', 'Kustomization', 'klusterlet-edge');
  expect(spec.wait).toBeUndefined();
  expect(spec.healthChecks).toMatchObject([
    { kind: 'Klusterlet', name: find('clusters/edge', 'Klusterlet').metadata.name },
  ]);
  expect(find('gitops', 'Kustomization', 'klusterlet-other').spec.wait).toBe(true);
});

test('only the account that applies a controller may bind cluster-admin', () => {
  const { files } = rendered({}, { gitops: { ...gitops('flux').gitops, mode: 'pull' } });
  const binders = Object.keys(files).filter(
    (path) => path.startsWith('gitops/') && files[path].includes('cluster-admin'),
  );
  expect(binders).toEqual(['gitops/pull/edge/10-applier.yaml']);
});

test("Argo CD's project allows the Job", () => {
  const { spec } = rendered({}, gitops('argocd')).find('gitops', 'AppProject');
  expect(spec.namespaceResourceWhitelist).toContainEqual({ group: 'batch', kind: 'Job' });
});

test.each(['none', 'plain'])('under %s, no Secret is written for it', (provider) => {
  const result = rendered({}, { secrets: { provider } }, provider === 'plain' ? [token('edge'), token('other')] : []);
  expect(ownObjects(result).map(({ kind }) => kind)).toEqual([
    'Namespace',
    'ServiceAccount',
    'ClusterRoleBinding',
    'ConfigMap',
    'Job',
  ]);
});

test('two controllers on one cluster share no object, and get a warning', () => {
  expect(rendered({}, {}, [controller({}, 'more')]).warnings).toMatchObject([
    { message: expect.stringContaining('also has the controller apps') },
  ]);
  const ids = ownObjects(rendered({}, {}, [controller({}, 'apps-job')])).map(({ kind, metadata }) =>
    [kind, metadata.namespace, metadata.name].join(),
  );
  expect(new Set(ids).size).toBe(12);
});

test('a misspelt or hosted cluster is refused at its line', () => {
  expect(errorsOf([fleet(), cluster('edge'), controller({ cluster: 'egde' })])).toEqual([
    expect.stringMatching(/fleet\.yaml:\d+.*egde[^]*edge/),
  ]);
  const hosted = [fleet(), cluster('host'), cluster('edge', { annotations: hostedOn('host') }), controller()];
  expect(errorsOf(hosted)).toEqual([expect.stringContaining('applied to its host host')]);
});

test('an admin secret typed in place of a map is not shown', () => {
  const errors = errorsOf([fleet(), cluster('edge'), controller({ controllerConfig: 'admin-secret=canary' })]);
  expect(errors).toEqual([expect.not.stringContaining('canary')]);
});

test.each([{ adminSecret: 'canary' }, { 'secret-key': 'canary' }, { 'apt-mirror': 'https://canary@example.com/u' }])(
  '%j is refused as a credential',
  (modelConfig) => {
    const errors = errorsOf([fleet(), cluster('edge'), controller({ modelConfig })]);
    expect(errors).toEqual([expect.stringContaining('holds a credential')]);
    expect(errors.join()).not.toContain('canary');
  },
);

describe('the construct', () => {
  const build = (props) => {
    const chart = new Chart(new App(), 'chart');
    new JujuController(chart, 'juju', { clusterName: 'edge', name: 'apps', image: IMAGE, ...props });
    return chart.toJson();
  };

  test('gives the objects that synth writes', () => {
    const secrets = new ExternalSecrets({ store: { name: 'vault' }, keyPrefix: 'kfleet/test' });
    expect(build({ secrets })).toEqual(ownObjects(rendered()));
  });

  test('never writes its secrets in plain text', () => {
    expect(JSON.stringify(build({ secrets: new PlainSecrets(() => 'canary') }))).not.toContain('canary');
  });

  test('applies the same rules', () => {
    expect(() => build({ bootstrap: { timeout: 0 } })).toThrow('bootstrap.timeout');
  });
});
