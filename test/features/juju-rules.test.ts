import { isMap, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { showPath } from '../../src/inventory/wording';
import { jujuSettingsSchema } from '../../src/features/juju/schema';
import { cluster, fleet, inventoryText } from '../support/inventory';
import { refusal, render } from '../support/workspace';

const image = 'registry.example.com/tools/juju:3.6';

const inventory = (spec, name = 'apps') =>
  inventoryText([
    fleet(),
    cluster('edge'),
    { apiVersion: 'kfleet/v1', kind: 'JujuController', metadata: { name }, spec: { cluster: 'edge', image, ...spec } },
  ]);

/** The line of a field's key or of a list's item. A field that is absent has the line of its parent. */
function lineOf(text, path) {
  const lineCounter = new LineCounter();
  const parent: unknown = parseAllDocuments(text, { lineCounter }).at(-1).getIn(path.slice(0, -1));
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : parent['items'][path.at(-1)];
  return node ? lineCounter.linePos(node.range[0]).line : lineOf(text, path.slice(0, -1));
}

/** Expects one problem, on the line of the field at this dotted path in `spec`. */
function refusedAt(spec, dotted) {
  const text = inventory(spec);
  const path = ['spec', ...dotted.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key))];
  const error = refusal(text);
  expect(error.problems.map(({ message }) => message)).toEqual([expect.stringContaining(showPath(path))]);
  expect(error.message).toMatch(new RegExp(`\\.yaml:${lineOf(text, path)}\\b`));
  return error.message;
}

const service = (serviceType, more = {}) => ({ bootstrap: { serviceType, ...more } });
const pool = (more = {}) => ({ name: 'fast', type: 'kubernetes', ...more });
const IPS = ['192.0.2.1', '2001:db8::1'];
const externalName = 'juju.example.com';

test.each([
  ['bootstrap.timeout', 'at least 1', { bootstrap: { timeout: 0 } }],
  ['bootstrap.retryDelay', 'at least 1', { bootstrap: { retryDelay: -5 } }],
  ['bootstrap.addressesDelay', 'a whole number', { bootstrap: { addressesDelay: 1.5 } }],
  ['bootstrap.serviceType', 'cluster or loadbalancer or external', service('NodePort', { externalIPs: IPS })],
  ['bootstrap.serviceType', 'externalIPs needs it', { bootstrap: { externalIPs: IPS } }],
  ['bootstrap.externalIPs', 'external or loadbalancer', service('cluster', { externalIPs: IPS })],
  ['bootstrap.externalIPs', 'takes one', service('loadbalancer', { externalIPs: IPS })],
  ['bootstrap.externalIPs.0', 'an IP address', service('loadbalancer', { externalIPs: ['192.0.2.256'] })],
  ['bootstrap.externalName', 'cannot be used', service('loadbalancer', { externalName })],
  ['bootstrap.externalName', 'external needs it', service('external')],
  ['bootstrap.externalName', 'lower-case letters', service('external', { externalName: 'https://juju' })],
  ['image', 'an image reference', { image: '' }],
  ['image', 'an image reference', { image: 'juju 3.6' }],
  ['agentVersion', 'a version of Juju', { agentVersion: 'v3.6.4' }],
  ['agentVersion', 'a version of Juju', { agentVersion: '3.6' }],
  ['storageClass', 'a letter or digit at each end', { storageClass: '--help' }],
  ['constraints', 'key=value pairs', { constraints: '--debug' }],
  ['constraints', 'mem must be a number', { constraints: 'mem=4Gi' }],
  ['constraints', 'mem must be a number', { constraints: 'mem=4G,arch=amd64' }],
  ['constraints', 'arch must be amd64', { constraints: 'arch=x86_64' }],
  ['constraints', 'mem twice', { constraints: 'mem=1G mem=2G' }],
  ['constraints', 'rootdisk, which is not a constraint', { constraints: 'rootdisk=1G' }],
  ['bootstrapConstraints', 'cores, which Juju does not support', { bootstrapConstraints: 'mem=4G cores=2' }],
  ['storagePools.1', 'one too many', { storagePools: [pool(), pool({ name: 'slow' })] }],
  ['storagePools.0.name', 'a letter first', { storagePools: [pool({ name: '1st' })] }],
  ['storagePools.0.attributes.type', "the pool's own type", { storagePools: [pool({ attributes: { type: 'a' } })] }],
  ['modelConfig.a', 'in controllerConfig too', { controllerConfig: { a: 1 }, modelConfig: { a: 1 } }],
  ['modelConfig.api-port', 'Move it to spec.controllerConfig', { modelConfig: { 'api-port': 443 } }],
  ['modelDefaults.features', 'Move it to spec.controllerConfig', { modelDefaults: { features: ['a'] } }],
  ['modelDefaults.a', 'a list of texts', { modelDefaults: { a: { b: 1 } } }],
])('spec.%s: %s', (path, says, spec) => {
  expect(refusedAt(spec, path)).toContain(says);
});

test.each([
  ['api-port', 65536, 'a port'],
  ['api-port', 37017, 'so is state-port'],
  ['controller-api-port', 17070, 'so is api-port'],
  ['auditing-enabled', 'maybe', 'true or false'],
  ['audit-log-max-backups', -1, 'not negative'],
  ['audit-log-max-size', '0M', 'while auditing is on'],
  ['audit-log-exclude-methods', ['FullStatus'], 'Facade.Method'],
  ['agent-ratelimit-rate', '1m1ms', 'at most 1m'],
  ['max-debug-log-duration', '0s', 'above 0'],
  ['api-port-open-delay', '2 seconds', 'a Go duration'],
  ['model-logs-size', '0M', 'at least 1M'],
  ['max-txn-log-size', '10K', 'a size'],
  ['max-agent-state-size', 15 * 2 ** 20, 'share 16777216 bytes'],
  ['mongo-memory-profile', 'high', 'low or default'],
  ['identity-url', 'http://id.example.com', 'must use https'],
  ['identity-public-key', 'abc', '32 bytes'],
  ['juju-ha-space', 'My Space', 'the name of a space'],
  ['caas-image-repo', '/home/me/repo.json', 'a registry and path'],
])('controllerConfig.%s cannot be %j', (key, value, says) => {
  expect(refusedAt({ controllerConfig: { [key]: value } }, `controllerConfig.${key}`)).toContain(says);
});

const HIDDEN = 'hunter2';

describe.each(['controllerConfig', 'modelConfig', 'modelDefaults'])('%s', (field) => {
  test.each([
    ...['admin-secret', 'ca-cert', 'ca-private-key', 'ca-cert-path', 'ca-private-key-path'].map((key) => [
      key,
      HIDDEN,
      'kfleet juju prepare',
    ]),
    ['bootstrap-timeout', '1', 'spec.bootstrap.timeout'],
    ['bootstrap-retry-delay', '1', 'spec.bootstrap.retryDelay'],
    ['bootstrap-addresses-delay', '1', 'spec.bootstrap.addressesDelay'],
    ['controller-service-type', 'cluster', 'spec.bootstrap.serviceType'],
    ['controller-external-name', 'a', 'spec.bootstrap.externalName'],
    ['controller-external-ips', '192.0.2.1', 'spec.bootstrap.externalIPs'],
    ...['controller-uuid', 'controller-name', 'uuid', 'name', 'type', 'agent-version'].map((key) => [
      key,
      'a',
      'set by Juju itself',
    ]),
    ['caas-image-repo', `{"repository": "example.com/a", "password": "${HIDDEN}"}`, 'would reach Git'],
    ['caas-image-repo', `repository: example.com/a\nauth: ${HIDDEN}`, 'would reach Git'],
    ['juju-https-proxy', `http://me:${HIDDEN}@proxy.example.com:3128`, 'would reach Git'],
    ['http-proxy', `me:${HIDDEN}@proxy.example.com:3128`, 'would reach Git'],
    ['object-store-s3-static-secret', HIDDEN, 'would reach Git'],
  ])('refuses %s, and does not show its value', (key, value, says) => {
    const message = refusedAt({ [field]: { [key]: value } }, `${field}.${key}`);
    expect(message).toContain(says);
    expect(message).not.toContain(HIDDEN);
  });
});

test.each([
  ...['buildAgent', 'bootstrapImage', 'series', 'bootstrapSeries', 'bootstrapBase'].map((field) => [
    field,
    'not supported by a controller on Kubernetes',
  ]),
  ['placement', 'only for a controller on machines'],
  ['adminSecret', 'kfleet juju prepare'],
])('spec.%s is refused by name', (field, says) => {
  const message = refusedAt({ [field]: HIDDEN }, field);
  expect(message).toContain(says);
  expect(message).not.toContain(HIDDEN);
});

test('an unknown field is not answered with the refused ones', () => {
  const message = refusedAt({ colour: 'red' }, 'colour');
  expect(message).toContain('storagePools');
  expect(message).not.toContain('buildAgent');
});

test('the name leaves room for the prefix of its namespace', () => {
  expect(refusal(inventory({}, 'a'.repeat(53))).message).toContain('at most 52');
  expect(() => render(inventory({}, 'a'.repeat(52)))).not.toThrow();
});

const FULL = {
  image,
  agentVersion: '4.0-beta1',
  bootstrap: { timeout: 1, retryDelay: 1, addressesDelay: 1, serviceType: 'external', externalName, externalIPs: IPS },
  controllerConfig: {
    'agent-ratelimit-rate': '250ms',
    'audit-log-exclude-methods': ['ReadOnlyMethods', 'Client.FullStatus'],
    'audit-log-max-size': '0M',
    'auditing-enabled': false,
    'caas-image-repo': 'registry.auth:5000/juju',
    'controller-api-port': 0,
    'identity-public-key': `${'A'.repeat(43)}=`,
    'identity-url': 'http://id.example.com',
    'key-of-a-later-release': 1,
    'model-logs-size': '1.5GiB',
  },
  modelConfig: { 'juju-http-proxy': 'http://proxy.example.com:3128', 'logging-config': '<root>=DEBUG' },
  modelDefaults: { 'logging-config': '<root>=INFO', 'secret-backend': 'auto' },
  constraints: 'mem= arch=arm64 tags=node.disk=ssd,^pod.a=b\\ c',
  bootstrapConstraints: 'mem=1.5G root-disk=40G cpu-power=200',
  storageClass: 'fast.ssd',
  storagePools: [pool({ attributes: { 'parameters.type': 'gp3' } })],
};

test('a controller with every field is accepted', () => {
  expect(() => render(inventory(FULL))).not.toThrow();
});

test('the settings of the construct follow the same rules', () => {
  expect(jujuSettingsSchema.parse({ name: 'apps', ...FULL })).toEqual({ name: 'apps', ...FULL });
  const wrong = { name: 'Apps', image, buildAgent: true, controllerConfig: { a: 1 }, modelConfig: { a: 2 } };
  const paths = jujuSettingsSchema.safeParse(wrong).error.issues.map(({ path }) => path.join('.'));
  expect(paths).toEqual(['name', 'buildAgent', 'modelConfig.a']);
});

test.each([
  [undefined, { 'caas-operator-image-path': 'example.com/jujud' }, ['refuse to bootstrap']],
  ['2.9.50', { 'caas-operator-image-path': 'example.com/jujud' }, []],
  ['4.0.1', { features: ['a'] }, ['as text']],
  ['4.0.1', { features: 'a,b', 'audit-log-exclude-methods': 'ReadOnlyMethods,Client.FullStatus' }, []],
  ['3.6.8', { features: 'a,b' }, ['is a list']],
  [undefined, { features: 'a,b', 'audit-log-exclude-methods': ['ReadOnlyMethods'] }, []],
])('with the release %s, %j warns of %j', (agentVersion, controllerConfig, expected) => {
  const { warnings } = render(inventory({ controllerConfig, ...(agentVersion && { agentVersion }) }));
  expect(warnings.map(({ message }) => message)).toEqual(expected.map((words) => expect.stringContaining(words)));
});
