import { App, Chart } from 'cdk8s';
import * as library from '../../src';
import { CA } from '../support/inventory';

const AGENT = 'open-cluster-management-agent';
const PULL = 'open-cluster-management-image-pull-credentials';
const hub = { server: 'https://hub.example.com:6443', caData: CA.hub };
const source = { namespace: 'vault', name: 'other' };
const secrets = new library.PlainSecrets(() => 'value');
const edge = { clusterName: 'edge', hub, secrets };

function build(name, props = undefined, chartProps = undefined) {
  const chart = new Chart(new App(), 'chart', chartProps);
  new library[name](chart, 'it', props);
  return chart.toJson();
}

const ids = (objects) =>
  objects.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.name].filter(Boolean).join('/'));
const agent = (props) => Object.fromEntries(build('KlusterletAgent', { ...edge, ...props }).map((it) => [it.kind, it]));

const ROLE = 'system:open-cluster-management:managedcluster:bootstrap:edge';
const ACCOUNT = [
  'Namespace/edge',
  'ServiceAccount/edge/edge-bootstrap-sa',
  `ClusterRole/${ROLE}`,
  `ClusterRoleBinding/${ROLE}`,
];

test.each([
  ['AgentNamespace', undefined, [`Namespace/${AGENT}`]],
  ['AgentPriorityClass', undefined, ['PriorityClass/klusterlet-critical']],
  ['KlusterletCrd', undefined, ['CustomResourceDefinition/klusterlets.operator.open-cluster-management.io']],
  ['KlusterletOperator', undefined, [`Deployment/${AGENT}/klusterlet`]],
  [
    'OperatorRbac',
    undefined,
    [
      `ServiceAccount/${AGENT}/klusterlet`,
      'ClusterRole/klusterlet',
      'ClusterRoleBinding/klusterlet',
      'ClusterRole/klusterlet-bootstrap-kubeconfig',
      'ClusterRole/open-cluster-management:klusterlet-admin-aggregate-clusterrole',
    ],
  ],
  ['Klusterlet', { clusterName: 'edge' }, ['Klusterlet/klusterlet']],
  ['BootstrapSecret', edge, [`Secret/${AGENT}/bootstrap-hub-kubeconfig`]],
  ['PullSecret', { secrets }, [`Secret/${AGENT}/${PULL}`]],
  ['KubeconfigSecret', { name: 'backup', source, secrets }, [`Secret/${AGENT}/backup`]],
  ['BootstrapAccount', { clusterName: 'edge' }, ACCOUNT],
  ['ManagedCluster', { clusterName: 'edge' }, ['ManagedCluster/edge']],
  ['HubRegistration', { clusterName: 'edge' }, [...ACCOUNT, 'ManagedCluster/edge']],
])('%s works in a plain App with only its required props', (name, props, expected) => {
  expect(ids(build(name, props))).toEqual(expected);
});

describe('KlusterletAgent', () => {
  test.each([
    [
      { operator: false },
      [
        `Namespace/${AGENT}`,
        `Secret/${AGENT}/bootstrap-hub-kubeconfig`,
        `Secret/${AGENT}/${PULL}`,
        'Klusterlet/klusterlet',
      ],
    ],
    [
      { operator: false, pullSecret: false, hub: undefined, otherHubs: [source] },
      [`Namespace/${AGENT}`, `Secret/${AGENT}/other`, 'Klusterlet/klusterlet'],
    ],
    [
      { mode: 'Hosted' },
      ['Namespace/klusterlet-edge', 'Secret/klusterlet-edge/bootstrap-hub-kubeconfig', 'Klusterlet/klusterlet-edge'],
    ],
  ])('with %j, it leaves out what is not needed', (props, expected) => {
    expect(ids(build('KlusterletAgent', { ...edge, ...props }))).toEqual(expected);
  });

  test.each([
    ['mine', 'mine', 'mine'],
    ['system-cluster-critical', undefined, 'system-cluster-critical'],
    ['', undefined, undefined],
  ])('the priority class %j is created as %j and used as %j', (priorityClassName, created, used) => {
    const { PriorityClass, Deployment, Klusterlet } = agent({ priorityClassName });
    expect(PriorityClass?.metadata.name).toBe(created);
    expect([Deployment.spec.template.spec.priorityClassName, Klusterlet.spec.priorityClassName]).toEqual([used, used]);
  });

  test("the operator's settings reach its Deployment and its binding", () => {
    const { Deployment, ClusterRoleBinding } = agent({
      operator: {
        namespace: 'ops',
        replicaCount: 0,
        imagePullPolicy: 'Always',
        enableSyncLabels: true,
        tlsProfileSyncImage: 'sync:1',
      },
    });
    expect(Deployment).toMatchObject({ metadata: { namespace: 'ops' }, spec: { replicas: 0 } });
    expect(Deployment.spec.template.spec.containers).toMatchObject([
      { imagePullPolicy: 'Always', args: expect.arrayContaining(['--enable-sync-labels']) },
      { image: 'sync:1' },
    ]);
    expect(ClusterRoleBinding.subjects).toMatchObject([{ namespace: 'ops' }]);
  });

  test('other hubs keep their order, and this one comes last', () => {
    const otherHubs = ['z', 'a'].map((name) => ({ namespace: 'vault', name }));
    expect(agent({ otherHubs }).Klusterlet.spec.registrationConfiguration).toMatchObject({
      featureGates: [{ feature: 'MultipleHubs', mode: 'Enable' }],
      bootstrapKubeConfigs: {
        localSecretsConfig: {
          kubeConfigSecrets: ['z', 'a', 'bootstrap-hub-kubeconfig-current-hub'].map((name) => ({ name })),
        },
      },
    });
  });

  test('empty placement writes no empty field', () => {
    const { Deployment, Klusterlet } = agent({ nodeSelector: {}, tolerations: [] });
    expect(JSON.stringify([Deployment, Klusterlet])).not.toMatch(/nodeSelector|tolerations|nodePlacement/);
  });

  test('amounts are written as text, since the CRD refuses a fraction', () => {
    const resources = { requests: { cpu: 0.5 } };
    const { Deployment, Klusterlet } = agent({
      operator: { resources },
      resourceRequirement: { type: 'ResourceRequirement', resourceRequirements: resources },
    });
    expect(Deployment.spec.template.spec.containers[0].resources).toEqual({ requests: { cpu: '0.5' } });
    expect(Klusterlet.spec.resourceRequirement.resourceRequirements).toEqual({ requests: { cpu: '0.5' } });
  });
});

test.each(['constructor', 'toString', 'resolve', 'value'])('%s is a key like any other', (key) => {
  const map = { [key]: 'x' };
  const terms = [{ topologyKey: 'zone', labelSelector: { matchLabels: map } }];
  const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
  const { Deployment, Klusterlet } = agent({ nodeSelector: map, operator: { affinity } });
  const pod = Deployment.spec.template.spec;
  expect([pod.nodeSelector, pod.affinity, Klusterlet.spec.nodePlacement.nodeSelector]).toEqual([map, affinity, map]);
  const [{ metadata }] = build(
    'ManagedCluster',
    { clusterName: 'edge', labels: map, annotations: map },
    { labels: { team: 'a' } },
  );
  expect([metadata.labels, metadata.annotations[key]]).toEqual([{ ...map, team: 'a' }, 'x']);
});

const grpc = { registration: { driver: { authType: 'grpc' } } };
const withProxy = (proxyUrl, rest = {}) => ({ ...edge, hub: { ...hub, proxyUrl, ...rest } });
const store = new library.ExternalSecrets({ store: { name: 'vault' } });

test.each([
  ['KlusterletAgent', 'needs a hub', { ...edge, hub: undefined }],
  ['KlusterletAgent', 'clusterName is "Edge"', { ...edge, clusterName: 'Edge' }],
  ['KlusterletAgent', 'starts with open-cluster-management-', { ...edge, namespace: 'agent' }],
  ['KlusterletAgent', 'needs hub.grpc', { ...edge, ...grpc }],
  ['KlusterletAgent', 'has a password', { ...withProxy('http://me:hunter2@proxy:3128'), secrets: store }],
  ['HubRegistration', 'clusterName is "a.b"', { clusterName: 'a.b' }],
  ['Klusterlet', 'proxyUrl must be a URL', withProxy('me:hunter2@proxy:3128')],
  ['Klusterlet', 'without a user', { ...edge, hub: { server: 'https://me:hunter2@hub' } }],
  ['BootstrapSecret', 'proxyUrl must be a URL', withProxy('me:hunter2@proxy:3128')],
  ['BootstrapSecret', 'needs a proxyUrl with a user', withProxy('http://proxy:3128', { proxyPassword: source })],
  [
    'BootstrapSecret',
    'no value for the token of edge',
    { ...edge, secrets: new library.PlainSecrets(() => undefined) },
  ],
  ['BootstrapSecret', 'is a stored file', { ...edge, secrets: { deliver: () => ({ kind: 'stored', text: '' }) } }],
])('%s refuses with "%s", and quotes no password', (name, message, props) => {
  expect(() => build(name, props)).toThrow(message);
  expect(() => build(name, props)).not.toThrow('hunter2');
});

test("under PlainSecrets, a password in the proxy's URL reaches the Secret and nothing else", () => {
  const objects = build('KlusterletAgent', withProxy('http://me:hunter2@proxy:3128'));
  expect(ids(objects.filter((object) => JSON.stringify(object).includes('hunter2')))).toEqual([
    `Secret/${AGENT}/bootstrap-hub-kubeconfig`,
  ]);
});
