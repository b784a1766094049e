import { agent, bundle, edge, localSecrets, warningsOf } from '../support/agent';
import { CA, cluster, config, configMap, fleet, hostedOn, secret, USES_CONFIG } from '../support/inventory';
import { render } from '../support/workspace';

const REGISTRIES = 'open-cluster-management.io/image-registries';
const server = (fields) => ({ hubKubeAPIServerConfig: fields });
const mirror = (source) => ({ registries: [{ source, mirror: 'm.io' }] });
const guestOf = (host) => ({ ...hostedOn(host), 'kfleet/external-managed-kubeconfig': 'a/b' });
const hosted = { annotations: guestOf('host'), more: [cluster('host')] };
const twin = (end) =>
  cluster(`${'a'.repeat(40)}-${end}`, {
    annotations: { ...guestOf('edge'), 'kfleet/external-managed-kubeconfig': `a/${end}` },
  });

test.each([
  [
    'a deprecated field beside the new one',
    { own: { hubKubeAPIServerURL: 'https://old', ...server({}) } },
    /hubKubeAPIServerURL is ignored/,
  ],
  [
    'custom bundles without any',
    { settings: { hub: { ca: undefined } }, own: server({ serverVerificationStrategy: 'UseCustomCABundles' }) },
    /has no trustedCABundles/,
  ],
  [
    "bundles under the system's store",
    {
      settings: { hub: { ca: undefined } },
      own: server({ serverVerificationStrategy: 'UseSystemTruststore', trustedCABundles: [bundle('a')] }),
    },
    /trusts no bundle/,
  ],
  ['a proxy user without a password', { own: server({ proxyURL: 'http://me@proxy' }) }, /no password/],
  ['a password without a proxy', { own: {}, ownAnnotations: { 'kfleet/proxy-password': 'a/b' } }, /no proxy is in use/],
  ['an unknown gate', { own: { featureGates: [{ feature: 'ClusterClaims' }] } }, /Did you mean "ClusterClaim"/],
  ['a mirror that matches nothing', { own: mirror('docker.io') }, /matches no image/],
  [
    'annotated mirrors that match nothing',
    { annotations: { [REGISTRIES]: JSON.stringify(mirror('docker.io')) } },
    /no source matches/,
  ],
  [
    'annotated mirrors under those of a config',
    { own: mirror('quay.io'), annotations: { [REGISTRIES]: JSON.stringify(mirror('quay.io')) } },
    /spec.registries wins/,
  ],
  [
    'an annotated selector under that of a config',
    {
      own: { nodePlacement: { nodeSelector: { a: 'b' } } },
      annotations: { 'open-cluster-management/nodeSelector': '{"c":"d"}' },
    },
    /nodeSelector wins/,
  ],
  [
    "a hosted agent's config",
    { ...hosted, own: { appliedManifestWorkEvictionGracePeriod: '1h' } },
    /hosted agent does not take/,
  ],
  [
    'a hosted agent without its kubeconfig',
    { ...hosted, annotations: hostedOn('host') },
    /external-managed-kubeconfig/,
  ],
  ['an unknown host', { ...hosted, annotations: guestOf('hots') }, /Did you mean "host"/],
  ['a host without a hosted mode', { annotations: hostedOn('host', 'Default') }, /not a hosted one/],
  ['namespaces that clash after cutting', { more: [twin('one'), twin('two')] }, /clashes/],
  ['a misspelt annotation', { annotations: { 'open-cluster-management/toleration': '[]' } }, /Did you mean/],
  ['a label that the hub rewrites', { labels: { cloud: 'auto-detect' } }, /real value/],
  ["a user's taint", { spec: { taints: [{ key: 'a', effect: 'NoSelect' }] } }, /refuses a second apply/],
  ['label sync', { settings: { klusterlet: { enableSyncLabels: true } } }, /tracking label/],
  [
    'an override that matches nothing',
    { settings: { overrides: [{ selector: { matchLabels: { a: 'b' } }, klusterlet: { version: 'v2' } }] } },
    /matches none/,
  ],
  ['an unused config', { more: [config('spare', {})] }, /No cluster uses KlusterletConfig spare/],
  ['an unused ConfigMap', { more: [configMap('a', 'b', {})] }, /No cluster uses ConfigMap a\/b/],
  ['an inline Secret', { more: [secret('a', 'b', { password: 'c' })] }, /value of this Secret is not used/],
])('%s gets one warning', (_, options, message) => {
  expect(warningsOf(edge(options))).toEqual([expect.stringMatching(message)]);
});

test('a private key beside a CA is reported, and shown nowhere', () => {
  const ca = `${CA.hub}-----BEGIN PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXk=\n-----END PRIVATE KEY-----\n`;
  const { warnings, files } = agent({ settings: { hub: { ca } } });
  expect(warnings).toMatch(/holds a private key/);
  expect(warnings).not.toContain('bm90');
  expect(files).toEqual(agent().files);
});

describe('there is no warning', () => {
  test('for global settings that only some clusters take', () => {
    const global = {
      ...server({ proxyURL: 'http://proxy', trustedCABundles: [bundle('corp')] }),
      pullSecret: { name: 'pull' },
      appliedManifestWorkEvictionGracePeriod: 'INFINITE',
      bootstrapKubeConfigs: localSecrets('spare'),
    };
    const documents = [
      fleet({ overrides: [{ selector: { matchLabels: { pull: 'own' } }, klusterlet: { pullSecret: false } }] }),
      config('global', global),
      config('public', server({ serverVerificationStrategy: 'UseSystemTruststore' })),
      configMap('certs', 'corp', { 'ca.crt': CA.corp }),
      cluster('usual'),
      cluster('hub', { labels: { 'local-cluster': 'true' } }),
      cluster('guest', { annotations: guestOf('hub') }),
      cluster('public', { labels: { pull: 'own' }, annotations: { [USES_CONFIG]: 'public' } }),
    ];
    expect(warningsOf(documents)).toEqual([]);
  });

  test('for what servers and Go clients fill in', () => {
    const exported = (document) => ({
      ...document,
      metadata: {
        ...document.metadata,
        ...{
          uid: '1',
          resourceVersion: '2',
          generation: 3,
          creationTimestamp: null,
          finalizers: ['a'],
          managedFields: [{}],
        },
        annotations: {
          'kubectl.kubernetes.io/last-applied-configuration': '{}',
          'open-cluster-management/created-via': 'other',
        },
      },
    });
    const spec = {
      ...server({ trustedCABundles: [bundle('corp')] }),
      pullSecret: {},
      hubKubeAPIServerProxyConfig: {},
      bootstrapKubeConfigs: { type: 'None', localSecretsConfig: {} },
      installMode: { type: 'default' },
    };
    const items = [
      cluster('a', {
        spec: { hubAcceptsClient: true, leaseDurationSeconds: 60 },
        status: { version: { kubernetes: 'v1.30.1' }, capacity: {} },
      }),
      { ...config('global', spec), status: {} },
      configMap('certs', 'corp', { 'ca.crt': CA.corp }),
    ].map(exported);
    expect(warningsOf([fleet({ hub: { kind: 'acm' } }), { apiVersion: 'v1', kind: 'List', items }])).toEqual([]);
  });
});

test.each(['a\u0085b', '\ta\nb'])('warns of the annotation %j, which Flux could not read', (note) => {
  const { warnings } = render([fleet(), cluster('edge', { annotations: { note } })]);
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('a control character')]);
});

test("warns of a selector's value that no label can have", () => {
  const selector = { matchExpressions: [{ key: 'ring', operator: 'NotIn', values: ['canary', 'early, late'] }] };
  const { warnings } = render([
    fleet({ overrides: [{ selector, klusterlet: { version: 'v1.2.0' } }] }),
    cluster('edge'),
  ]);
  expect(warnings.map(({ message }) => message)).toEqual(['No label can have the value "early, late".']);
});
