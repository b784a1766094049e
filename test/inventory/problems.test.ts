import { formatProblem, Problems } from '../../src/inventory/problems';
import { base64, bundle, edge, errorsOf, localSecrets, PLAIN } from '../support/agent';
import {
  CA,
  cluster,
  config,
  configMap,
  fleet,
  hostedOn,
  inventoryText,
  secret,
  token,
  USES_CONFIG,
} from '../support/inventory';
import { refusal, render } from '../support/workspace';

const server = (fields) => ({ hubKubeAPIServerConfig: fields });
const tolerate = (toleration) => ({ own: { nodePlacement: { tolerations: [toleration] } } });
const annotated = (key, value) => ({ annotations: { [key]: value } });
const NO_CA = { hub: { ca: undefined } };
const BUNDLED = server({ trustedCABundles: [bundle('corp')] });
const GRPC = { registrationDriver: { authType: 'grpc' } };

test.each([4, 45, 51, 63])('plain takes the name that its error suggests, for a cluster of %i characters', (length) => {
  const name = 'c'.repeat(length);
  const documents = [fleet({ secrets: PLAIN }), cluster(name)];
  const [, start] = /named (\S+)<anything>/.exec(refusal(documents).problems.map(formatProblem).join());
  const metadata = { namespace: name, name: `${start.replace('<cluster>', name)}abc` };
  expect(() => render([...documents, { ...token(name), metadata }])).not.toThrow();
});

test('one run reports every mistake, each at its line and with its cluster', () => {
  const text = inventoryText([
    fleet({ hub: { server: 'http://hub', ca: undefined, caFile: 'absent.crt' }, secrets: { provider: 'plian' } }),
    { ...cluster('a', { annotations: { 'kfleet/token-generation': 'zero' } }), apiVersion: 'cluster/v9' },
    'broken: [\n',
    cluster('b', { labels: { ring: 'not valid' }, annotations: hostedOn('a', 'Hostd') }),
    config('c', { workStatusSyncInterval: 'soon' }),
  ]);
  const lines = text.split('\n');
  const expected = [
    ['http://hub'],
    ['absent.crt'],
    ['plian'],
    ['cluster/v9', 'a'],
    ['zero', 'a'],
    ['broken: ['],
    ['not valid', 'b'],
    ['Hostd', 'b'],
    ['soon'],
  ];
  const errors = refusal(text).problems.filter(({ severity }) => severity === 'error');
  expect(errors.map(({ places, clusters }) => [lines[places[0].line - 1], ...clusters])).toEqual(
    expected.map(([value, ...clusters]) => [expect.stringContaining(value), ...clusters]),
  );
});

test('a key without quotes hides no other problem of its document, and causes none', () => {
  const faulty = inventoryText([cluster('a', { labels: { KEY: 'a', ring: 'not valid' }, spec: { KEY: 'b' } })]);
  expect(errorsOf([fleet(), faulty.replaceAll('KEY', '5'), cluster('b', annotated(USES_CONFIG, 'absent'))])).toEqual([
    expect.stringMatching(/a key that reads as a number.*Also at/s),
    expect.stringMatching(/"not valid"/),
    expect.stringMatching(/"absent" is not in the inventory/),
  ]);
});

test.each([
  ['OCNECluster', { version: 5 }],
  ['GCPOpenShiftCluster', { phase: 'soon' }],
  ['JujuController', { cluster: 'absent' }],
])('a %s that lacks required fields hides no name that is not found', (kind, spec) => {
  const faulty = { apiVersion: 'kfleet/v1', kind, metadata: { name: 'absent' }, spec };
  const errors = errorsOf([fleet(), faulty, cluster('b', annotated(USES_CONFIG, 'gone'))]).join('\n');
  expect(errors).toMatch(/is missing/);
  expect(errors).toMatch(/has no ManagedCluster of its name|ManagedCluster "absent" is not in the inventory/);
  expect(errors).toMatch(/"gone" is not in the inventory/);
});

test('places that share a message each keep a remedy that is worked out late', () => {
  const problems = new Problems();
  for (const field of 'aab') problems.add('error', { file: field }, 'It is absent.', () => `Correct ${field}.`);
  expect(problems.list()).toMatchObject([{ remedy: 'Correct a. Correct b.', placeCount: 3 }]);
});

test('a mistake that many clusters share is told once', () => {
  const clusters = [...'abcdef'].map((name) => cluster(name));
  expect(errorsOf([fleet(), config('global', BUNDLED), ...clusters])).toEqual([
    expect.stringContaining('6 clusters (a, b, c and 3 more)'),
  ]);
});

test.each([
  [
    'a misspelt required field',
    { settings: { hub: { server: undefined, sever: 'https://hub' } } },
    /sever.*Did you mean "server"/s,
  ],
  [
    'a misspelt store',
    { settings: { secrets: { provider: 'external-secrets', stor: { name: 'a' } } } },
    /Did you mean "store"/,
  ],
  ['a missing store', { settings: { secrets: { provider: 'external-secrets' } } }, /needs secrets.store.name/],
  ['missing secrets', { settings: { secrets: undefined } }, /spec.secrets is missing/],
  [
    'a misspelt provider',
    { settings: { secrets: { provider: 'plian' } }, own: server({ proxyURL: 'http://a:b@proxy' }) },
    /"plian".*Did you mean "plain"/s,
  ],
  [
    "an override's misspelt provider",
    { settings: { secrets: PLAIN, overrides: [{ selector: {}, secrets: { provider: 'non' } }] } },
    /Did you mean "none"/,
  ],
  [
    'a faulty selector',
    { settings: { overrides: [{ selector: { matchLabels: { ring: 1 } }, secrets: PLAIN }] } },
    /matchLabels.ring is 1/,
  ],
  ['no way to trust the hub', { settings: NO_CA }, /no way to trust/],
  ['two ways to trust the hub', { settings: { hub: { caFile: 'ca.crt' } } }, /ca is set too/],
  [
    'a faulty CA under an override',
    { settings: { hub: { ca: 5 }, overrides: [{ selector: {}, hub: { id: 'x' } }] } },
    /spec.hub.ca is/,
  ],
  ['a cut-off CA', { settings: { hub: { ca: CA.hub.slice(0, 200) } } }, /cut off/],
  [
    'a misspelt config',
    { settings: NO_CA, ...annotated(USES_CONFIG, 'stroe'), more: [config('store', {})] },
    /"stroe".*Did you mean "store"/s,
  ],
  [
    'a misspelt global strategy',
    { settings: NO_CA, own: {}, global: server({ serverVerificationStrategy: 'UseSystemTrust' }) },
    /UseSystemTruststore/,
  ],
  ['a missing bundle', { own: BUNDLED, more: [configMap('certs', 'crop', {})] }, /Did you mean "certs\/crop"/],
  [
    'a bundle without a known key',
    { own: BUNDLED, more: [configMap('certs', 'corp', { pem: CA.corp })] },
    /has no CA bundle/,
  ],
  [
    'a bundle in a faulty namespace',
    { own: BUNDLED, more: [configMap('Certs', 'corp', { 'ca.crt': CA.corp })] },
    /"Certs"/,
  ],
  [
    'a misspelt kind',
    { own: BUNDLED, more: [{ ...configMap('certs', 'corp', {}), kind: 'Configmap' }] },
    /Did you mean "ConfigMap"/,
  ],
  ['a missing token', { settings: { secrets: PLAIN } }, /needs a valid bootstrap token/],
  [
    "a token's misspelt type",
    { settings: { secrets: PLAIN }, more: [{ ...token('edge'), type: undefined, typ: 'x' }] },
    /Did you mean "type"/,
  ],
  ['data that is not encoded', { more: [{ ...secret('a', 'b'), data: { password: 'hunter2' } }] }, /must be base64/],
  ['a misspelt effect', tolerate({ key: 'a', effect: 'NoExecut', tolerationSeconds: 5 }), /Did you mean "NoExecute"/],
  ['seconds without NoExecute', tolerate({ key: 'a', tolerationSeconds: 5 }), /needs the effect NoExecute/],
  ['a toleration without a key', tolerate({ operator: 'Equal' }), /must be Exists/],
  [
    'a value with Exists',
    annotated('open-cluster-management/tolerations', '[{"operator":"Exists","value":"x"}]'),
    /"x", but must be empty/,
  ],
  [
    'a node selector that is not JSON',
    annotated('open-cluster-management/nodeSelector', '{a: b}'),
    /"{a: b}", but must be JSON/,
  ],
  [
    'a mirror with a scheme',
    { own: { registries: [{ mirror: 'https://m.io' }] } },
    /"https:\/\/m.io" does not give a valid image/,
  ],
  [
    'a request above its limit',
    { settings: { klusterlet: { resources: { requests: { memory: '1Gi' }, limits: { memory: '1G' } } } } },
    /above its limit/,
  ],
  ['a misspelt annotation of ours', annotated('kfleet/contxt', 'a'), /Did you mean "kfleet\/context"/],
  [
    'a foreign agent namespace',
    annotated('import.open-cluster-management.io/klusterlet-namespace', 'agents'),
    /"agents"/,
  ],
  ['a hosted agent without a host', { annotations: hostedOn(undefined) }, /needs the annotation/],
  [
    'a host that is hosted',
    { annotations: hostedOn('b'), more: [cluster('b', { annotations: hostedOn('c') })] },
    /hosted itself/,
  ],
  [
    'a name that overflows when hosted',
    { more: [cluster('a'.repeat(53), { annotations: hostedOn('edge') })] },
    /64 characters/,
  ],
  ['gRPC without a server', { own: GRPC }, /hub.grpc.server/],
  [
    'gRPC with several hubs',
    { own: { ...GRPC, multipleHubsConfig: { bootstrapKubeConfigs: localSecrets('a') } } },
    /several hubs/,
  ],
  [
    'several hubs without any',
    { own: { multipleHubsConfig: { bootstrapKubeConfigs: localSecrets() } } },
    /lists no hub/,
  ],
  [
    "a hub under the name of the agent's own Secret",
    { own: { bootstrapKubeConfigs: localSecrets('hub-kubeconfig-secret') } },
    /"hub-kubeconfig-secret"/,
  ],
  ['a repeated cluster', { more: [cluster('edge')] }, /also defined at .*:\d+/],
  ['a second Fleet', { more: [fleet()] }, /another Fleet/],
])('%s gives one error, with a line and a remedy', (_, options, message) => {
  const errors = errorsOf(edge(options));
  expect(errors).toEqual([expect.stringMatching(message)]);
  expect(errors[0]).toMatch(/fleet\.yaml:\d+: error: .+\n {2}\S/);
});

describe('no message shows a credential', () => {
  const PASSWORD = 'swordfish';
  const inSecret = (body) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n${body}\n`;
  const inConfig = (body) =>
    `apiVersion: config.open-cluster-management.io/v1alpha1\nkind: KlusterletConfig\nmetadata: { name: a }\nspec:\n  ${body}\n`;

  test.each([
    ['without a space after the colon', inSecret(`stringData:\n  password:${PASSWORD}`)],
    ['cut at a comma', inSecret(`stringData: { password: a,${PASSWORD} }`)],
    ['indented under metadata', inSecret(`  password:${PASSWORD}: x`)],
    ['read as an alias', inSecret(`stringData:\n  password: *${PASSWORD}`)],
    ['read as a tag', inSecret(`stringData:\n  password: !${PASSWORD} x`)],
    ['read as a tag handle', inSecret(`stringData:\n  password: !${PASSWORD}!a x`)],
    ['read as a map', inSecret(`stringData:\n  password: {${PASSWORD}: 1}`)],
    ['with an open quote', inSecret(`stringData:\n  password: "${PASSWORD}`)],
    ['not encoded', inSecret(`data:\n  password: ${PASSWORD}`)],
    ['in a URL without a scheme', inConfig(`hubKubeAPIServerConfig: { proxyURL: "me:${PASSWORD}@proxy" }`)],
    [
      'in a URL that is cut at a comma',
      inConfig(`hubKubeAPIServerConfig: { proxyURL: http://me:${PASSWORD},x@proxy }`),
    ],
    ['in a URL that became a key', inConfig(`hubKubeAPIServerConfig: { proxyURL:http://me:${PASSWORD}@proxy: x }`)],
    ["in a server's query", inConfig(`hubKubeAPIServerURL: https://hub?key=${PASSWORD}`)],
    ['in place of the name of a pull Secret', inConfig(`pullSecret: ${PASSWORD}`)],
    [
      'in an annotation that names a Secret',
      cluster('a', { annotations: { 'open-cluster-management.io/image-registries': `{"pullSecret":"${PASSWORD}"}` } }),
    ],
    ['encoded in place of a CA', config('global', { hubKubeAPIServerCABundle: base64(PASSWORD) })],
  ])('that is %s', (_, document) => {
    const printed = refusal([fleet(), cluster('edge'), document])
      .problems.map(formatProblem)
      .join('\n');
    expect(printed).not.toContain(PASSWORD);
    expect(printed).not.toContain(base64(PASSWORD));
  });
});
