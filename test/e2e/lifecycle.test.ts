import { whoIs } from '../integration/support/credentials';
import { eventually } from '../integration/support/sandbox';
import { CA, cluster, fleet } from '../support/inventory';
import { MISSING_TAG, startCluster } from './support/cluster';
import { hubIsReady, installHub } from './support/hub';
import { userOf } from './support/user';

const IN_AGENT_NAMESPACE = ['-n', 'open-cluster-management-agent'];
const WAIT = ['--wait', '--timeout', '3m'];

let hub, edge, user;
const settings = { klusterlet: { version: 'v1.3.0' }, moreCa: '', generation: '1', mode: 'Singleton' };

/** Changes the inventory, and applies it. */
async function change(changes = {}) {
  const { klusterlet, moreCa, generation, mode } = Object.assign(settings, changes);
  user.declare([
    fleet({
      hub: { server: hub.server, ca: hub.ca + moreCa, context: 'hub' },
      secrets: { provider: 'none' },
      klusterlet,
    }),
    cluster('edge', {
      annotations: {
        'kfleet/token-generation': generation,
        'import.open-cluster-management.io/klusterlet-deploy-mode': mode,
      },
    }),
  ]);
  await user.must('apply');
}

const secret = (name, key) => atob(edge.get([`secret/${name}`, ...IN_AGENT_NAMESPACE]).data[key]);
const certificate = () => secret('hub-kubeconfig-secret', 'tls.crt');
const runningImages = () =>
  edge
    .get(['pods', ...IN_AGENT_NAMESPACE])
    .items.filter(({ status }) => status.phase === 'Running')
    .map(({ spec }) => spec.containers[0].image.split('/').at(-1))
    .sort();

/** Waits until `status` says this, and gives the run that did. */
const statusSays = (pattern, ...args) =>
  eventually(
    async () => {
      const result = await user.run('status', ...args);
      expect(result.stdout).toMatch(pattern);
      return result;
    },
    { timeout: 120_000 },
  );

beforeAll(async () => {
  [hub, edge] = await Promise.all([startCluster(), startCluster()]);
  installHub(hub);
  await hubIsReady(hub);
  user = userOf({ hub, edge });
});

// Each test goes on from the state that the one before has left.
test('a cluster joins', async () => {
  await change();
  expect(await user.run('status')).toMatchObject({ status: 1 });
  expect(await user.must('accept', ...WAIT)).toContain('edge: approved');
  expect(hub.get(['csr']).items.filter(({ status }) => status.certificate)).toHaveLength(1);
  expect(await user.must('status', ...WAIT)).toMatch(/^edge +yes +yes +yes +v1\.3\.0 /m);
});

test('an upgrade has replaced every pod when status --wait returns, and needs no approval', async () => {
  const before = certificate();
  await change({ klusterlet: { version: 'v1.3.1' } });
  await user.must('status', ...WAIT);
  expect(runningImages()).toEqual(['registration-operator:v1.3.1', 'registration-operator:v1.3.1']);
  expect(certificate()).toBe(before);
});

test('status --wait says why an upgrade fails, and the revert mends it', async () => {
  await change({ klusterlet: { version: MISSING_TAG } });
  await statusSays(/klusterlet-agent .*ImagePullBackOff/);
  const { status, stdout } = await user.run('status', '--wait', '--timeout', '1s');
  expect(stdout).toMatch(/^edge +yes +yes +yes /m);
  expect(stdout).toMatch(/^edge: Deployment \S+\/klusterlet is not rolled out: .*ImagePullBackOff/m);
  expect(status).toBe(1);
  expect(await user.must('status', '--hub-only')).toContain('Not seen with --hub-only');

  await change({ klusterlet: { version: 'v1.3.1' } });
  await user.must('status', ...WAIT);
  expect(runningImages()).toEqual(['registration-operator:v1.3.1', 'registration-operator:v1.3.1']);
});

test('a feature gate that the operator does not know makes the cluster unhealthy', async () => {
  await change({ klusterlet: { version: 'v1.3.1', networkPolicies: true } });
  expect(await statusSays(/ValidFeatureGates=False: .*NetworkPolicies/)).toMatchObject({ status: 1 });
  await change({ klusterlet: { version: 'v1.3.1' } });
  await user.must('status', ...WAIT);
});

test('a revoked token is refused, and the agent keeps its certificate', async () => {
  const bootstrap = () => secret('bootstrap-hub-kubeconfig', 'kubeconfig');
  const [revoked, before] = [bootstrap(), certificate()];
  expect(whoIs(revoked)).toBe('system:serviceaccount:edge:edge-bootstrap-sa');
  await change({ generation: '2' });
  await eventually(() => expect(whoIs(revoked)).toContain('Unauthorized'));
  expect(whoIs(bootstrap())).toBe('system:serviceaccount:edge:edge-bootstrap-sa');
  await user.must('status', ...WAIT);
  expect(certificate()).toBe(before);
});

test('after a CA change, the cluster is available but not healthy until its request is approved', async () => {
  const before = certificate();
  await change({ moreCa: CA.next });
  expect(await user.run('status')).toMatchObject({ status: 1 });
  const { status, stdout } = await statusSays(/its request \S+ waits for approval/, '--hub-only');
  expect(stdout).toMatch(/^edge +yes +yes +yes /m);
  expect(status).toBe(1);
  await user.must('accept', ...WAIT);
  await user.must('status', ...WAIT);
  expect(certificate()).not.toBe(before);
});

test('accept --wait right after a CA change waits for the request that is still to come', async () => {
  await change({ moreCa: '' });
  expect(await user.must('accept', ...WAIT)).toContain('edge: approved');
  await user.must('status', ...WAIT);
});

test('in Default mode, status --wait waits for both agents', async () => {
  await change({ mode: 'Default' });
  await user.must('status', ...WAIT);
  expect(runningImages()).toEqual(expect.arrayContaining(['registration:v1.3.1', 'work:v1.3.1']));
});

test('detach leaves nothing of the cluster on either side', async () => {
  await user.must('detach', 'edge', '--yes');
  const names = (plane, kinds) => plane.kubectl(['get', kinds, '-A', '-o', 'name']);
  expect(names(hub, 'managedclusters,namespaces,csr,clusterroles,clusterrolebindings')).not.toMatch(/\bedge\b/);
  expect(names(edge, 'namespaces,pods,crds,clusterroles,clusterrolebindings')).not.toMatch(/klusterlet|-agent$/m);
});
