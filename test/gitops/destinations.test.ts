import { errorsOf, warningsOf } from '../support/agent';
import { cluster, fleet, hostedOn } from '../support/inventory';
import { isApplication, LOCAL, sourceFolder, TOOLS, wired, wiredFleet } from './support';

const to = (destination) => ({ annotations: { 'kfleet/destination': destination } });
const guest = (name, host) => cluster(name, { annotations: hostedOn(host) });
const HERE = 'https://kubernetes.default.svc';

const targetOf = ({ spec }) =>
  spec.destination?.name ??
  spec.destination?.server ??
  spec.kubeConfig?.secretRef.name.replace(/-kubeconfig$/, '') ??
  HERE;

describe.each(TOOLS)('%s', (tool) => {
  const clusters = [
    cluster('edge'),
    cluster('renamed', to('prod-7')),
    cluster('hub', LOCAL),
    guest('on-edge', 'edge'),
    guest('on-renamed', 'renamed'),
    guest('on-hub', 'hub'),
  ];
  const [push, pull] = ['push', 'pull'].map((mode) => wired(tool, { mode }, clusters));

  test.each([
    ['edge', 'edge'],
    ['renamed', 'prod-7'],
    ['hub', HERE],
    ['on-edge', 'edge'],
    ['on-renamed', 'prod-7'],
    ['on-hub', HERE],
  ])('%s is pushed to %s, and its other half stays on the hub', (name, target) => {
    expect(targetOf(push.app(`klusterlet-${name}`))).toBe(target);
    expect(targetOf(push.app(`hub-${name}`))).toBe(HERE);
  });

  test('in pull mode, each cluster applies its own folder and those of its guests', () => {
    const entries = Object.keys(pull.folders).filter((folder) => folder.startsWith('gitops/pull/'));
    expect(entries.map((folder) => pull.folders[folder].filter(isApplication).map(sourceFolder))).toEqual([
      ['gitops/pull/edge', 'clusters/edge', 'clusters/on-edge'],
      ['gitops/pull/renamed', 'clusters/on-renamed', 'clusters/renamed'],
    ]);
    expect([...new Set(pull.applications.map(targetOf))]).toEqual([HERE]);
    expect(pull.folders['gitops/pull/edge'].map(({ kind }) => kind)).toContain(
      tool === 'flux' ? 'GitRepository' : 'AppProject',
    );
  });

  test('in pull mode, a destination is reported', () => {
    expect(pull.warnings).toContainEqual(expect.stringContaining('in pull mode'));
  });

  test.each(['two words', 'http://edge.example.com'])('the destination %j is refused', (value) => {
    expect(errorsOf([wiredFleet(tool), cluster('edge', to(value))])).toEqual([
      expect.stringContaining('kfleet/destination'),
    ]);
  });

  test.each([
    [
      'two agents on one destination',
      [cluster('a'), cluster('b', to('a'))],
      'Klusterlet klusterlet on the destination a',
    ],
    ['two agents on the hub', [cluster('a', LOCAL), cluster('b', LOCAL)], 'Klusterlet klusterlet on the hub'],
    [
      "a hosted agent's namespace that is a cluster's on the hub",
      [cluster('hub', LOCAL), guest('a', 'hub'), cluster('klusterlet-a')],
      'Namespace klusterlet-a on the hub',
    ],
  ])('%s: refused', (_, documents, object) => {
    expect(errorsOf([wiredFleet(tool), ...documents])).toContainEqual(expect.stringContaining(object));
  });

  test.each(['push', 'pull'])('a hosted cluster and its host may not share a namespace in %s mode', (mode) => {
    const settings = wiredFleet(tool, { mode }, { klusterlet: { operatorNamespace: 'klusterlet-a' } });
    expect(errorsOf([settings, cluster('host'), guest('a', 'host')])).toEqual([
      expect.stringContaining('Namespace klusterlet-a'),
    ]);
  });
});

test.each([
  ['https://edge.example.com:6443', { server: 'https://edge.example.com:6443' }],
  ['arn:aws:eks:eu-west-1:1:cluster/edge', { name: 'arn:aws:eks:eu-west-1:1:cluster/edge' }],
  ['in-cluster', { server: HERE }],
])('Argo CD takes the destination %s', (value, destination) => {
  expect(wired('argocd', {}, [cluster('edge', to(value))]).app('klusterlet-edge').spec.destination).toEqual(
    destination,
  );
});

test('one kubeconfig for two clusters is refused', () => {
  const documents = [wiredFleet('flux', { kubeConfig: { name: 'admin' } }), cluster('a'), cluster('b')];
  expect(errorsOf(documents)).toContainEqual(expect.stringContaining('takes {cluster}'));
});

test('a destination without gitops is reported', () => {
  expect(warningsOf([fleet(), cluster('edge', to('prod-7'))])).toEqual([expect.stringContaining('has no gitops')]);
});
