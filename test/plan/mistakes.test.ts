import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { agent, base64, bundle, edge, errorsOf, plainAgent, warningsOf } from '../support/agent';
import { CA, cluster, configMap, fleet } from '../support/inventory';
import { pemKey } from '../support/mixed-fleet';
import { scratch } from '../support/workspace';

describe('a second CA in another form', () => {
  const der = new X509Certificate(CA.next).raw;
  const trusted = CA.next.replaceAll('CERTIFICATE', 'TRUSTED CERTIFICATE');

  test.each([
    ['PEM in base64', base64(CA.next)],
    ['DER in base64', der.toString('base64').replace(/.{64}/g, '$&\n')],
    ['binary DER', der],
    ['a TRUSTED CERTIFICATE', trusted],
  ])('is named as %s, with a command that converts it, and the kubeconfig stays as it was', (form, second) => {
    const folder = scratch({ second, 'ca.crt': Buffer.concat([Buffer.from(CA.hub), Buffer.from(second)]) });
    const { warnings, connection } = plainAgent({
      settings: { hub: { ca: undefined, caFile: join(folder, 'ca.crt') } },
    });
    expect(connection.ca).toBe(CA.hub);
    expect(warnings).toContain(`holds ${form}, which is left out`);
    const command = /prints for it: (.*)/.exec(warnings)[1].replace('<file>', 'second');
    expect(execFileSync('sh', ['-c', command], { cwd: folder, encoding: 'utf8' })).toBe(CA.next);
  });

  const ca = CA.hub + trusted;
  test.each([
    { own: { hubKubeAPIServerCABundle: base64(ca) } },
    { own: { hubKubeAPIServerProxyConfig: { httpsProxy: 'https://proxy', caBundle: base64(ca) } } },
    {
      own: { hubKubeAPIServerConfig: { trustedCABundles: [bundle('a')] } },
      more: [configMap('certs', 'a', { 'ca.crt': ca })],
    },
    { own: { registrationDriver: { authType: 'grpc' } }, settings: { hub: { grpc: { server: 'grpc:443', ca } } } },
    { settings: { klusterlet: { externalServerURLs: [{ url: 'https://edge', caBundle: base64(ca) }] } } },
  ])('is named wherever a CA can be given: %#', (options) => {
    expect(agent(options).warnings).toContain('holds a TRUSTED CERTIFICATE');
  });

  test('is named in the error when it is the only one', () => {
    expect(errorsOf(edge({ settings: { hub: { ca: base64(CA.hub) } } })).join()).toContain('base64 -d');
  });

  test('is not seen in a comment or a key', () => {
    expect(agent({ settings: { hub: { ca: `# Ours\n${CA.hub}${pemKey}` } } }).warnings).not.toContain('which is left');
  });
});

describe('one of our annotations', () => {
  test.each([
    [{ labels: { 'kfleet/pending': 'true' } }, 'Make it the annotation kfleet/pending.'],
    [{ labels: { 'kfleet.io/context': 'a' } }, 'Make it the annotation kfleet/context.'],
    [{ labels: { 'agent.open-cluster-management.io/klusterlet-config': 'a' } }, 'Make it the annotation agent.'],
    [{ annotations: { 'kfleet.io/pending': 'true' } }, 'Did you mean "kfleet/pending"?'],
    [{ annotations: { 'kfleet.example.com/tokenGeneration': '2' } }, 'Did you mean "kfleet/token-generation"?'],
    [{ annotations: { 'kfleet.pending': 'true' } }, 'Did you mean "kfleet/pending"?'],
    [{ own: {}, ownAnnotations: { 'kfleet.io/proxy-password': 'a' } }, 'Did you mean "kfleet/proxy-password"?'],
  ])('in %j gets a warning', (options, remedy) => {
    expect(agent(options).warnings).toContain(remedy);
  });

  test('gets one on an object for the hub', () => {
    const metadata = { name: 'shops', labels: { 'kfleet/hub': 'default' } };
    const set = { apiVersion: 'cluster.open-cluster-management.io/v1beta2', kind: 'ManagedClusterSet', metadata };
    expect(warningsOf([fleet(), cluster('a'), set]).join()).toContain('Make it the annotation kfleet/hub.');
  });

  test('is not seen in the keys of others', () => {
    const keys = { 'fleet.cattle.io/context': 'a', 'example.com/pending': 'a' };
    expect(agent({ labels: { ...keys, 'kfleet/ring': 'a' }, annotations: keys }).warnings).toBe('');
  });
});
