import { Testing } from 'cdk8s';
import { isKept } from '../../src/ocm/marks';
import { OcneCluster } from '../../src/features/ocne/cluster';
import { OCNE_KINDS } from '../../src/features/ocne/kinds';
import { OCNE_VERSIONS } from '../../src/features/ocne/versions';
import { render } from '../support/workspace';
import { inventory, MACHINE_CONFIG, ocne, VARIANTS, workers } from './ocne-documents';

const KINDS = ['Cluster', ...OCNE_KINDS.map(({ kind }) => kind)];
const objectsOf = (spec, metadata = {}) =>
  render(inventory(ocne(spec, metadata)))
    .objects('provision/lab')
    .filter(({ kind }) => KINDS.includes(kind));
const find = (spec, kind) => objectsOf(spec).find((object) => object.kind === kind);

function synth(spec) {
  const chart = Testing.chart();
  new OcneCluster(chart, 'Lab', { clusterName: 'lab', namespace: 'clusters', ...ocne(spec).spec });
  return Testing.synth(chart);
}

test('knows the versions that the provider ships', () => {
  expect(
    Object.entries(OCNE_VERSIONS).map(([version, row]) => [version, row.etcd, row.coreDNS, row.pause, row.helm]),
  ).toEqual([
    ['v1.25.7', '3.5.6', 'v1.9.3', '3.8', '3.11.1-1'],
    ['v1.25.11', '3.5.6', 'v1.9.3', '3.8', '3.11.1-1'],
    ['v1.26.6', '3.5.6', 'v1.9.3', '3.9', '3.12.0-1'],
  ]);
});

test.each(['1.25.7', '1.25.11', '1.26.6'])('writes %s with its v', (version) => {
  const spec = { version, machineDeployments: [workers()] };
  expect(find(spec, 'OCNEControlPlane').spec.version).toBe(`v${version}`);
  expect(find(spec, 'MachineDeployment').spec.template.spec.version).toBe(`v${version}`);
});

test.each(Object.entries(VARIANTS))('%s uses every value, and the construct gives the same objects', (name, spec) => {
  const warnings = render(inventory(ocne(spec))).warnings.map(({ message }) => message);
  const ofEtcd = expect.stringContaining('local etcd');
  expect(warnings).toEqual(name === 'external-etcd' ? [ofEtcd] : []);
  expect(new Set(synth(spec))).toEqual(new Set(objectsOf(spec)));
});

test('keeps every object, and lists every kind', () => {
  const objects = synth(VARIANTS.full);
  expect(new Set(objects.map(({ kind }) => kind))).toEqual(new Set(KINDS));
  expect(objects.filter(({ metadata }) => !isKept(metadata))).toEqual([]);
});

test('every reference but those to infrastructure names a written object', () => {
  const objects = objectsOf(VARIANTS.full);
  const references = objects.flatMap(
    ({ spec }) => spec.controlPlaneRef ?? spec.template?.spec.bootstrap?.configRef ?? [],
  );
  const written = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    name,
    namespace,
  }));
  expect(references.map(({ kind }) => kind)).toEqual([
    'OCNEControlPlane',
    'OCNEConfigTemplate',
    'OCNEConfigTemplate',
    'OCNEConfig',
  ]);
  expect(written).toEqual(expect.arrayContaining(references));
});

test('passes the config on, with durations as Go prints them', () => {
  const { controlPlaneConfig, machineTemplate } = find(VARIANTS.full, 'OCNEControlPlane').spec;
  expect(controlPlaneConfig).toMatchObject(MACHINE_CONFIG);
  expect(find(VARIANTS.full, 'OCNEConfig').spec).toMatchObject(MACHINE_CONFIG);
  expect(controlPlaneConfig.clusterConfiguration.apiServer.timeoutForControlPlane).toBe('20m0s');
  expect(controlPlaneConfig.joinConfiguration.discovery).toMatchObject({
    timeout: '5m0s',
    bootstrapToken: { token: '' },
  });
  expect(machineTemplate).toMatchObject({ nodeDeletionTimeout: '1m30s', metadata: { labels: { constructor: 'ops' } } });
});

test('gives the first machine a cluster configuration, and no Oracle Cloud arguments elsewhere', () => {
  expect(find(VARIANTS.elsewhere, 'OCNEControlPlane').spec.controlPlaneConfig).toEqual({ clusterConfiguration: {} });
  expect(find(VARIANTS.ignition, 'OCNEConfigTemplate').spec.template.spec).not.toHaveProperty('joinConfiguration');
});

test("gives kubelets on Oracle Cloud their arguments, under the user's own", () => {
  const step = (kubeletExtraArgs) => ({ nodeRegistration: { kubeletExtraArgs } });
  const spec = { controlPlane: { config: { joinConfiguration: step({ 'provider-id': 'mine' }) } } };
  expect(find(spec, 'OCNEControlPlane').spec.controlPlaneConfig).toEqual({
    clusterConfiguration: {},
    initConfiguration: step({ 'cloud-provider': 'external', 'provider-id': 'oci://{{ ds["id"] }}' }),
    joinConfiguration: step({ 'cloud-provider': 'external', 'provider-id': 'mine' }),
  });
});

test("a template's name follows its content, and nothing else", () => {
  const nameOf = (more) => find({ machineDeployments: [workers(more)] }, 'OCNEConfigTemplate').metadata.name;
  const name = nameOf({ config: { verbosity: 1, preOCNECommands: ['a', 'b'] } });
  expect(name).toMatch(/^lab-small-[0-9a-f]{10}$/);
  expect(nameOf({ replicas: 9, config: { preOCNECommands: ['a', 'b'], verbosity: 1 } })).toBe(name);
  expect(nameOf({ config: { verbosity: 1, preOCNECommands: ['b', 'a'] } })).not.toBe(name);
});

test('leaves replicas to an autoscaler when none are given', () => {
  expect(find({ machineDeployments: [workers()] }, 'MachineDeployment').spec).not.toHaveProperty('replicas');
});

test("stays out of the ManagedCluster's namespace by default", () => {
  expect(objectsOf({}, { namespace: undefined }).map(({ metadata }) => metadata.namespace)).toEqual([
    'lab-provision',
    'lab-provision',
  ]);
});

test('the construct refuses a name that cannot be a label', () => {
  expect(() => synth({ machineDeployments: [workers({ name: 'Small' })] })).toThrow('"lab-Small", but must be');
});

test('a label named constructor reaches the Cluster', () => {
  expect(find({ clusterLabels: { constructor: 'x' } }, 'Cluster').metadata.labels).toMatchObject({ constructor: 'x' });
});

test("warns of the document's own labels, which reach no object", () => {
  expect(render(inventory(ocne({}, { labels: { team: 'a' } }))).warnings).toMatchObject([
    { message: expect.stringContaining('metadata.labels has no effect') },
  ]);
});
