import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startKfleet } from '../integration/support/background';
import { whoIs } from '../integration/support/credentials';
import { eventually } from '../integration/support/sandbox';
import { run } from '../integration/support/tools';
import { CA, cluster, config, fleet } from '../support/inventory';
import { scratch, writeFiles } from '../support/workspace';
import { MISSING_TAG, startCluster } from './support/cluster';
import { ADD_ON, PLACEMENT } from './support/hub-objects';
import { userOf } from './support/user';

const AGENT = 'open-cluster-management-agent';
const WAIT = ['--wait', '--timeout', '3m'];
const PATIENTLY = { timeout: 120_000 };

let hub, edge, user, approver;
const settings = {
  mode: 'manifestwork',
  version: 'v1.3.0',
  moreCa: '',
  generation: '1',
  isAccepted: true,
  quotas: [],
  isDeclared: true,
};

const quota = (name) => ({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  metadata: { name, namespace: 'default' },
  spec: { hard: { services: '10' } },
});

function declare(changes = {}) {
  const { mode, version, moreCa, generation, isAccepted, quotas, isDeclared } = Object.assign(settings, changes);
  writeFiles(user.folder, { 'quotas.yaml': quotas.map(quota) });
  const site = cluster('edge', {
    labels: { 'cluster.open-cluster-management.io/clusterset': 'stores' },
    annotations: { 'kfleet/token-generation': generation },
    spec: { hubAcceptsClient: isAccepted },
  });
  user.declare([
    fleet({
      hub: {
        server: hub.server,
        ca: hub.ca + moreCa,
        context: 'hub',
        install: { version: 'v1.3.1', replicaCount: 1 },
        approver: { image: 'registry.example.com/kfleet:1.0.0' },
      },
      secrets: { provider: 'hub' },
      gitops: { tool: 'argocd', repo: 'https://git.example.com/fleet.git', mode },
      klusterlet: { version },
      manifests: quotas.length > 0 ? { cluster: ['quotas.yaml'] } : undefined,
    }),
    // Feedback comes once a minute otherwise.
    config('global', { workStatusSyncInterval: '2s' }),
    ...PLACEMENT,
    ...ADD_ON,
    ...(isDeclared ? [site] : []),
  ]);
}

const dist = (...path) => join(user.folder, 'dist', ...path);
const worksOnHub = () => hub.get(['manifestworks', '-n', 'edge']).items.map(({ metadata }) => metadata.name);

/** What a GitOps tool does with `dist`: it applies the folders, and prunes the works that have left them. */
function sync() {
  const apply = [
    'apply',
    '--server-side',
    '--force-conflicts',
    '--field-manager=argocd-controller',
    '-o',
    'name',
    '-f',
  ];
  const applyIn = (plane, ...path) => (existsSync(dist(...path)) ? plane.kubectl([...apply, dist(...path)]) : '');
  applyIn(hub, 'fleet');
  const applied = applyIn(hub, 'hub', 'edge');
  applyIn(edge, 'clusters', 'edge');
  for (const name of ['kfleet-agent', 'kfleet-manifests'].filter((work) => !applied.includes(`/${work}\n`)))
    hub.kubectl(['delete', 'manifestwork', name, '-n', 'edge', '--ignore-not-found', '--timeout=60s']);
}

async function merge(changes = {}) {
  declare(changes);
  await user.must('synth', '-o', dist());
  sync();
}

/** Runs the approver's Deployment as a process, with the token of its account. */
function startApprover() {
  const pod = hub.get(['deployment/kfleet-approver', '-n', 'kfleet-approver']).spec.template.spec;
  const token = hub.kubectl(['create', 'token', pod.serviceAccountName, '-n', 'kfleet-approver']).trim();
  return startKfleet(pod.containers[0].args, {
    KFLEET_SERVICE_ACCOUNT_DIR: scratch({ token, 'ca.crt': hub.ca }),
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: new URL(hub.server).port,
  });
}

const secret = (name, key) => atob(edge.get([`secret/${name}`, '-n', AGENT]).data[key]);
const certificate = () => secret('hub-kubeconfig-secret', 'tls.crt');
const bootstrap = () => secret('bootstrap-hub-kubeconfig', 'kubeconfig');
const pods = () => edge.get(['pods', '-n', AGENT]).items;
const podIds = () => pods().map(({ metadata }) => metadata.uid);
const tags = () => pods().map(({ spec }) => spec.containers[0].image.split(':')[1]);
const quotas = () => edge.get(['resourcequotas', '-n', 'default']).items.map(({ metadata }) => metadata);
const quotaNames = () => quotas().map(({ name }) => name);

beforeAll(async () => {
  [hub, edge] = await Promise.all([startCluster(), startCluster()]);
  user = userOf({ hub }, [hub, edge, { logs: () => `--- approver\n${approver?.stdout}${approver?.stderr}` }]);
});

// Each test goes on from the state that the one before has left.
test('a site that kfleet cannot reach joins by two files, and gets its lasting token without a second approval', async () => {
  declare();
  expect(await user.must('apply')).toContain('kfleet join edge');
  approver = startApprover();
  await merge();
  expect(await user.run('status')).toMatchObject({ status: 1 });

  const folder = join(scratch(), 'edge');
  await user.must('join', 'edge', '-o', folder);
  edge.kubectl(['apply', '-f', join(folder, 'crds.yaml')]);
  edge.kubectl(['wait', '--for=condition=Established', '-f', join(folder, 'crds.yaml')]);
  edge.kubectl(['apply', '-f', join(folder, 'import.yaml')]);
  const first = bootstrap();
  expect(await user.must('status', ...WAIT)).toMatch(/^edge +yes +yes +yes +v1\.3\.0 /m);
  expect(bootstrap()).not.toBe(first);
  expect(hub.get(['csr']).items.filter(({ status }) => status.certificate)).toHaveLength(1);
  expect(await user.run('apply', '--plan')).toMatchObject({ status: 0 });
});

test('an upgrade has replaced every pod when status --wait returns', async () => {
  const before = certificate();
  await merge({ version: 'v1.3.1' });
  await user.must('status', ...WAIT);
  expect(tags()).toEqual(['v1.3.1', 'v1.3.1']);
  expect(certificate()).toBe(before);
});

test('the gate catches an upgrade that fails, and the revert mends it', async () => {
  await merge({ version: MISSING_TAG });
  const { status, stdout } = await user.run('status', '--wait', '--timeout', '20s');
  expect(stdout).toMatch(/^edge +yes +yes +yes /m);
  expect(stdout).toMatch(/klusterlet is not rolled out: 1 of 2 pods are still old/);
  expect(status).toBe(1);

  await merge({ version: 'v1.3.1' });
  await user.must('status', ...WAIT);
  expect(tags()).toEqual(['v1.3.1', 'v1.3.1']);
});

test('after a CA change, status --wait returns only once the agent has registered again', async () => {
  const before = certificate();
  await merge({ moreCa: CA.next });
  await user.must('status', ...WAIT);
  expect(certificate()).not.toBe(before);
});

test('a revoked token is refused, and the approver delivers the next', async () => {
  const [revoked, before] = [bootstrap(), certificate()];
  await merge({ generation: '2' });
  await user.must('status', ...WAIT);
  await eventually(() => expect(whoIs(revoked)).toContain('Unauthorized'));
  expect(whoIs(bootstrap())).toBe('system:serviceaccount:edge:edge-bootstrap-sa');
  expect(certificate()).toBe(before);
});

test("the user's own objects arrive, and are pruned", async () => {
  await merge({ quotas: ['first', 'second'] });
  await user.must('status', ...WAIT);
  expect(quotaNames()).toEqual(['first', 'second']);
  await merge({ quotas: ['first'] });
  await eventually(() => expect(quotaNames()).toEqual(['first']), PATIENTLY);
});

test('a switch to push mode and back restarts nothing and deletes nothing, despite self-healing', async () => {
  await user.must('status', ...WAIT);
  const before = [podIds(), quotas()[0].uid];
  const work = () => hub.get(['manifestwork/kfleet-manifests', '-n', 'edge']);
  const leave = async () => {
    declare({ mode: 'push' });
    expect(await user.must('apply', 'edge')).toContain('frozen');
    // The branch is not merged yet, so the tool puts back what main has.
    sync();
    expect(work().spec.deleteOption.propagationPolicy).not.toBe('Orphan');
    await eventually(() => {
      const { metadata, status } = work();
      expect(status.conditions).toContainEqual(
        expect.objectContaining({ type: 'Applied', observedGeneration: metadata.generation }),
      );
    });
    expect(quotas()[0].ownerReferences).toBeUndefined();
  };

  // A branch that is given up.
  await leave();
  declare({ mode: 'manifestwork' });
  expect((await user.run('status')).stdout).toContain('is frozen');
  await user.must('apply', 'edge');
  await user.must('status', ...WAIT);
  expect(quotas()[0].ownerReferences).toHaveLength(1);

  await leave();
  await merge();
  expect(worksOnHub().filter((name) => name.startsWith('kfleet-'))).toEqual(['kfleet-credentials']);
  const nearby = userOf({ hub, edge });
  writeFiles(nearby.folder, { 'quotas.yaml': settings.quotas.map(quota) });
  nearby.declare(readFileSync(join(user.folder, 'fleet.yaml'), 'utf8'));
  await nearby.must('status', ...WAIT);
  expect([podIds(), quotas()[0].uid]).toEqual(before);

  await merge({ mode: 'manifestwork' });
  await user.must('status', ...WAIT);
  expect([podIds(), quotas()[0].uid]).toEqual(before);
});

test("after a lock-out, the agent's certificate is refused its works", async () => {
  const files = scratch({
    'tls.crt': certificate(),
    'tls.key': secret('hub-kubeconfig-secret', 'tls.key'),
    kubeconfig: secret('hub-kubeconfig-secret', 'kubeconfig'),
  });
  const asAgent = () =>
    run('kubectl', [
      ...['--kubeconfig', join(files, 'kubeconfig'), 'get', '--raw'],
      '/apis/work.open-cluster-management.io/v1/namespaces/edge/manifestworks',
    ]);
  expect(asAgent().status).toBe(0);
  await merge({ isAccepted: false });
  await eventually(() => expect(asAgent().stderr).toContain('Forbidden'), PATIENTLY);
  expect((await user.run('status')).stdout).not.toContain('RoleBinding');

  await merge({ isAccepted: true });
  await user.must('status', ...WAIT);
});

test('detach uninstalls through a work, after the tool has pruned ours', async () => {
  const hasGreeting = () => edge.tryKubectl(['get', 'configmap/greeting', '-n', 'default']).status === 0;
  await eventually(hasGreeting, PATIENTLY);
  await merge({ isDeclared: false });
  expect(await user.must('detach', 'edge', '--yes')).toMatch(/skipped +the CRDs/);
  const names = (plane, kinds) => plane.kubectl(['get', kinds, '-A', '-o', 'name']);
  expect(names(hub, 'managedclusters,namespaces,csr,clusterroles,clusterrolebindings')).not.toMatch(/\bedge\b/);
  await eventually(
    () => expect(names(edge, 'namespaces,pods,klusterlets')).not.toMatch(/klusterlet|-agent$/m),
    PATIENTLY,
  );
  expect([hasGreeting(), quotaNames()]).toEqual([false, []]);
});
