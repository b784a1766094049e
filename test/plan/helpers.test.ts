import { mergeKlusterletConfigs } from '../../src/plan/merge-configs';
import { resolveCaData, resolveProxy } from '../../src/plan/route';
import { base64, bundle, localSecrets } from '../support/agent';
import { CA } from '../support/inventory';

const server = (fields) => ({ hubKubeAPIServerConfig: fields });
const oldProxy = (fields) => ({ hubKubeAPIServerProxyConfig: fields });
const claims = (maxCustomClusterClaims) => ({ clusterClaimConfiguration: { maxCustomClusterClaims } });
const gates = (modes) => ({ featureGates: Object.entries(modes).map(([feature, mode]) => ({ feature, mode })) });
const hubs = (bootstrapKubeConfigs) => ({
  multipleHubsConfig: { genBootstrapKubeConfigStrategy: 'IncludeCurrentHub', bootstrapKubeConfigs },
});
const BOTH = { httpProxy: 'http://p', httpsProxy: 'https://p', caBundle: base64(CA.proxy) };

describe('mergeKlusterletConfigs', () => {
  test.each([
    ['gives an empty spec for none', undefined, undefined, {}],
    [
      'replaces a field whole',
      { nodePlacement: { nodeSelector: { a: 'b' } } },
      { nodePlacement: { tolerations: [] } },
      { nodePlacement: { tolerations: [] } },
    ],
    [
      "keeps what Go's empty values do not set",
      { pullSecret: { name: 'a' }, hubKubeAPIServerURL: 'https://g' },
      { pullSecret: {}, hubKubeAPIServerURL: '' },
      { pullSecret: { name: 'a' }, hubKubeAPIServerURL: 'https://g' },
    ],
    [
      'merges the server field by field',
      server({ url: 'https://g', proxyURL: 'http://g' }),
      server({ url: 'https://o' }),
      server({ url: 'https://o', proxyURL: 'http://g' }),
    ],
    [
      'puts own bundles before new global ones',
      server({ trustedCABundles: [bundle('a'), bundle('b')] }),
      server({ trustedCABundles: [bundle('b', 'own')] }),
      server({ trustedCABundles: [bundle('b', 'own'), bundle('a')] }),
    ],
    [
      'puts own gates before new global ones',
      gates({ A: 'Enable', B: 'Enable' }),
      gates({ B: 'Disable' }),
      gates({ B: 'Disable', A: 'Enable' }),
    ],
    ['takes more claims from the global', claims(30), claims(10), claims(30)],
    ['takes more claims from its own', claims(10), claims(30), claims(30)],
    [
      'fills the server from deprecated fields, HTTPS first',
      { hubKubeAPIServerURL: 'https://old', ...oldProxy(BOTH) },
      server({}),
      {
        hubKubeAPIServerURL: 'https://old',
        ...oldProxy(BOTH),
        ...server({ url: 'https://old', proxyURL: 'https://p' }),
      },
    ],
    [
      'fills nothing in a single config',
      undefined,
      { hubKubeAPIServerURL: 'https://old', ...server({}) },
      { hubKubeAPIServerURL: 'https://old', ...server({}) },
    ],
    [
      'reads the older form of several hubs',
      undefined,
      { bootstrapKubeConfigs: localSecrets('a') },
      hubs(localSecrets('a')),
    ],
    [
      'lets the older form switch several hubs off',
      hubs(localSecrets('a')),
      { bootstrapKubeConfigs: { type: 'None' } },
      hubs({ type: 'None' }),
    ],
  ])('%s', (_, global, own, expected) => {
    const before = JSON.stringify([global, own]);
    expect(mergeKlusterletConfigs(global, own)).toEqual(expected);
    expect(JSON.stringify([global, own])).toBe(before);
  });
});

describe('resolveProxy', () => {
  test.each([
    ['finds none by default', {}, undefined],
    ['prefers httpsProxy, with its CA', oldProxy(BOTH), { url: 'https://p', caData: CA.proxy }],
    ['gives httpProxy no CA', oldProxy({ ...BOTH, httpsProxy: '' }), { url: 'http://p' }],
    ['voids the deprecated proxy', { ...server({}), ...oldProxy(BOTH) }, undefined],
    ['gives another proxyURL no CA', { ...server({ proxyURL: 'https://q' }), ...oldProxy(BOTH) }, { url: 'https://q' }],
    [
      'keeps the CA of an equal proxyURL',
      { ...server({ proxyURL: 'https://p' }), ...oldProxy(BOTH) },
      { url: 'https://p', caData: CA.proxy },
    ],
  ])('%s', (_, config, expected) => {
    expect(resolveProxy(config)).toEqual(expected);
  });
});

describe('resolveCaData', () => {
  const trust = (serverVerificationStrategy) => ({
    ...server({ serverVerificationStrategy, proxyURL: 'https://p', trustedCABundles: [bundle('corp'), bundle('hub')] }),
    ...oldProxy(BOTH),
  });
  const oldCa = { hubKubeAPIServerCABundle: base64(CA.next) };

  test.each([
    ["is the hub's CA by default", {}, CA.hub],
    ['adds the bundles and the proxy, without repeats', trust(undefined), CA.hub + CA.corp + CA.proxy],
    ['leaves the hub out of custom bundles', trust('UseCustomCABundles'), CA.corp + CA.hub + CA.proxy],
    ["is nothing under the system's store", trust('UseSystemTruststore'), undefined],
    ['prefers the deprecated bundle', { ...oldCa, ...oldProxy(BOTH) }, CA.next + CA.proxy],
    ['voids the deprecated bundle', { ...oldCa, ...server({}) }, CA.hub],
  ])('%s', (_, config, expected) => {
    expect(resolveCaData(config, { hubCa: CA.hub, readBundle: ({ name }) => CA[name] })).toBe(expected);
  });

  test('says when it needs a way to read bundles', () => {
    expect(() => resolveCaData(trust(undefined))).toThrow('readBundle is needed for ConfigMap certs/corp');
  });
});
