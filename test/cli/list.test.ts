import { join } from 'node:path';
import { cluster, fleet } from '../support/inventory';
import { kfleet, scratch } from '../support/workspace';

const list = (documents, ...flags) =>
  kfleet(['list', '-f', join(scratch({ 'fleet.yaml': documents }), 'fleet.yaml'), ...flags]);

const FLEET = [
  fleet({
    klusterlet: { version: 'v1.3.0' },
    secrets: { provider: 'none' },
    gitops: { tool: 'argocd', repo: 'https://git.example.com/fleet.git' },
    overrides: [
      {
        selector: { matchLabels: { ring: 'canary' } },
        klusterlet: { version: 'v1.3.1' },
        gitops: { mode: 'manifestwork' },
        secrets: { provider: 'hub' },
      },
    ],
  }),
  cluster('oslo', { labels: { ring: 'canary', region: 'eu' } }),
  cluster('austin'),
];

test('it shows what each cluster gets, after the overrides', async () => {
  expect(await list(FLEET)).toMatchObject({
    status: 0,
    stdout:
      'CLUSTER  VERSION  HUB      MODE          PROVIDER  LABELS\n' +
      'austin   v1.3.0   default  push          none      -\n' +
      'oslo     v1.3.1   default  manifestwork  hub       region=eu,ring=canary\n',
  });
});

test('-l chooses clusters, and JSON has the same fields', async () => {
  const labels = { region: 'eu', ring: 'canary' };
  expect(JSON.parse((await list(FLEET, '-l', 'ring in (canary)', '--format', 'json')).stdout)).toEqual({
    clusters: [{ name: 'oslo', version: 'v1.3.1', hub: 'default', mode: 'manifestwork', provider: 'hub', labels }],
  });
  expect(await list(FLEET, '-l', 'ring=cannary')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('No cluster matches'),
  });
});

test('a fleet without gitops has no mode', async () => {
  const { stdout } = await list([fleet(), cluster('a')], '--format', 'json');
  expect(JSON.parse(stdout).clusters).toMatchObject([{ name: 'a', mode: null }]);
});
