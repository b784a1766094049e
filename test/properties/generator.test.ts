import fc from 'fast-check';
import { SETTINGS } from '../support/fleet-settings';
import { anyFleet, inventoryOf, outputOf, ownerOf, seeded, withAllTwins } from '../support/generated-fleet';

// A property says nothing of what its generator never makes.

test('the first 20 fleets, which the fast path is tested on, have every provider, tool, mode and kind of file', () => {
  const outputs = fc.sample(anyFleet, seeded(20)).map((description) => outputOf(inventoryOf(description)));
  const all = [...new Set(outputs.flatMap((files) => Object.entries(files).flat()))].join('\n');
  const wanted = [
    ...['ExternalSecret', 'PushSecret', 'Application', 'Kustomization', 'GitRepository'].map((kind) => `kind: ${kind}`),
    ...['Singleton', 'Default', 'Hosted', 'SingletonHosted'].map((mode) => `mode: ${mode}\n`),
    ...[
      '"Ciphertext"',
      'provider: sops',
      'gitops/pull/',
      '10-applier',
      'fleet/10-approver',
      'kubernetes.default.svc:443',
    ],
    ...['30-hub-', '30-managed-kubeconfig', '30-operator-pull-secret', 'proxy.example.com', 'mirror.example.com'],
    'x'.repeat(63),
  ];
  expect(wanted.filter((text) => !all.includes(text))).toEqual([]);
});

test('every value of every setting changes the files of a cluster', () => {
  const gitops = { tool: 'flux', repo: 'https://git.example.com/fleet.git' };
  const live = new Set();
  for (const [provider, base] of [
    ['external-secrets', { 'fleet klusterlet pullSecret': { name: 'pull' } }],
    ['sops', { 'labels vendor': 'OpenShift', 'config registrationDriver': { authType: 'grpc' } }],
  ]) {
    const description = withAllTwins({ provider, gitops }, base);
    const texts = {};
    for (const [path, text] of Object.entries(outputOf(inventoryOf(description)))) {
      // The label and the annotation by which a cluster gets its settings are no effect of those.
      const own = text.replace(/^ *(labels:|profile: .*|agent.*klusterlet-config: .*)\n/gm, '');
      if (ownerOf(path)) (texts[ownerOf(path)] ??= []).push(own.replaceAll(ownerOf(path), 'NAME'));
    }
    for (const [name, settings] of Object.entries(description.clusters)) {
      if (texts[name].sort().join() === texts['the-base'].sort().join()) continue;
      const own = Object.entries(settings).filter(([key, value]) => value !== base[key]);
      for (const choice of own) live.add(JSON.stringify(choice));
    }
  }
  const all = Object.entries(SETTINGS).flatMap(([name, values]) =>
    values.map((value) => JSON.stringify([name, value])),
  );
  expect(all.filter((choice) => !live.has(choice))).toEqual([]);
});
