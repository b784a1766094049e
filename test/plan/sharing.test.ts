import { join } from 'node:path';
import { planFleet } from '../../src/plan/fleet';
import { cluster, fleet } from '../support/inventory';
import { refusal, scratch } from '../support/workspace';

const SETTINGS = fleet({
  klusterlet: { images: { tlsProfileSync: 'example.com/sync:v1' } },
  overrides: [{ selector: { matchLabels: { ring: 'canary' } }, klusterlet: { version: 'v2.0.0' } }],
});
const NODE_SELECTOR = 'open-cluster-management/nodeSelector';

const agentsOf = (...clusters) =>
  planFleet([join(scratch({ 'fleet.yaml': [SETTINGS, ...clusters] }), 'fleet.yaml')]).clusters.map(
    ({ agent }) => agent,
  );

test('clusters that differ only in what no rule reads share their settings', () => {
  const [a, b] = agentsOf(cluster('a', { labels: { site: 'a' } }), cluster('b', { labels: { site: 'b' } }));
  expect(b.images).toBe(a.images);
  expect([a.clusterName, b.clusterName]).toEqual(['a', 'b']);
});

test.each([
  ['an override', { labels: { ring: 'canary' } }],
  ['its vendor', { labels: { vendor: 'OpenShift' } }],
  ['being the hub', { labels: { 'local-cluster': 'true' } }],
  ['an annotation', { annotations: { [NODE_SELECTOR]: '{"a":"b"}' } }],
  ['its version', { status: { version: { kubernetes: 'v1.15.0' } } }],
])('a cluster that differs by %s is planned as if it were alone', (_, traits) => {
  const [usual, other] = agentsOf(cluster('a'), cluster('b', traits));
  expect([other]).toEqual(agentsOf(cluster('b', traits)));
  expect({ ...other, clusterName: 'a' }).not.toEqual(usual);
});

test('a problem is reported for each cluster that has it', () => {
  const broken = (name) => cluster(name, { annotations: { [NODE_SELECTOR]: '{' } });
  const errors = refusal([SETTINGS, broken('a'), broken('b')]).problems.filter(({ severity }) => severity === 'error');
  expect(errors).toMatchObject([{ clusters: ['a', 'b'], placeCount: 2 }]);
});
