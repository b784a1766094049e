import { execFileSync } from 'node:child_process';
import { join, posix } from 'node:path';
import { example, isApplication, sourceFolder } from '../gitops/support';
import { parseObjects, readTree, scratch } from '../support/workspace';
import { startControlPlane } from './support/control-plane';
import { argoHealthOf } from './support/health';
import { eventually } from './support/sandbox';
import { run } from './support/tools';

let plane;
beforeAll(async () => (plane = await startControlPlane({ controllerManager: false })));
afterAll(() => plane?.stop());

// Flux needs no cluster for this. With the test's own, it cannot fall back to another.
const runTool = (name, args) => run(name, args, { env: { KUBECONFIG: plane.kubeconfig, HOME: scratch() } });

const flux = example({ tool: 'flux', serviceAccountName: 'applier' });
const kustomizations = ({ folders }) => Object.values(folders).flat().filter(isApplication);

describe('flux build kustomization', () => {
  const pull = example({ tool: 'flux', mode: 'pull' });
  const cases = [
    ...kustomizations(flux).map((each) => [sourceFolder(each), each, flux]),
    ...kustomizations(pull)
      .map((each) => [sourceFolder(each), each, pull])
      .filter(([folder]) => folder.startsWith('gitops/pull/')),
  ];

  test.each(cases)('builds the objects of %s', (folder, kustomization, { dist, folders }) => {
    const { name, namespace } = kustomization.metadata;
    const file = join(scratch({ 'own.yaml': [kustomization] }), 'own.yaml');
    const args = ['--namespace', namespace, '--path', join(dist, folder), '--kustomization-file', file, '--dry-run'];
    const result = runTool('flux', ['build', 'kustomization', name, ...args]);
    expect(result).toMatchObject({ status: 0 });
    const byId = (objects) =>
      Object.fromEntries(
        objects.map((each) => [`${each.kind}/${each.metadata.namespace}/${each.metadata.name}`, each]),
      );
    const built = parseObjects(result.stdout);
    expect(built).toHaveLength(folders[folder].length);
    expect(byId(built)).toMatchObject(byId(folders[folder]));
  });
});

// The command reads these patterns with the same library as source-controller.
describe.each(['dist', '.', 'fleets/[eu] retail'])('flux build artifact, with the output in %s', (path) => {
  const { dist, folders } = example({ tool: 'flux', shardSources: true, path });
  const files = Object.entries(readTree(dist)).map(([file, text]) => [posix.join(path, file), text]);
  const repository = scratch({ ...Object.fromEntries(files), 'README.md': '' });
  const shards = Object.keys(folders).filter((folder) => folder.startsWith('gitops/shards/'));

  test("gives each shard's Kustomizations their folders whole, and nothing else", () => {
    for (const shard of shards) {
      const source = folders[shard].find(({ kind }) => kind === 'GitRepository');
      const readers = folders[shard].filter(isApplication);
      for (const { spec } of readers) expect(spec.sourceRef.name).toBe(source.metadata.name);
      const artifact = join(scratch(), 'artifact.tgz');
      const patterns = source.spec.ignore.trim().replaceAll('\n', ',');
      const args = ['--path', repository, '--output', artifact, '--ignore-paths', patterns];
      expect(runTool('flux', ['build', 'artifact', ...args])).toMatchObject({ status: 0 });
      const entries = execFileSync('tar', ['-tzf', artifact], { encoding: 'utf8' }).split('\n');
      const needed = readers.flatMap(({ spec }) => {
        const folder = posix.normalize(spec.path);
        return [folder, ...files.map(([file]) => file).filter((file) => file.startsWith(`${folder}/`))];
      });
      expect(entries.filter((entry) => entry !== '' && entry !== '.').sort()).toEqual(needed.sort());
    }
  });
});

const is = (type, status, reason = 'Reason') => ({ type, status, reason, message: `${type} is ${status}` });
const [APPLIED, AVAILABLE, CONNECTED] = [
  is('Applied', 'True'),
  is('Available', 'True'),
  is('HubConnectionDegraded', 'False'),
];
const cutOff = (reason) => [APPLIED, AVAILABLE, is('HubConnectionDegraded', 'True', reason)];
const [ACCEPTED, JOINED] = [is('HubAcceptedManagedCluster', 'True'), is('ManagedClusterJoined', 'True')];
const available = (status) => is('ManagedClusterConditionAvailable', status);

const STATES = [
  ['Klusterlet', 'that works', 'Healthy', [APPLIED, AVAILABLE, CONNECTED]],
  ['Klusterlet', 'without a status', 'Progressing', undefined],
  ['Klusterlet', 'without conditions', 'Progressing', []],
  ['Klusterlet', 'whose pods are starting', 'Progressing', [APPLIED, is('Available', 'False'), CONNECTED]],
  ['Klusterlet', 'whose connection is unchecked', 'Progressing', [APPLIED, AVAILABLE]],
  [
    'Klusterlet',
    'that waits for its Secret',
    'Progressing',
    cutOff('BootstrapSecretMissing,HubKubeConfigSecretMissing'),
  ],
  ['Klusterlet', 'that waits for approval', 'Progressing', cutOff('BootstrapSecretFunctional,HubKubeConfigMissing')],
  [
    'Klusterlet',
    'that waits to be accepted',
    'Progressing',
    cutOff('BootstrapSecretFunctional,HubKubeConfigUnauthorized'),
  ],
  ['Klusterlet', 'with a bad token', 'Degraded', cutOff('BootstrapSecretError,HubKubeConfigMissing')],
  ['Klusterlet', 'that lost the hub', 'Degraded', cutOff('BootstrapSecretError,HubKubeConfigError')],
  ['Klusterlet', 'that is not applied', 'Degraded', [is('Applied', 'False')]],
  ['ManagedCluster', 'that works', 'Healthy', [ACCEPTED, JOINED, available('True')]],
  ['ManagedCluster', 'without a status', 'Progressing', undefined],
  ['ManagedCluster', 'without conditions', 'Progressing', []],
  ['ManagedCluster', 'that is joining', 'Progressing', [ACCEPTED]],
  ['ManagedCluster', 'whose lease ran out before it joined', 'Progressing', [ACCEPTED, available('Unknown')]],
  ['ManagedCluster', 'that is lost', 'Degraded', [ACCEPTED, JOINED, available('Unknown')]],
  ['ManagedCluster', 'whose API server is down', 'Degraded', [ACCEPTED, JOINED, available('False')]],
];

const DRIVERS = [
  ['awsirsa', 'Healthy'],
  ['grpc', 'Healthy'],
  ['csr', 'Degraded'],
];
const withDriver = (authType) => ({
  spec: { registrationConfiguration: { registrationDriver: { authType } } },
  status: { conditions: cutOff('BootstrapSecretError,HubKubeConfigError') },
});

describe("Argo CD's health check", () => {
  const { folders } = example({ tool: 'argocd' });
  const { data } = folders.gitops.find(({ kind }) => kind === 'ConfigMap');

  function healthOf(kind, changes) {
    const object = {
      ...Object.values(folders)
        .flat()
        .find((each) => each.kind === kind),
      ...changes,
    };
    return argoHealthOf(object, data, plane);
  }

  test.each(STATES)('finds a %s %s %s', (kind, _, health, conditions) => {
    expect(healthOf(kind, { status: conditions && { conditions } })).toBe(health);
  });

  test.each(DRIVERS)(
    'finds a Klusterlet with the driver %s, whose connection the operator cannot try, %s',
    (authType, health) => {
      expect(healthOf('Klusterlet', withDriver(authType))).toBe(health);
    },
  );

  test('finds a ManagedCluster that is locked out Suspended', () => {
    expect(healthOf('ManagedCluster', { spec: { hubAcceptsClient: false } })).toBe('Suspended');
  });
});

describe("Flux's health check, in the API server's CEL", () => {
  const GROUP = 'checks.example.com';

  /** A kind that admits only the objects of which the expression is true. */
  function judge({ kind, current }) {
    const text = { type: 'string', maxLength: 100 };
    const items = { type: 'object', properties: { type: text, status: text, reason: text, message: text } };
    const map = (properties) => ({ type: 'object', properties });
    const spec = map({ registrationConfiguration: map({ registrationDriver: map({ authType: text }) }) });
    const openAPIV3Schema = {
      type: 'object',
      properties: {
        spec,
        status: { type: 'object', properties: { conditions: { type: 'array', maxItems: 10, items } } },
      },
      // Flux has each top-level field as a variable, where a rule has `self`.
      'x-kubernetes-validations': [
        { rule: current.replaceAll(/status\.conditions|spec\./g, 'self.$&'), message: 'not current' },
      ],
    };
    const plural = `${kind.toLowerCase()}s`;
    return {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${GROUP}` },
      spec: {
        group: GROUP,
        scope: 'Cluster',
        names: { kind, plural },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    };
  }

  const waiting = kustomizations(flux).filter(({ spec }) => spec.wait);

  beforeAll(async () => {
    const checks = new Map(waiting.flatMap(({ spec }) => spec.healthCheckExprs).map((check) => [check.kind, check]));
    for (const crd of [...checks.values()].map(judge)) {
      plane.kubectl(['create', '-f', '-'], { input: JSON.stringify(crd) });
      await eventually(() => plane.get([crd.metadata.name]));
    }
  });

  test('names the last object of its folder', () => {
    for (const each of waiting) {
      const { apiVersion, kind } = flux.folders[sourceFolder(each)].at(-1);
      expect(each.spec.healthCheckExprs).toMatchObject([{ apiVersion, kind }]);
    }
  });

  test.each([
    ...STATES.map(([kind, state, health, conditions]) => [
      kind,
      state,
      health,
      { spec: {}, status: conditions && { conditions } },
    ]),
    ...DRIVERS.map(([authType, health]) => ['Klusterlet', `with the driver ${authType}`, health, withDriver(authType)]),
  ])('agrees on a %s %s', (kind, _, health, fields) => {
    const object = { apiVersion: `${GROUP}/v1`, kind, metadata: { name: 'a' }, ...fields };
    const { stdout, stderr } = plane.tryKubectl(['create', '--dry-run=server', '-f', '-'], {
      input: JSON.stringify(object),
    });
    // Flux waits out an error, just as it does a false answer.
    const notYet = fields.status ? /: not current$/m : /no such key: status/;
    expect(stdout + stderr).toMatch(health === 'Healthy' ? /created/ : notYet);
  });
});
