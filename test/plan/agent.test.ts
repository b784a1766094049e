import { agent, base64, plainAgent, secretText } from '../support/agent';
import { CA, cluster, hostedOn, secret } from '../support/inventory';

const PULL = 'open-cluster-management-image-pull-credentials';
const REGISTRIES = 'open-cluster-management.io/image-registries';
const SELECTOR = 'open-cluster-management/nodeSelector';
const TOLERATIONS = 'open-cluster-management/tolerations';
const INFRA = [{ key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' }];
const hosted = (annotations = {}) => ({
  annotations: { ...hostedOn('host', 'singletonHOSTED'), ...annotations },
  more: [cluster('host')],
});
const klusterlet = (fields) => ({ settings: { klusterlet: fields } });
const noOperator = (postfix = undefined) => ({ installMode: { type: 'noOperator', noOperator: { postfix } } });
const podOf = (result) => result.find('Deployment').spec.template.spec;

describe('objects', () => {
  const SECRETS = ['ExternalSecret', 'Secret'];
  const OPERATOR = [
    'ClusterRole',
    'ClusterRoleBinding',
    'CustomResourceDefinition',
    'Deployment',
    'PriorityClass',
    'ServiceAccount',
  ];

  test.each([
    ['by default', {}, [...SECRETS, ...OPERATOR]],
    ['without an operator', { own: noOperator() }, SECRETS],
    ['when hosted', hosted(), ['ExternalSecret']],
    ['with the pull Secret switched off', klusterlet({ pullSecret: false }), ['ExternalSecret', ...OPERATOR]],
  ])('%s', (_, options, kinds) => {
    expect(new Set(agent(options).objects.map(({ kind }) => kind))).toEqual(
      new Set(['Namespace', 'Klusterlet', ...kinds]),
    );
  });

  test('of a hosted agent with a postfix lie in the namespace of its Klusterlet', () => {
    const { klusterlet, names, find } = agent({
      ...hosted({ 'kfleet/external-managed-kubeconfig': 'a/b' }),
      own: noOperator('two'),
    });
    expect(klusterlet).toMatchObject({
      metadata: { name: 'klusterlet-edge-two' },
      spec: { namespace: 'open-cluster-management-two', deployOption: { mode: 'SingletonHosted' } },
    });
    expect(names('Namespace')).toEqual(['klusterlet-edge-two']);
    expect(find('ExternalSecret', 'external-managed-kubeconfig').metadata.namespace).toBe('klusterlet-edge-two');
  });

  test.each([
    ['v1.13.12', 'v1beta1', undefined],
    ['v1.14.0', 'v1beta1', 'klusterlet-critical'],
    ['1.15.9-gke.1', 'v1beta1', 'klusterlet-critical'],
    ['v1.16.0+k3s1', 'v1', 'klusterlet-critical'],
    ['unknown', 'v1', 'klusterlet-critical'],
  ])('on Kubernetes %s have a %s CRD and the PriorityClass %s', (kubernetes, crd, priorityClass) => {
    const result = agent({ status: { version: { kubernetes } } });
    expect(result.find('CustomResourceDefinition').apiVersion).toBe(`apiextensions.k8s.io/${crd}`);
    expect([result.names('PriorityClass')[0], result.spec.priorityClassName, podOf(result).priorityClassName]).toEqual(
      Array(3).fill(priorityClass),
    );
  });
});

describe('images', () => {
  const mirror = (to) => ({ registries: [{ source: 'quay.io/open-cluster-management', mirror: to }] });
  const annotations = { [REGISTRIES]: JSON.stringify(mirror('annotated.io')) };

  test.each([
    ['follow registry and version', klusterlet({ registry: 'r.io/x', version: 'v2' }), 'r.io/x/work:v2'],
    ['can be given whole', klusterlet({ version: 'v2', images: { work: 'r.io/w:1' } }), 'r.io/w:1'],
    ["take the config's mirrors first", { own: mirror('config.io'), annotations }, 'config.io/work:v1.3.1'],
    ["take the annotation's when it has none", { own: { registries: [] }, annotations }, 'annotated.io/work:v1.3.1'],
    [
      "take only the annotation's when hosted",
      { own: mirror('config.io'), ...hosted(annotations) },
      'annotated.io/work:v1.3.1',
    ],
  ])('%s', (_, options, image) => {
    expect(agent(options).spec.workImagePullSpec).toBe(image);
  });

  test.each([
    ['OpenShift', 'r.io/sync:1', ['m.io/sync:1']],
    ['OpenShift', undefined, []],
    ['EKS', 'r.io/sync:1', []],
  ])('on %s with the sidecar %s add %j', (vendor, tlsProfileSync, expected) => {
    const own = { registries: [{ source: 'r.io', mirror: 'm.io' }] };
    const { containers } = podOf(agent({ ...klusterlet({ images: { tlsProfileSync } }), labels: { vendor }, own }));
    expect(containers.slice(1).map(({ image }) => image)).toEqual(expected);
  });
});

describe('placement', () => {
  const annotations = { [SELECTOR]: '{"from":"annotation"}', [TOLERATIONS]: '[{"operator":"Exists"}]' };
  const own = { nodePlacement: { nodeSelector: { from: 'config' } } };

  test.each([
    ['tolerates infra nodes by default', {}, { tolerations: INFRA }],
    [
      'tolerates nothing with []',
      { annotations: { ...annotations, [TOLERATIONS]: '[]' } },
      { nodeSelector: { from: 'annotation' } },
    ],
    [
      'takes each part from the config if it has it',
      { own, annotations },
      { nodeSelector: { from: 'config' }, tolerations: [{ operator: 'Exists' }] },
    ],
  ])('%s, for the agent and the operator', (_, options, expected) => {
    const result = agent(options);
    const { nodeSelector, tolerations } = podOf(result);
    expect([result.spec.nodePlacement, { nodeSelector, tolerations }]).toEqual([expected, expected]);
  });

  test('and eviction of a hosted agent ignore the config', () => {
    const { spec } = agent({ ...hosted(), own: { ...own, appliedManifestWorkEvictionGracePeriod: '1h' } });
    expect([spec.nodePlacement, spec.workConfiguration]).toEqual([{ tolerations: INFRA }, undefined]);
  });
});

describe('the pull Secret', () => {
  const more = ['config', 'annotation', 'fleet'].map((name) =>
    secret('pull', name, { '.dockerconfigjson': `"${name}"` }),
  );
  const inFleet = klusterlet({ pullSecret: { namespace: 'pull', name: 'fleet' } });
  const annotations = { [REGISTRIES]: '{"pullSecret":"pull.annotation"}' };

  test.each([
    ['"config"', { ...inFleet, annotations, own: { pullSecret: { namespace: 'pull', name: 'config' } } }],
    ['"annotation"', { ...inFleet, annotations }],
    ['"fleet"', inFleet],
    ['{}', {}],
  ])('holds %s when nothing comes before it', (expected, options) => {
    expect(secretText(plainAgent({ ...options, more }).find('Secret', PULL), '.dockerconfigjson')).toBe(expected);
  });

  test('keeps the key and the type of a .dockercfg', () => {
    const written = plainAgent({ ...inFleet, more: [secret('pull', 'fleet', { '.dockercfg': '{"a":1}' })] }).find(
      'Secret',
      PULL,
    );
    expect([written.type, secretText(written, '.dockercfg')]).toEqual(['kubernetes.io/dockercfg', '{"a":1}']);
  });

  test('takes that type from a Secret without a value under external-secrets', () => {
    const { find, warnings } = agent({
      ...inFleet,
      more: [secret('pull', 'fleet', undefined, 'kubernetes.io/dockercfg')],
    });
    expect([find('ExternalSecret', PULL).spec.target.template.type, warnings]).toEqual(['kubernetes.io/dockercfg', '']);
  });
});

describe('the Klusterlet', () => {
  const registration = (registrationConfiguration) => ({ registrationConfiguration });
  const enable = (feature) => ({ feature, mode: 'Enable' });
  const arn = 'arn:aws:eks:eu-west-1:123456789012:cluster/a';
  const registrationDriver = { authType: 'awsirsa', awsIrsa: { hubClusterArn: arn, managedClusterArn: arn } };
  const addOn = { addOnKubeClientRegistrationDriver: { authType: 'token', token: { expirationSeconds: 3600 } } };
  const chart = {
    externalServerURLs: [{ url: 'https://edge', caBundle: base64(CA.corp) }],
    resourceRequirement: { type: 'ResourceRequirement', resourceRequirements: { limits: { memory: '1Gi' } } },
  };

  test.each([
    [
      'evicts after a hundred years for INFINITE',
      { own: { appliedManifestWorkEvictionGracePeriod: 'INFINITE' } },
      { workConfiguration: { appliedManifestWorkEvictionGracePeriod: '876000h0m0s' } },
    ],
    [
      'has the sync interval',
      { own: { workStatusSyncInterval: '90s' } },
      { workConfiguration: { statusSyncInterval: '1m30s' } },
    ],
    [
      'sorts gates by agent, and drops unknown ones',
      {
        ...klusterlet({ networkPolicies: true }),
        own: { featureGates: [enable('Other'), enable('ClusterClaim'), { feature: 'RawFeedbackJsonString' }] },
      },
      {
        ...registration({ featureGates: [enable('ClusterClaim'), enable('NetworkPolicies')] }),
        workConfiguration: { featureGates: [{ feature: 'RawFeedbackJsonString', mode: 'Disable' }] },
      },
    ],
    [
      'reserves claim suffixes',
      {},
      registration({
        clusterClaimConfiguration: {
          maxCustomClusterClaims: 0,
          reservedClusterClaimSuffixes: ['openshift.io', 'open-cluster-management.io'],
        },
      }),
    ],
    [
      'passes the drivers through',
      { own: { registrationDriver, ...addOn } },
      registration({ registrationDriver, ...addOn }),
    ],
    [
      "has the Helm chart's settings",
      klusterlet({ ...chart, clientCertExpirationSeconds: 600 }),
      { ...chart, ...registration({ clientCertExpirationSeconds: 600 }) },
    ],
  ])('%s', (_, options, expected) => {
    expect(agent(options).spec).toMatchObject(expected);
  });

  test("copies the agent's annotations, except the choice of config", () => {
    const site = { 'agent.open-cluster-management.io/site': 'north' };
    const { spec } = agent({ own: {}, annotations: { ...site, other: 'x' } });
    expect(spec.registrationConfiguration.clusterAnnotations).toEqual(site);
  });
});

test('the operator can run in a namespace of its own, with a pull Secret there', () => {
  const { find, names, objects, spec } = agent(klusterlet({ operatorNamespace: 'operators', replicaCount: 3 }));
  const both = ['open-cluster-management-agent', 'operators'];
  expect(find('Deployment')).toMatchObject({ metadata: { namespace: 'operators' }, spec: { replicas: 3 } });
  expect(spec.namespace).toBe(both[0]);
  expect(names('Namespace').sort()).toEqual(both);
  expect(
    objects
      .filter(({ metadata }) => metadata.name === PULL)
      .map(({ metadata }) => metadata.namespace)
      .sort(),
  ).toEqual(both);
});

describe('overrides', () => {
  const on = (ring, settings) => ({ selector: { matchLabels: { ring } }, ...settings });
  const canary = (settings) => agent({ labels: { ring: 'canary' }, settings });

  test('merge field by field, and the last match wins', () => {
    const overrides = [
      ['canary', 'v2'],
      ['canary', 'v3'],
      ['stable', 'v4'],
    ].map(([ring, version]) => on(ring, { klusterlet: { version } }));
    expect(canary({ klusterlet: { registry: 'r.io', version: 'v1' }, overrides }).spec.workImagePullSpec).toBe(
      'r.io/work:v3',
    );
  });

  test('replace resources whole', () => {
    const resources = { requests: { cpu: '2' } };
    const result = canary({
      klusterlet: { resources: { limits: { cpu: '1' } } },
      overrides: [on('canary', { klusterlet: { resources } })],
    });
    expect(podOf(result).containers[0].resources).toEqual(resources);
  });

  test('roll a new CA out to one ring', () => {
    const settings = { overrides: [on('canary', { hub: { ca: CA.next } })] };
    const caOf = (ring) => plainAgent({ labels: { ring }, settings }).connection.ca;
    expect([caOf('canary'), caOf('stable')]).toEqual([CA.next, CA.hub]);
  });
});

describe('the ManagedCluster', () => {
  test('loses what the hub and the agent write', () => {
    const written = agent({
      labels: { ring: 'a', 'feature.open-cluster-management.io/addon-x': 'available' },
      annotations: { note: 'kept', 'kubectl.kubernetes.io/last-applied-configuration': '{}' },
      spec: {
        hubAcceptsClient: false,
        leaseDurationSeconds: 30,
        managedClusterClientConfigs: [{ url: 'https://edge' }],
        taints: ['cluster.open-cluster-management.io/unreachable', 'mine'].map((key) => ({
          key,
          effect: 'NoSelect',
          timeAdded: '2024-01-01T00:00:00Z',
        })),
      },
      status: { conditions: [] },
    }).onHub('ManagedCluster');
    expect(written.metadata.labels).toEqual({ ring: 'a' });
    expect(written.metadata.annotations.note).toBe('kept');
    expect(JSON.stringify(written)).not.toMatch(/last-applied|status/);
    expect(written.spec).toEqual({
      hubAcceptsClient: false,
      leaseDurationSeconds: 30,
    });
  });

  test.each([
    ['acm', ''],
    ['ocm', undefined],
  ])('on an %s hub has disable-auto-import %j', (kind, expected) => {
    const { annotations } = agent({ settings: { hub: { kind } } }).onHub('ManagedCluster').metadata;
    expect(annotations['import.open-cluster-management.io/disable-auto-import']).toBe(expected);
  });
});

test('constructor is a key like any other', () => {
  const map = { constructor: 'a' };
  const overrides = [{ selector: { matchLabels: map }, klusterlet: { version: 'v2' } }];
  const { spec, onHub } = agent({
    settings: { overrides },
    labels: map,
    own: { nodePlacement: { nodeSelector: map } },
  });
  expect([onHub('ManagedCluster').metadata.labels, spec.nodePlacement.nodeSelector]).toEqual([map, map]);
  expect(spec.workImagePullSpec).toMatch(/:v2$/);
});
