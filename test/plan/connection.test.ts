import { parse } from 'yaml';
import { agent, base64, bundle, edge, errorsOf, localSecrets, PLAIN, plainAgent, secretText } from '../support/agent';
import { CA, configMap, secret, token } from '../support/inventory';

const HUB = 'https://hub.example.com:6443';
const IN_CLUSTER = {
  server: 'https://kubernetes.default.svc:443',
  caFile: '/var/run/secrets/kubernetes.io/serviceaccount/ca.crt',
};
const LOCAL = { 'local-cluster': 'True' };
const server = (fields) => ({ hubKubeAPIServerConfig: fields });
const OLD = {
  hubKubeAPIServerURL: 'https://old',
  hubKubeAPIServerProxyConfig: { httpsProxy: 'https://proxy', caBundle: base64(CA.proxy) },
};

describe('the way to the hub', () => {
  test.each([
    ["is the Fleet's by default", {}, { server: HUB, ca: CA.hub }],
    [
      'can trust two CAs during a renewal',
      { settings: { hub: { ca: CA.hub + CA.next } } },
      { server: HUB, ca: CA.hub + CA.next },
    ],
    [
      'follows deprecated fields',
      { global: OLD },
      { server: 'https://old', proxy: 'https://proxy', ca: CA.hub + CA.proxy },
    ],
    ['voids them beside the new field', { own: { ...OLD, ...server({}) } }, { server: HUB, ca: CA.hub }],
    [
      'is filled from them in a merge',
      { global: OLD, own: server({}) },
      { server: 'https://old', proxy: 'https://proxy', ca: CA.hub + CA.proxy },
    ],
    [
      "needs no CA with the system's store",
      { settings: { hub: { ca: undefined } }, own: server({ serverVerificationStrategy: 'UseSystemTruststore' }) },
      { server: HUB },
    ],
    [
      'reads the first known key of a bundle',
      {
        own: server({ serverVerificationStrategy: 'UseCustomCABundles', trustedCABundles: [bundle('b')] }),
        more: [configMap('certs', 'b', { 'tls.crt': CA.next, 'ca.crt': CA.corp })],
      },
      { server: HUB, ca: CA.corp },
    ],
    [
      'is in-cluster for the hub itself, without a proxy',
      { labels: LOCAL, global: server({ proxyURL: 'http://proxy' }) },
      IN_CLUSTER,
    ],
    [
      'is a custom URL for the hub itself',
      { labels: LOCAL, own: server({ url: 'https://lb' }) },
      { server: 'https://lb', ca: CA.hub },
    ],
    [
      'is external for the hub with another strategy',
      { labels: LOCAL, own: server({ serverVerificationStrategy: 'UseSystemTruststore' }) },
      { server: HUB },
    ],
    [
      'is external for the hub with a deprecated CA',
      { labels: LOCAL, own: { hubKubeAPIServerCABundle: base64(CA.corp) } },
      { server: HUB, ca: CA.corp },
    ],
  ])('%s', (_, options, expected) => {
    expect(plainAgent(options).connection).toEqual(expected);
  });
});

describe("a proxy's password", () => {
  const named = { 'kfleet/proxy-password': 'proxies/login' };
  const more = [secret('proxies', 'login', { password: 'p@ss/word' })];

  test('comes from the Secret that the annotation names, percent-encoded', () => {
    const { connection } = plainAgent({ own: server({ proxyURL: 'http://me@proxy' }), ownAnnotations: named, more });
    expect(connection.proxy).toBe('http://me:p%40ss%2Fword@proxy');
  });

  test("of the global config is not sent to the own config's proxy", () => {
    const global = server({ proxyURL: 'http://me@proxy' });
    const { connection } = plainAgent({
      global,
      globalAnnotations: named,
      own: server({ proxyURL: 'http://me@other' }),
      more,
    });
    expect(connection.proxy).toBe('http://me@other');
  });

  const inline = server({ proxyURL: 'http://me:hunter2@proxy' });

  test('may stand in the URL under plain', () => {
    expect(plainAgent({ own: inline }).connection.proxy).toBe('http://me:hunter2@proxy');
  });

  test.each([
    ['in use', { own: inline }],
    ['overridden', { global: inline, own: server({ proxyURL: 'http://other' }) }],
    ["of the hub's own agent", { own: inline, labels: LOCAL }],
    [
      'of an agent that joins only other hubs',
      { own: { ...inline, multipleHubsConfig: { bootstrapKubeConfigs: localSecrets('a') } } },
    ],
  ])('is otherwise refused in a URL %s', (_, options) => {
    expect(errorsOf(edge(options))).toEqual([
      expect.stringMatching(/"http:\/\/\*\*\*@proxy".*kfleet\/proxy-password/s),
    ]);
  });
});

describe('several hubs', () => {
  const CURRENT = 'bootstrap-hub-kubeconfig-current-hub';
  const hubs = (genBootstrapKubeConfigStrategy) => ({
    multipleHubsConfig: { genBootstrapKubeConfigStrategy, bootstrapKubeConfigs: localSecrets('west', 'east') },
  });

  test.each([
    ['replace the current one, in order', { own: hubs(undefined) }, ['west', 'east']],
    ['can include the current one last', { global: hubs('IncludeCurrentHub') }, ['west', 'east', CURRENT]],
    [
      'include it in the older form',
      { global: hubs('Default'), own: { bootstrapKubeConfigs: localSecrets('north') } },
      ['north', CURRENT],
    ],
  ])('%s', (_, options, expected) => {
    const { spec, names } = agent(options);
    expect(spec.registrationConfiguration.bootstrapKubeConfigs).toEqual(localSecrets(...expected));
    expect(spec.registrationConfiguration.featureGates).toEqual([{ feature: 'MultipleHubs', mode: 'Enable' }]);
    expect(names('ExternalSecret').sort()).toEqual(expected.toSorted());
  });

  test.each([
    ['on the hub itself', { global: hubs('Default'), labels: LOCAL }],
    [
      'under an own config with the type None',
      { global: hubs('Default'), own: { bootstrapKubeConfigs: { type: 'None' } } },
    ],
  ])('do not apply %s', (_, options) => {
    const { spec, names } = agent(options);
    expect(spec.registrationConfiguration.bootstrapKubeConfigs).toBeUndefined();
    expect(names('ExternalSecret')).toEqual(['bootstrap-hub-kubeconfig']);
  });

  test('leave a gate that is mentioned alone', () => {
    const featureGates = [{ feature: 'MultipleHubs', mode: 'Disable' }];
    expect(agent({ own: { ...hubs('Default'), featureGates } }).spec.registrationConfiguration.featureGates).toEqual(
      featureGates,
    );
  });

  test("are copied from the hub's namespace under plain", () => {
    const more = ['west', 'east'].map((name) => secret('mce', name, { kubeconfig: `of ${name}` }));
    const { find } = plainAgent({ settings: { hub: { namespace: 'mce' } }, own: hubs('Default'), more });
    expect(secretText(find('Secret', 'west'), 'kubeconfig')).toBe('of west');
  });
});

test('gRPC adds config.yaml to the bootstrap Secret', () => {
  const settings = { hub: { grpc: { server: 'grpc.example.com:443', ca: CA.corp } } };
  const { bootstrap } = plainAgent({ settings, own: { registrationDriver: { authType: 'grpc' } } });
  expect(parse(secretText(bootstrap, 'config.yaml'))).toMatchObject({
    url: 'grpc.example.com:443',
    caData: base64(CA.corp),
    token: 'test-token-of-edge',
  });
});

test("plain takes the token of the cluster's generation", () => {
  const second = token('edge', 'the-second-token');
  second.metadata.name = 'edge-bootstrap-sa-token-2';
  const annotations = { 'kfleet/token-generation': '2' };
  const { find } = agent({ settings: { secrets: PLAIN }, annotations, more: [token('edge'), second] });
  expect(secretText(find('Secret', 'bootstrap-hub-kubeconfig'), 'kubeconfig')).toContain('the-second-token');
});
