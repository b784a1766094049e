import { parse } from 'yaml';
import { buildBootstrapKubeconfig, fillText, staleKubeconfigReasons } from '../../src';
import { grpcConfigText } from '../../src/secrets/kubeconfig';
import { CA } from '../support/inventory';
import { pemKey } from '../support/mixed-fleet';

const server = 'https://hub.example.com:6443';
const settings = { server, caData: CA.hub, proxyUrl: 'http://me:hunter2@proxy:3128' };
const stored = buildBootstrapKubeconfig({ ...settings, token: 'the-token' });

describe('stored formats: one changed byte restarts every agent', () => {
  test('the bootstrap kubeconfig', () => {
    expect(stored).toBe(`apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: ${btoa(CA.hub)}
    proxy-url: http://me:hunter2@proxy:3128
    server: https://hub.example.com:6443
  name: default-cluster
contexts:
- context:
    cluster: default-cluster
    namespace: default
    user: default-auth
  name: default-context
current-context: default-context
kind: Config
users:
- name: default-auth
  user:
    token: the-token
`);
  });

  test('the gRPC configuration', () => {
    const text = grpcConfigText({ server, grpc: { server: 'grpc.example.com:443', caData: CA.hub } }, 'edge');
    expect(fillText(text, () => 'the-token')).toBe(
      `caData: ${btoa(CA.hub)}\nkeepAliveConfig: {}\ntoken: the-token\nurl: grpc.example.com:443\n`,
    );
  });
});

describe('buildBootstrapKubeconfig', () => {
  const read = (more) => parse(buildBootstrapKubeconfig({ server, token: 't', ...more }), { version: '1.1' });

  test.each([
    ['empty settings are left out', { caData: '', caFile: '', proxyUrl: '' }, {}],
    ['a CA file stands alone', { caFile: '/ca.crt' }, { 'certificate-authority': '/ca.crt' }],
    ['CA data wins over a file', { caData: CA.hub, caFile: '/ca.crt' }, { 'certificate-authority-data': btoa(CA.hub) }],
    [
      'only distinct certificates survive, in order',
      { caData: `# note\n${CA.next.replaceAll('\n', '\r\n')}${pemKey}${CA.hub}${CA.next}` },
      { 'certificate-authority-data': btoa(CA.next + CA.hub) },
    ],
  ])('%s', (_, more, expected) => {
    expect(read(more).clusters[0].cluster).toEqual({ server, ...expected });
  });

  test.each(['no', '0123', '1e3', 'a: b', '#x', 'Hole_token', 'Hole_tokenHole_', '"a"\nb', '---', '\u0085\u007f'])(
    '%j stays that string, as an id and as a token',
    (text) => {
      expect(read({ id: text, token: text })).toMatchObject({
        clusters: [{ name: text }],
        users: [{ user: { token: text } }],
      });
    },
  );

  test.each([
    ['plain http', { server: 'http://hub.example.com' }, 'https URL'],
    ['an empty token', { token: '' }, 'no value for the token'],
    ['a cut-off certificate', { caData: CA.hub.slice(0, 200) }, 'cut off'],
    [
      'a proxy password that is only named',
      { proxyUrl: 'http://me@proxy', proxyPassword: { namespace: 'a', name: 'b' } },
      'no value for key password of Secret a/b',
    ],
  ])('it refuses %s', (_, more, message) => {
    expect(() => read(more)).toThrow(message);
  });
});

describe('staleKubeconfigReasons', () => {
  test.each([
    [{}, []],
    [{ caData: CA.hub + CA.hub, caFile: '/ignored', id: 'default-cluster' }, []],
    [{ server: 'https://new' }, [`its server is ${server}, not https://new`]],
    [{ proxyUrl: undefined }, ['its proxy is http://me@proxy:3128, not none']],
    [{ proxyUrl: 'http://me:other@proxy:3128' }, ['the password of its proxy differs']],
    [{ caData: CA.hub + CA.next }, ['its CA data differs']],
    [{ caData: undefined, caFile: '/ca.crt' }, ['its CA file is none, not /ca.crt', 'its CA data differs']],
    [{ id: 'rebuilt' }, ['its cluster name is default-cluster, not rebuilt']],
  ])('change %# gives its reasons', (change, reasons) => {
    expect(staleKubeconfigReasons(stored, { ...settings, ...change })).toEqual(reasons);
  });

  test.each([
    ['http://me:hunter2', 'me:hunter2', 'its proxy differs'],
    ['https://hub', 'https://a-token@hub', 'its server differs'],
  ])('a malformed address in place of %s is not quoted', (good, bad, reason) => {
    expect(staleKubeconfigReasons(stored.replace(good, bad), settings)).toEqual([reason]);
  });

  test('neither layout nor token makes it stale', () => {
    expect(staleKubeconfigReasons(JSON.stringify(parse(stored.replace('the-token', 'x'))), settings)).toEqual([]);
  });

  test.each(['', '[]', 'token: "the-token', 'current-context: gone\nclusters: 3'])('%j is no kubeconfig', (text) => {
    expect(staleKubeconfigReasons(text, settings)).toEqual(['it is not a kubeconfig with a current context']);
  });
});
