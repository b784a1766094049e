import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { cluster } from '../support/inventory';
import { kfleet, scratch } from '../support/workspace';
import { startLive } from './support/live';
import { run, tool } from './support/tools';

const AGENT = ['-n', 'open-cluster-management-agent'];

let live, env;

beforeAll(async () => {
  live = await startLive();
  env = { ...live.env, PATH: `${dirname(tool('sops'))}:${process.env.PATH}` };
});
afterAll(() => live.stop());

function repository(secrets, files) {
  const folder = scratch({ 'fleet.yaml': [live.fleet({ secrets }), cluster('edge')], ...files });
  return { folder, command: (...args) => kfleet([...args, '-f', folder], env) };
}

const bootstrapSecret = () => live.cluster.get(['secret', 'bootstrap-hub-kubeconfig', ...AGENT]);

test('under sops, apply joins before and after a sync, and never sends ciphertext', async () => {
  const recipient = /age1\w+/.exec(run('age-keygen', []).stdout)[0];
  const { command } = repository({ provider: 'sops' }, { '.sops.yaml': `creation_rules: [{ age: ${recipient} }]\n` });
  expect((await command('apply')).status).toBe(0);
  const first = bootstrapSecret();
  expect(atob(first.data.kubeconfig)).toContain(live.hub.server);

  expect((await command('credentials', 'sync')).status).toBe(0);
  expect(await command('apply')).toMatchObject({ status: 0, stdout: '' });
  expect(bootstrapSecret()).toEqual(first);
});

test('under sealed-secrets, it makes a Secret that the controller may adopt, and applies the SealedSecret once it can', async () => {
  live.cluster.kubectl(['delete', 'secret', 'bootstrap-hub-kubeconfig', ...AGENT]);
  const { folder, command } = repository({ provider: 'sealed-secrets', certFile: 'sealing.crt' });
  const request = [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-subj',
    '/CN=sealing',
    '-keyout',
    join(scratch(), 'key'),
  ];
  execFileSync('openssl', [...request, '-out', join(folder, 'sealing.crt')], { stdio: 'ignore' });
  expect((await command('credentials', 'sync')).status).toBe(0);

  expect(await command('apply')).toMatchObject({ status: 0, stdout: expect.stringMatching(/skipped .*SealedSecret/) });
  expect(bootstrapSecret().metadata.annotations['sealedsecrets.bitnami.com/managed']).toBe('true');
  live.cluster.installCrds('sealed-secrets');
  expect(await command('apply')).toMatchObject({ status: 0, stdout: expect.stringMatching(/created .*SealedSecret/) });
});
