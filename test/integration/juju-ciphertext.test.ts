import { join } from 'node:path';
import { cluster } from '../support/inventory';
import { ageKey, repository, sopsRules, startHub } from './support/credentials';

const RECORD = 'inventory/.kfleet/edge/juju/apps.yaml';
const CONTROLLER = {
  apiVersion: 'kfleet/v1',
  kind: 'JujuController',
  metadata: { name: 'apps' },
  spec: { cluster: 'edge', image: 'example.com/juju:3.6' },
};

let hub;
beforeAll(async () => (hub = await startHub()));
afterAll(() => hub.stop());

test('synth needs the prepared ciphertext and hands it on, and sync never deletes it', async () => {
  const key = ageKey();
  const repo = repository(hub, { '.sops.yaml': sopsRules({ age: key.recipient }) });
  repo.declare([cluster('edge'), CONTROLLER]);
  expect(await repo.sync()).toMatchObject({ status: 0 });
  expect(await repo.synth()).toMatchObject({ status: 2, stderr: expect.stringContaining('kfleet juju prepare apps') });

  expect(await repo.command(['juju', 'prepare', '-f', join(repo.root, 'inventory')])).toMatchObject({ status: 0 });
  await repo.update();
  const { stringData } = repo.decrypt('dist/clusters/edge/46-juju-apps-secret.yaml', key);
  expect(stringData['admin-secret']).toMatch(/^[0-9a-f]{32}$/);
  expect(repo.leaks([stringData['admin-secret'], stringData['ca-private-key'].split('\n')[5]])).toEqual([]);

  const stored = repo.tree()[RECORD];
  repo.write({ [RECORD]: `<<<<<<< ours\n${stored}` });
  expect(await repo.synth()).toMatchObject({ status: 2, stderr: expect.stringContaining('are damaged') });
  repo.write({ [RECORD]: stored });
  repo.declare([cluster('other')]);
  await repo.update();
  expect(repo.tree()[RECORD]).toBe(stored);
});
