import { REPO } from '../gitops/support';
import { cluster, config, fleet, hostedOn, token, USES_CONFIG } from '../support/inventory';
import { PROVIDERS } from '../support/mixed-fleet';
import { diff, diffObjects, object, output } from './support';

const NAMES = Array.from({ length: 12 }, (_, index) => `c${index + 10}`);
const mirror = (host) => ({ registries: [{ source: 'quay.io/open-cluster-management', mirror: `${host}/ocm` }] });
const uses = (name) => ({ [USES_CONFIG]: name });

describe('a summary', () => {
  const fleetOf = (each, settings = {}) => output([fleet(settings), ...NAMES.map((name) => cluster(name, each(name)))]);
  const ring = (name) => ({ ring: name < 'c12' ? 'canary' : 'stable' });
  const old = fleetOf((name) => ({ labels: ring(name) }));

  test('has one line for a field, whatever its values, and puts the rare first', () => {
    const now = fleetOf((name) => ({
      labels: { ...ring(name), rack: name < 'c16' ? `r${name.slice(1)}` : 'r0', ...(name === 'c21' && { zone: 'z' }) },
    }));
    const { text, changes } = diff(old, now);
    expect(text.split('\n').slice(3)).toEqual([
      '  label zone none -> z: c21',
      '  label rack none -> r10: c10; none -> r11: c11; 4 more values in 4 clusters; none -> r0: c16, c17, c18, c19, c20, c21',
      '',
    ]);
    expect(changes).toHaveLength(8);
  });

  const upgraded = fleetOf((name) => ({ labels: ring(name) }), {
    overrides: [{ selector: { matchLabels: { ring: 'canary' } }, klusterlet: { version: 'v1.3.2' } }],
  });

  test('names the agents that restart, when they are few', () => {
    expect(diff(old, upgraded).text).toMatch(/^.*2 agents will restart\.\nRestarting: c10, c11\n/);
    expect(
      diff(
        old,
        fleetOf(() => ({}), { klusterlet: { version: 'v1.3.2' } }),
      ).text,
    ).not.toContain('Restarting');
  });

  test('counts by a label', () => {
    const gone = Object.entries(upgraded).filter(([path]) => !path.includes('/c21/'));
    const now = { ...Object.fromEntries(gone), ...output([fleet(), cluster('new')]) };
    const { text, markdown, json } = diff(old, now, { groupBy: 'ring' });
    expect(text).toContain(
      'By label\n  ring=canary: 2 clusters, 2 changed, 2 will restart\n' +
        '  ring=stable: 10 clusters, 1 removed, 1 with risks\n  without ring: 1 cluster, 1 added\n',
    );
    expect(markdown).toContain('- `ring=canary`: 2 clusters');
    expect(JSON.parse(json).groupBy).toMatchObject({
      label: 'ring',
      values: [{ value: 'canary', clusters: 2, restarts: 2 }, { value: 'stable', removed: 1 }, { value: null }],
    });
  });

  test('refuses to count by a label that no cluster has, before or after', () => {
    expect(() => diff(old, upgraded, { groupBy: 'rign' })).toThrow(/label "rign".*Did you mean "ring"\?/);
    const unlabelled = fleetOf(() => ({}));
    expect(diff(old, unlabelled, { groupBy: 'ring' }).text).toContain('without ring: 12 clusters');
  });

  test('gives each change as data, with a placeholder only where names differ', () => {
    const now = fleetOf((name) => ({
      labels: ring(name),
      annotations: { console: `https://${name}.c21.example.com` },
      spec: { leaseDurationSeconds: name === 'c10' ? 5 : undefined },
    }));
    expect(diff(old, now).groups).toEqual([
      {
        change: 'ManagedCluster spec.leaseDurationSeconds none -> 5',
        object: { kind: 'ManagedCluster', name: 'c10' },
        field: 'spec.leaseDurationSeconds',
        old: null,
        new: 5,
        risks: [],
        clusters: ['c10'],
      },
      expect.objectContaining({
        object: { kind: 'ManagedCluster', name: '<cluster>' },
        field: 'metadata.annotations.console',
        new: 'https://<cluster>.c21.example.com',
        clusters: NAMES,
      }),
    ]);
  });
});

describe.each([
  ['external-secrets', 'push'],
  ['external-secrets', 'manifestwork'],
  ['plain', 'pull'],
])('under %s and %s, a new cluster', (provider, mode) => {
  const pull = (name) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: 'teams', name },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': `{"auths":{"${name}":{}}}` },
  });
  const pulls = (name) => ({ pullSecret: { namespace: 'teams', name } });
  const inRegion = (region, name = region) => ({ labels: { region }, annotations: uses(name) });
  const running = {
    'a-odd': inRegion('eu', 'us'),
    agent: inRegion('eu'),
    hub: { ...inRegion('eu'), annotations: { ...uses('eu'), 'kfleet/token-generation': '1' } },
    us1: inRegion('us'),
  };
  const fleetOf = (clusters) =>
    output([
      fleet({ secrets: PROVIDERS[provider], gitops: { tool: 'argocd', repo: REPO, mode } }),
      config('eu', { ...mirror('eu.example.com'), ...pulls('ours') }),
      config('us', { ...mirror('us.example.com'), ...pulls('ours') }),
      config('own', {
        ...mirror('evil.example.com'),
        ...pulls('theirs'),
        hubKubeAPIServerConfig: { proxyURL: 'http://p.example.com' },
      }),
      pull('ours'),
      pull('theirs'),
      ...Object.entries(clusters).flatMap(([name, options]) => [cluster(name, options), token(name)]),
    ]);
  const adding = (options, name = 'new', old = running) => {
    const result = diff(fleetOf(old), fleetOf({ ...running, [name]: options }));
    const unlike = result.changes.flatMap((change) => /^new, and unlike its peers, (.*)/.exec(change)?.[1] ?? []);
    return { ...result, unlike, risks: result.risks.filter((risk) => risk !== 'plain-secret') };
  };

  test.each([
    ['new', 'eu'],
    ['x'.repeat(63), 'us'],
    ['klusterlet', 'eu'],
  ])('named %s that is like the others in %s needs no more words', (name, region) => {
    const options = inRegion(region);
    expect(adding({ ...options, labels: { ...options.labels, site: '7' } }, name)).toMatchObject({
      unlike: [],
      risks: [],
    });
  });

  test('shows its foreign mirror, its proxy and its pull secret', () => {
    const { unlike, risks, clusters } = adding(inRegion('eu', 'own'));
    expect(unlike).toEqual(
      expect.arrayContaining([
        'operator image eu.example.com/ocm/registration-operator -> evil.example.com/ocm/registration-operator',
        'proxy none -> http://p.example.com',
        expect.stringMatching(/image-pull-credentials.*(teams\/theirs|a credential changed)$/),
      ]),
    );
    expect([risks, clusters.restarts]).toEqual([['image-source'], []]);
  });

  test("is no risk with another region's mirror, which is shown all the same", () => {
    expect(adding(inRegion('us', 'eu'))).toMatchObject({
      unlike: expect.arrayContaining(['KlusterletConfig us -> eu']),
      risks: [],
    });
  });

  test('is compared when it stops being pending', () => {
    const own = inRegion('eu', 'own');
    const pending = { ...own, annotations: { ...own.annotations, 'kfleet/pending': 'true' } };
    expect(adding(own, 'new', { ...running, new: pending }).risks).toContain('image-source');
  });
});

test.each(['external-secrets', 'hub'])('under %s, a pull secret that no peer has is named', (provider) => {
  const old = [fleet({ secrets: PROVIDERS[provider] ?? { provider } }), cluster('a'), cluster('b')];
  const own = config('own', { pullSecret: { namespace: 'teams', name: 'theirs' } });
  const { text } = diff(output(old), output([...old, own, cluster('new', { annotations: uses('own') })]));
  expect(text).toMatch(/unlike its peers, .* is added, and reads \S*teams\/theirs: new/);
  expect(text).not.toContain('lacks');
});

test('a long list that is only reordered says so', () => {
  const list = (...items) => object('Thing', 't', { spec: { list: items.map((item) => item.repeat(60)) } });
  expect(diffObjects(list('a', 'b'), list('b', 'a')).changes).toEqual([
    'Thing t spec.list has the same items in another order',
  ]);
});

test("a new hosted cluster is not told apart by its peer's name", () => {
  const old = [fleet(), cluster('a'), cluster('b')];
  const { text } = diff(output(old), output([...old, cluster('new', { annotations: hostedOn('a') })]));
  expect(text).toContain('hosting cluster none -> a: new');
  expect(text).not.toContain('cluster name');
});
