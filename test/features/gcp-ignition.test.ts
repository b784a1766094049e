import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { KFLEET } from '../support/command';
import { CA } from '../support/inventory';
import { kfleet, scratch } from '../support/workspace';

const PATH = '/opt/openshift/manifests/cluster-infrastructure-02-config.yml';
const PREFIX = 'data:text/plain;charset=utf-8;base64,';
const SIGNED = 'https://storage.example.com/bucket/bootstrap.ign?X-Goog-Signature=hush';
const SHIM = `{"ignition":{"config":{"replace":{"source":"${SIGNED}"}},"version":"3.2.0"}}\n`;
const OTHER = { path: '/opt/openshift/tls/ca.key', mode: 384, contents: { source: 'data:,hush' } };
const IPS = ['--api-int-ip', '10.0.0.2', '--api-ip', '203.0.113.7'];

const manifest = (cloudLoadBalancerConfig) => ({
  kind: 'Infrastructure',
  status: { infrastructureName: 'shop-x7k2p', platformStatus: { gcp: { cloudLoadBalancerConfig } } },
});
const ignition = (...files) =>
  JSON.stringify({ ignition: { version: '3.2.0' }, storage: { files: [OTHER, ...files] } });
const withSource = (source) => ignition({ path: PATH, contents: { source } });
const withConfig = (config) => withSource(PREFIX + btoa(stringify(manifest(config))));

const edit = (text, args = IPS) =>
  kfleet(['provision', 'ignition', 'edit', join(scratch({ 'a.ign': text }), 'a.ign'), ...args]);
const shim = (url, ...args) =>
  kfleet(['provision', 'ignition', 'shim', '--url-file', join(scratch({ url }), 'url'), ...args]);

describe('edit', () => {
  const BOTH = { apiLoadBalancerIPs: ['203.0.113.7'], apiIntLoadBalancerIPs: ['10.0.0.2'] };

  test.each([
    [undefined, IPS, BOTH],
    [null, IPS, BOTH],
    [
      { apiIntLoadBalancerIPs: ['10.9.9.9'], ingressLoadBalancerIPs: ['10.0.0.9'] },
      IPS,
      { ...BOTH, ingressLoadBalancerIPs: ['10.0.0.9'] },
    ],
    [{}, IPS.slice(0, 2), { apiIntLoadBalancerIPs: ['10.0.0.2'] }],
  ])('sets the IPs in %j, and keeps the rest', async (clusterHosted, args, expected) => {
    const { stdout, stderr, status } = await edit(withConfig({ dnsType: 'ClusterHosted', clusterHosted }), args);
    const [other, edited] = JSON.parse(stdout).storage.files;
    expect([status, stderr, other]).toEqual([0, '', OTHER]);
    expect(parse(atob(edited.contents.source.replace(PREFIX, '')))).toEqual(
      manifest({ dnsType: 'ClusterHosted', clusterHosted: expected }),
    );
  });

  test.each([
    [ignition(), /does not hold/],
    [withConfig({ dnsType: 'PlatformDefault' }), /not ClusterHosted/],
    [withConfig(undefined), /not ClusterHosted/],
  ])('passes on what needs no edit, and says why (%#)', async (text, reason) => {
    expect(await edit(text)).toEqual({ status: 0, stdout: text, stderr: expect.stringMatching(reason) });
  });

  test.each([
    ['{"key": hush}', IPS, /not JSON/],
    ['["hush"]', IPS, /no ignition.version/],
    [withSource('data:,hush'), IPS, /not embedded/],
    [withSource(PREFIX + btoa('key: [hush')), IPS, /not valid YAML/],
    [ignition(), ['--api-int-ip', 'projects/p/addresses/a'], /not an IPv4/],
  ])('fails without quoting the file (%#)', async (text, args, message) => {
    const result = await edit(text, args);
    expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toContain('hush');
  });
});

describe('shim', () => {
  test('points at the URL', async () => {
    expect(await shim(`${SIGNED}\n`)).toEqual({ status: 0, stdout: SHIM, stderr: '' });
  });

  test('takes the URL from stdin', () => {
    const args = [KFLEET, 'provision', 'ignition', 'shim', '--url-file', '-'];
    expect(spawnSync(process.execPath, args, { input: SIGNED, encoding: 'utf8' }).stdout).toBe(SHIM);
  });

  test('trusts each certificate of a bundle', async () => {
    const folder = scratch({ good: CA.corp + CA.proxy, bad: 'text' });
    const { stdout } = await shim(SIGNED, '--ca-file', join(folder, 'good'));
    expect(JSON.parse(stdout).ignition.security.tls.certificateAuthorities).toEqual(
      [CA.corp, CA.proxy].map((pem) => ({ source: PREFIX + btoa(pem) })),
    );
    expect((await shim(SIGNED, '--ca-file', join(folder, 'bad'))).stderr).toMatch(/--ca-file .* no PEM/);
  });

  test('never repeats a URL that it refuses', async () => {
    const results = [
      ...(await Promise.all(['', SIGNED.replace('https', 'http'), `signed_url: ${SIGNED}`].map((url) => shim(url)))),
      await kfleet(['provision', 'ignition', 'shim', '--url-file', SIGNED]),
    ];
    expect(results).toEqual(Array(4).fill({ status: 2, stdout: '', stderr: expect.not.stringContaining('hush') }));
  });
});

describe('the output file', () => {
  test("is its owner's alone, even if it was not before", async () => {
    const folder = scratch({ old: 'old' });
    chmodSync(join(folder, 'old'), 0o644);
    for (const path of [join(folder, 'old'), join(folder, 'new')]) {
      expect(await shim(SIGNED, '-o', path)).toEqual({ status: 0, stdout: '', stderr: '' });
      expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual([SHIM, 0o600]);
    }
    expect(readdirSync(folder).sort()).toEqual(['new', 'old']);
  });

  test.each([
    ['dist/provision/shim.ign', /goes into Git/],
    ['link/shim.ign', /goes into Git/],
    ['link', /not a regular file/],
  ])('is not %s', async (path, message) => {
    const folder = scratch({ 'dist/provision/a.yaml': '' });
    symlinkSync(join(folder, 'dist/provision'), join(folder, 'link'));
    expect(await shim(SIGNED, '-o', join(folder, path))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
    expect(readdirSync(join(folder, 'dist/provision'))).toEqual(['a.yaml']);
  });
});
