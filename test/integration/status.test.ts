import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cluster } from '../support/inventory';
import { scratch } from '../support/workspace';
import { startLive } from './support/live';

let live, documents;

const run = (...args) => live.run(documents, args);
const report = async (...args) => JSON.parse((await run('status', '--format', 'json', ...args)).stdout);
const create = (plane, items, ...args) =>
  plane.kubectl(['create', '-f', '-', ...args], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });

function reportAsAgent(available) {
  const condition = (type, status) => ({
    type,
    status,
    reason: 'Test',
    message: '',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  });
  const status = {
    conditions: [condition('ManagedClusterJoined', 'True'), condition('ManagedClusterConditionAvailable', available)],
    version: { kubernetes: 'v1.30.2+k3s1' },
  };
  live.hub.kubectl([
    'patch',
    'managedcluster/edge',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  ]);
}

/** The version of every object that a command could write. */
const versions = (plane, kinds) =>
  plane
    .get(['-A', `namespaces,secrets,serviceaccounts,clusterroles,clusterrolebindings,${kinds}`])
    .items.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name} ${metadata.resourceVersion}`);

beforeAll(async () => {
  live = await startLive();
  documents = [live.fleet({ klusterlet: { version: 'v1.3.1' } }), cluster('edge', { labels: { ring: 'canary' } })];
});
afterAll(() => live?.stop());

// Each test goes on from the state that the one before has left.
describe('status', () => {
  test('before apply, all is missing, and it writes nothing', async () => {
    const both = () => [versions(live.hub, 'managedclusters'), versions(live.cluster, 'crds')];
    const before = both();
    const { status, stdout } = await run('status');
    expect(stdout).toMatch(/^edge +no +no +no +- \(wants v1\.3\.1\)/m);
    expect(stdout).toMatch(/ManagedCluster.*\/edge on the hub is missing/);
    expect(stdout).toMatch(/Klusterlet.*\/klusterlet on the cluster is missing/);
    expect(status).toBe(1);
    expect(both()).toEqual(before);
  });

  test('tells applied from joined, and joined from available', async () => {
    expect(await run('apply')).toMatchObject({ status: 0 });
    const server = JSON.parse(live.cluster.kubectl(['get', '--raw=/version'])).gitVersion.match(/[\d.]+/)[0];
    const row = async () => {
      const { status, stdout } = await run('status');
      return [status, stdout.split('\n').slice(1).join(' ').trim().replace(/ +/g, ' ')];
    };
    expect(await row()).toEqual([1, `edge yes no no v1.3.1 ${server} 0 0`]);
    reportAsAgent('Unknown');
    expect(await row()).toEqual([1, `edge yes yes no v1.3.1 ${server} 0 0`]);
    reportAsAgent('True');
    expect(await row()).toEqual([0, `edge yes yes yes v1.3.1 ${server} 0 0`]);
  });

  test('shows an agent that is behind the inventory', async () => {
    const { status, stdout } = await live.run(
      [live.fleet({ klusterlet: { version: 'v1.3.2' } }), documents[1]],
      ['status'],
    );
    expect(stdout).toContain('v1.3.1 (wants v1.3.2)');
    expect(status).toBe(1);
  });

  test('finds drift on both sides, and leaves it there', async () => {
    live.hub.kubectl(['label', '--overwrite', 'managedcluster/edge', 'ring=stable']);
    live.cluster.kubectl(['scale', '-n', 'open-cluster-management-agent', 'deployment/klusterlet', '--replicas=0']);
    live.cluster.kubectl(['delete', '-n', 'open-cluster-management-agent', 'secret/bootstrap-hub-kubeconfig']);
    const both = () => [versions(live.hub, 'managedclusters'), versions(live.cluster, 'klusterlets')];
    const before = both();
    const { status, stdout } = await run('status');
    expect(stdout).toMatch(/ManagedCluster.*\/edge on the hub differs \(.*ring/);
    expect(stdout).toMatch(/Deployment.*klusterlet on the cluster differs \(spec\.replicas\)/);
    expect(stdout).toMatch(/bootstrap-hub-kubeconfig on the cluster is missing/);
    expect(status).toBe(1);
    expect(both()).toEqual(before);
    expect(await run('apply', '--force-conflicts')).toMatchObject({ status: 0 });
    expect(await run('status')).toMatchObject({ status: 0 });
  });

  test('lists pending requests with who filed them', async () => {
    const key = join(scratch(), 'key');
    const pem = execFileSync(
      'openssl',
      ['req', '-new', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-subj', '/CN=a'],
      { stdio: 'pipe' },
    );
    const request = (name) => ({
      apiVersion: 'certificates.k8s.io/v1',
      kind: 'CertificateSigningRequest',
      metadata: { name, labels: { 'open-cluster-management.io/cluster-name': 'edge' } },
      spec: {
        request: pem.toString('base64'),
        signerName: 'kubernetes.io/kube-apiserver-client',
        usages: ['client auth'],
      },
    });
    const account = 'system:serviceaccount:edge:edge-bootstrap-sa';
    create(live.hub, [request('own'), request('denied')], `--as=${account}`);
    create(live.hub, [request('other')]);
    live.hub.kubectl(['certificate', 'deny', 'denied']);
    const { stdout } = await run('status');
    expect(stdout.match(/^edge: request .*/gm)).toEqual([
      'edge: request other is pending, filed by admin',
      `edge: request own is pending, filed by ${account}`,
    ]);
  });

  test('names the clusters that the inventory lacks, within the selection', async () => {
    create(live.hub, [cluster('stray', { spec: { hubAcceptsClient: false } })]);
    expect(await run('status')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('not in the inventory: stray\n'),
    });
    expect((await report('-l', 'ring=canary')).unknown).toEqual([]);
    expect((await report('edge')).unknown).toEqual([]);
  });

  test('gives kubelet versions by node group, on request', async () => {
    const node = (name, group, kubeletVersion) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels: group && { 'eks.amazonaws.com/nodegroup': group } },
      status: { nodeInfo: { kubeletVersion } },
    });
    create(
      live.cluster,
      [node('a', 'web', 'v1.30.10-eks-1'), node('b', 'web', 'v1.30.2'), node('c', undefined, 'v1.29.0')],
      '--validate=false',
    );
    expect((await run('status', '--node-groups')).stdout).toContain(
      'edge: nodes in no group: 1.29.0\nedge: node group web: 1.30.2, 1.30.10\n',
    );
    expect((await report()).clusters[0].nodeGroups).toBeUndefined();
  });

  test('an unreachable cluster is named last, and does not hide the others', async () => {
    const { status, stdout, stderr } = await live.run([...documents, cluster('dead')], ['status']);
    expect(stdout).toMatch(/^edge +yes +yes +yes/m);
    expect(stdout).toMatch(/^dead +no +no +no/m);
    expect(stderr.trimEnd().split('\n').at(-1)).toMatch(/^error: dead: .*127\.0\.0\.1:1/);
    expect(status).toBe(2);
  });

  test('--hub-only needs no context, and takes the version that the agent reported', async () => {
    const moved = cluster('edge', { labels: { ring: 'canary' }, annotations: { 'kfleet/context': 'absent' } });
    const { stdout } = await live.run([documents[0], moved], ['status', '--hub-only', '--format', 'json']);
    expect(JSON.parse(stdout)).toMatchObject({ clusters: [{ joined: true, serverVersion: '1.30.2' }], failures: [] });
  });

  test.each([
    [['egde'], 'is not in the inventory'],
    [['-l', 'ring=stable'], 'No cluster matches'],
    [['-l', ''], 'is not a label selector'],
  ])('refuses the selection %j', async (args, message) => {
    expect(await run('status', ...args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

describe('secrets refresh', () => {
  const secrets = (plane) => plane.get(['secrets', '-A']).items;

  test('counts with --plan, and needs to be told which clusters', async () => {
    const before = secrets(live.cluster);
    expect((await run('secrets', 'refresh', 'edge', '--plan')).stdout).toBe(
      `edge: ${before.length} Secrets would be stored again\n`,
    );
    expect(await run('secrets', 'refresh')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Name the clusters'),
    });
    expect(secrets(live.cluster)).toEqual(before);
  });

  test("writes each of the cluster's Secrets again with the same data, though another cluster is down", async () => {
    create(live.cluster, [
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'fixed', namespace: 'default' },
        immutable: true,
        stringData: { a: 'b' },
      },
    ]);
    const [before, onHub] = [secrets(live.cluster), secrets(live.hub)];
    const { status, stdout } = await live.run(
      [...documents, cluster('dead')],
      ['secrets', 'refresh', 'edge', 'dead', '--format', 'json'],
    );
    expect(JSON.parse(stdout)).toMatchObject({
      clusters: [{ name: 'edge', secrets: before.length }],
      failures: [{ cluster: 'dead' }],
    });
    expect(status).toBe(2);
    const after = secrets(live.cluster);
    expect(after.map(({ data }) => data)).toEqual(before.map(({ data }) => data));
    expect(
      after.filter(({ metadata }, at) => metadata.resourceVersion === before[at].metadata.resourceVersion),
    ).toEqual([]);
    expect(secrets(live.hub)).toEqual(onHub);
  });
});
