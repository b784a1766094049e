import { wired } from '../gitops/support';
import { reportOn } from '../support/feedback';
import { startControlPlane } from './support/control-plane';
import { argoHealthOf } from './support/health';
import { eventually } from './support/sandbox';

let plane;
beforeAll(async () => (plane = await startControlPlane({ controllerManager: false })));
afterAll(() => plane?.stop());

const [argo, flux] = ['argocd', 'flux'].map((tool) => wired(tool, { mode: 'manifestwork' }));
const work = argo.one('ManifestWork');
work.metadata.generation = 5;

const [OPERATOR, KLUSTERLET, AGENT] = ['Deployment/klusterlet', 'Klusterlet/klusterlet', 'Deployment/klusterlet-agent'];
const done = reportOn(work);
const withCondition = (type, change) => ({
  ...done,
  conditions: done.conditions.map((each) => (each.type === type ? { ...each, ...change } : each)),
});
const silent = Object.fromEntries(
  ['generation', 'observedGeneration', 'desiredReplicas', 'replicas', 'updatedReplicas', 'availableReplicas'].map(
    (name) => [name, undefined],
  ),
);

const STATES = [
  ['that is rolled out', 'Healthy', done],
  ['without a status', 'Progressing', undefined],
  ['that was applied in an earlier version', 'Progressing', withCondition('Applied', { observedGeneration: 4 })],
  ['that cannot be applied', 'Degraded', withCondition('Applied', { status: 'False' })],
  ['with a missing object', 'Progressing', withCondition('Available', { status: 'False' })],
  ['with stale feedback on the operator', 'Progressing', reportOn(work, { [OPERATOR]: { revision: 'old' } })],
  ['with stale feedback on the Klusterlet', 'Progressing', reportOn(work, { [KLUSTERLET]: { revision: 'old' } })],
  ['whose Klusterlet the operator has not seen', 'Progressing', reportOn(work, { [KLUSTERLET]: { generation: 3 } })],
  [
    'whose Klusterlet is not applied',
    'Degraded',
    reportOn(work, { [KLUSTERLET]: { applied: 'False', appliedMessage: 'No' } }),
  ],
  ['whose Klusterlet is not available', 'Progressing', reportOn(work, { [KLUSTERLET]: { available: 'False' } })],
  ['without feedback on the agent', 'Progressing', reportOn(work, { [AGENT]: silent })],
  ['whose new image never starts', 'Progressing', reportOn(work, { [AGENT]: { replicas: 2 } })],
  ['whose operator has no pod', 'Progressing', reportOn(work, { [OPERATOR]: { availableReplicas: undefined } })],
];

describe("Argo CD's health check", () => {
  const { data } = argo.folders.gitops.find(({ kind }) => kind === 'ConfigMap');

  test.each(STATES)('finds a work %s %s', (_, health, status) => {
    expect(argoHealthOf({ ...work, status }, data, plane)).toBe(health);
  });

  test("holds up nobody else's work", () => {
    expect(argoHealthOf({ ...work, metadata: { name: 'theirs' } }, data, plane)).toBe('Healthy');
  });
});

describe("Flux's health check, in the API server's CEL", () => {
  const { current } = flux.app('hub-edge').spec.healthCheckExprs.find(({ kind }) => kind === 'ManifestWork');
  const [metadata, apiVersion] = [{ name: 'judge' }, 'admissionregistration.k8s.io/v1'];

  /** A policy's objects have no declared types, as in Flux. This one refuses a request unless the work in it is current. */
  const judge = (status) => ({
    apiVersion: 'checks.example.com/v1',
    kind: 'Case',
    metadata,
    work: { ...work, status },
  });
  const ask = (status) =>
    plane.tryKubectl(['create', '--dry-run=server', '-f', '-'], { input: JSON.stringify(judge(status)) });

  beforeAll(async () => {
    const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const items = [
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'cases.checks.example.com' },
        spec: {
          group: 'checks.example.com',
          scope: 'Cluster',
          names: { kind: 'Case', plural: 'cases' },
          versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
        },
      },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicy',
        metadata,
        spec: {
          matchConstraints: {
            resourceRules: [
              { apiGroups: ['checks.example.com'], apiVersions: ['v1'], resources: ['cases'], operations: ['CREATE'] },
            ],
          },
          // Flux has each top-level field as a variable.
          validations: [
            {
              expression: current.replace(/(?<![\w.])(metadata|spec|status)\./g, 'object.work.$&'),
              message: 'not current',
            },
          ],
        },
      },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: 'judge', validationActions: ['Deny'] },
      },
    ];
    plane.kubectl(['create', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
    await eventually(() => ask(undefined).stderr.includes('no such key'));
  });

  test.each(STATES)('agrees on a work %s', (_, health, status) => {
    const { stdout, stderr } = ask(status);
    // Flux waits out an error, just as it does a false answer.
    expect(stdout + stderr).toMatch(
      health === 'Healthy' ? /created/ : status ? /not current$/m : /no such key: status/,
    );
  });
});
