import { gzipSync } from 'node:zlib';
import { LineCounter, parseAllDocuments } from 'yaml';
import { showPath } from '../../src/inventory/wording';
import { inventoryText } from '../support/inventory';
import { refusal, render } from '../support/workspace';
import { EXTERNAL_ETCD, infrastructure, inventory, ocne, workers } from './ocne-documents';

/** Expects one problem, on the line of the field at this dotted path in `spec`. */
function refusedAt(spec, dotted) {
  const text = inventoryText(inventory(JSON.parse(JSON.stringify(ocne(spec)))));
  const path = ['spec', ...dotted.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key))];
  const lineCounter = new LineCounter();
  const parent = parseAllDocuments(text, { lineCounter }).at(-1).getIn(path.slice(0, -1));
  const node = parent.items.find(({ key }) => key?.value === path.at(-1))?.key ?? parent.items[path.at(-1)];
  const error = refusal(text);
  expect(error.problems.map(({ message }) => message)).toEqual([expect.stringContaining(showPath(path))]);
  expect(error.problems[0].places[0].line).toBe(lineCounter.linePos(node.range[0]).line);
  return error.message;
}

const plane = (config, more = {}) => ({ controlPlane: { config }, ...more });
const ignition = (config) =>
  plane({ format: 'ignition', ...config }, { providerGates: ['KubeadmBootstrapFormatIgnition'] });
const deployment = (more) => ({ machineDeployments: [workers(more)] });
const pool = (more) => ({ providerGates: ['MachinePool'], machinePools: [workers(more)] });
const kubeadm = (clusterConfiguration) => plane({ clusterConfiguration });
const surge = (maxSurge) => ({ controlPlane: { rolloutStrategy: { rollingUpdate: { maxSurge } } } });
const socket = { nodeRegistration: { criSocket: '/run/containerd.sock' } };
const from = { secret: { name: 'a', key: 'b' } };
const disk = { device: '/dev/sdb', filesystem: 'xfs', label: 'a' };
const ORACLE = 'container-registry.oracle.com/olcne';
const CONFIG = 'controlPlane.config';
const KUBEADM = `${CONFIG}.clusterConfiguration`;

test.each([
  ['controlPlane.replicas', 'at least 1', { controlPlane: { replicas: 0 } }],
  ['controlPlane.replicas', 'must be odd', { controlPlane: { replicas: 2 } }],
  [`${KUBEADM}.etcd.local`, 'so is external', kubeadm({ etcd: { local: {}, external: EXTERNAL_ETCD } })],
  ['version', 'a version of Kubernetes', { version: 'v1.26' }],
  ['version', 'v1.25.7, v1.25.11, v1.26.6', { version: 'v1.26.7' }],
  ['version', 'more than one minor', { previousVersion: 'v1.24.8' }],
  ['machineDeployments.0.version', 'does not support', deployment({ version: 'v1.25.8' })],
  ['machinePools.0.version', 'ahead of the control plane', { version: 'v1.25.7', ...pool({ version: 'v1.26.6' }) }],
  [
    'controlPlane.infrastructureRef.namespace',
    'must be metadata.namespace',
    { controlPlane: { infrastructureRef: { ...infrastructure('OCIMachineTemplate'), namespace: 'other' } } },
  ],
  ['controlPlane.rolloutStrategy.type', 'RollingUpdate', { controlPlane: { rolloutStrategy: { type: 'OnDelete' } } }],
  ['controlPlane.rolloutStrategy.rollingUpdate.maxSurge', '0 or 1', surge(2)],
  ['controlPlane.rolloutStrategy.rollingUpdate.maxSurge', 'at least 3 replicas', surge(0)],
  [
    'controlPlane.rolloutBefore.certificatesExpiryDays',
    'at least 7',
    { controlPlane: { rolloutBefore: { certificatesExpiryDays: 6 } } },
  ],
  [`${CONFIG}.initConfiguration.nodeRegistration.criSocket`, 'crio.sock', plane({ initConfiguration: socket })],
  [`${CONFIG}.joinConfiguration.nodeRegistration.criSocket`, 'crio.sock', plane({ joinConfiguration: socket })],
  [`${CONFIG}.files.1.path`, 'repeats', plane({ files: [{ path: '/a' }, { path: '/a' }] })],
  [
    `${CONFIG}.files.0.content`,
    'so is contentFrom',
    plane({ files: [{ path: '/a', content: 'a', contentFrom: from }] }),
  ],
  [
    `${CONFIG}.files.0.contentFrom.secret.key`,
    'a key',
    plane({ files: [{ path: '/a', contentFrom: { secret: { name: 'a', key: '' } } }] }),
  ],
  [
    `${CONFIG}.users.0.passwdFrom.secret.name`,
    'lower-case',
    plane({ users: [{ name: 'a', passwdFrom: { secret: { name: '', key: 'b' } } }] }),
  ],
  [`${CONFIG}.format`, 'KubeadmBootstrapFormatIgnition', plane({ format: 'ignition' })],
  [`${CONFIG}.ignition`, 'needs the format ignition', plane({ ignition: {} })],
  [`${CONFIG}.useExperimentalRetryJoin`, 'does not support', ignition({ useExperimentalRetryJoin: true })],
  [`${CONFIG}.users.0.inactive`, 'does not support', ignition({ users: [{ name: 'a', inactive: true }] })],
  [`${CONFIG}.files.0.encoding`, 'does not support', ignition({ files: [{ path: '/a', encoding: 'gzip' }] })],
  [
    `${CONFIG}.diskSetup.partitions.0.tableType`,
    'does not support',
    ignition({ diskSetup: { partitions: [{ device: '/dev/sdb', layout: true, tableType: 'mbr' }] } }),
  ],
  [
    `${CONFIG}.diskSetup.filesystems.0.replaceFS`,
    'does not support',
    ignition({ diskSetup: { filesystems: [{ ...disk, replaceFS: 'ntfs' }] } }),
  ],
  [
    `${CONFIG}.diskSetup.filesystems.0.partition`,
    'does not support',
    ignition({ diskSetup: { filesystems: [{ ...disk, partition: 'auto' }] } }),
  ],
  [`${KUBEADM}.dns.imageTag`, 'a version of CoreDNS', kubeadm({ dns: { imageTag: 'latest' } })],
  [`${KUBEADM}.dns.imageTag`, 'the tag v1.9.3', kubeadm({ dns: { imageRepository: ORACLE, imageTag: 'v1.8.6' } })],
  [`${KUBEADM}.etcd.local.imageRepository`, 'the tag 3.5.6', kubeadm({ etcd: { local: { imageRepository: ORACLE } } })],
  ['machinePools', 'feature gate MachinePool', { machinePools: [workers()] }],
  ['machinePools.0.name', 'other machines', { ...deployment({}), ...pool({}) }],
  ['machineDeployments.0.name', 'other machines', deployment({ name: 'control-plane' })],
  ['machineDeployments.0.name', 'over 63', deployment({ name: 'a'.repeat(60) })],
  [
    'machineDeployments.0.config.joinConfiguration.controlPlane',
    'are workers',
    deployment({ config: { joinConfiguration: { controlPlane: {} } } }),
  ],
  [
    'machinePools.0.config.joinConfiguration.discovery.bootstrapToken',
    'Git would overwrite',
    pool({ config: { joinConfiguration: { discovery: { bootstrapToken: {} } } } }),
  ],
  ['clusterNetwork.pods.cidrBlocks.0', 'prefix length', { clusterNetwork: { pods: { cidrBlocks: ['10.0.0.1/8'] } } }],
  [
    'clusterNetwork.services.cidrBlocks.0',
    'overlaps',
    { clusterNetwork: { pods: { cidrBlocks: ['10.0.0.0/8'] }, services: { cidrBlocks: ['10.96.0.0/16'] } } },
  ],
  [`${CONFIG}.preOcneCommands`, 'preOCNECommands', plane({ preOcneCommands: [] })],
])('refuses %s: %s', (path, says, spec) => {
  expect(refusedAt(spec, path)).toContain(says);
});

describe('credentials', () => {
  const TOKEN = 'abc123.hunter2hunter2xy';
  const KEY = '-----BEGIN EC PRIVATE KEY-----\nhunter2\n';
  const proxy = (httpsProxy) => ({ imageConfiguration: { proxy: { httpsProxy } } });
  const file = (content, encoding = undefined) => ({ files: [{ path: '/a', content, encoding }] });
  const discovery = (given) => ({ joinConfiguration: { discovery: given } });

  test.each([
    ['users.0.passwd', 'passwdFrom', { users: [{ name: 'a', passwd: 'hunter2' }] }],
    ['users.0.passwd', 'passwdFrom', { users: [{ name: 'a', passwd: 'hunter2', passwdFrom: from }] }],
    ['imageConfiguration.proxy.httpsProxy', 'contentFrom', proxy('http://ops:hunter2@proxy.example.com')],
    ['imageConfiguration.proxy.httpsProxy', 'contentFrom', proxy('http://ops:$hunter2@proxy.example.com')],
    ['imageConfiguration.proxy.httpsProxy', 'no password', proxy('ops:hunter2/@proxy')],
    [
      'initConfiguration.bootstrapTokens',
      'contentFrom',
      { initConfiguration: { bootstrapTokens: [{ token: TOKEN }] } },
    ],
    ['joinConfiguration.discovery.tlsBootstrapToken', 'contentFrom', discovery({ tlsBootstrapToken: TOKEN })],
    [
      'joinConfiguration.discovery.bootstrapToken.token',
      'contentFrom',
      discovery({ bootstrapToken: { token: TOKEN } }),
    ],
    ['files.0.content', 'a private key', file(KEY)],
    ['files.0.content', 'a private key', file(btoa(KEY), 'base64')],
    ['files.0.content', 'a private key', file(gzipSync(KEY).toString('base64'), 'gzip+base64')],
    ['preOCNECommands.0', 'a bootstrap token', { preOCNECommands: [`kubeadm join --token ${TOKEN}`] }],
    ['postOCNECommands.0', 'a URL with a password', { postOCNECommands: ['curl https://ops:hunter2@example.com'] }],
  ])('refuses %s without showing it: %s', (path, says, config) => {
    const message = refusedAt(deployment({ config }), `machineDeployments.0.config.${path}`);
    expect(message).toContain(says);
    expect(message).not.toContain('hunter2');
  });
});

test("refuses a name that does not fit in the control plane's labels", () => {
  expect(refusal(inventory(ocne({}, { name: 'a'.repeat(50) }))).message).toContain('at most 49 characters');
  expect(render(inventory(ocne({}, { name: 'a'.repeat(49) }))).warnings).toEqual([]);
});

test('refuses groups of two clusters whose names coincide in one namespace', () => {
  const both = (namespace) =>
    inventory(ocne(deployment({ name: 'eu-small' })), ocne(deployment({}), { name: 'lab-eu', namespace }));
  expect(refusal(both('clusters')).message).toContain('lab-eu also has machines named lab-eu-small');
  expect(render(both('other')).warnings).toEqual([]);
});

test('warns of what workers ignore, and leaves it out', () => {
  const { warnings, find } = render(
    inventory(ocne(deployment({ config: { initConfiguration: { skipPhases: ['a'] } } }))),
  );
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('workers only join')]);
  expect(find('provision/lab', 'OCNEConfigTemplate').spec.template.spec).not.toHaveProperty('initConfiguration');
});

test("keeps a worker's image repository, which the provider reads", () => {
  const imageRepository = 'mirror.example.com/olcne';
  const rendered = (clusterConfiguration) => render(inventory(ocne(deployment({ config: { clusterConfiguration } }))));
  expect(rendered({ imageRepository }).warnings).toEqual([]);
  const { warnings, find } = rendered({ imageRepository, certificatesDir: '/etc/pki' });
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('certificatesDir')]);
  expect(find('provision/lab', 'OCNEConfigTemplate').spec.template.spec.clusterConfiguration).toEqual({
    imageRepository,
  });
});

test('warns that an external etcd cannot boot', () => {
  const { warnings } = render(inventory(ocne(kubeadm({ etcd: { external: EXTERNAL_ETCD } }))));
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('cannot start')]);
});
