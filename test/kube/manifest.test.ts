import {
  describeAction,
  describeObject,
  joinManifests,
  namespaceObject,
  namespaceYaml,
  parseManifest,
  parseObject,
} from '../../src/kube';
import { changedFields } from '../../src/kube/content';

const [a, b, c] = ['a', 'b', 'c'].map(namespaceObject);
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const HEAD = 'apiVersion: example.test/v1\nkind: Widget\nmetadata: {name: w}\n';

test('joining keeps the separator on a line of its own', () => {
  expect([joinManifests(), joinManifests('a: 1')]).toEqual(['', 'a: 1']);
  expect(joinManifests('a: 1', 'b: 2\n', 'c: 3')).toBe('a: 1\n---\nb: 2\n---\nc: 3');
});

test('blank documents are skipped, and order and duplicates kept', () => {
  const text = joinManifests('# note', namespaceYaml('b'), 'null', '', namespaceYaml('no'), namespaceYaml('b'));
  expect(parseManifest(text)).toEqual([b, namespaceObject('no'), b]);
  expect(parseManifest('')).toEqual([]);
});

test('JSON objects may follow each other, with or without a separator', () => {
  const braces = { ...a, note: '}"\\{' };
  const parts = [JSON.stringify(braces), JSON.stringify(b, null, '\t')];
  expect(parseManifest(parts.join(''))).toEqual([braces, b]);
  expect(parseManifest(joinManifests(...parts))).toEqual([braces, b]);
  expect(parseManifest('{apiVersion: v1, kind: Namespace, metadata: {name: a}}')).toEqual([a]);
});

test('lists are flattened to any depth, typed ones too', () => {
  const typed = { apiVersion: 'v1', kind: 'NamespaceList', items: [{ metadata: { name: 'c' } }] };
  const custom = { apiVersion: 'example.test/v1', kind: 'AllowList', metadata: { name: 'x' } };
  const text = JSON.stringify(list(a, list(list(b), list(), { ...list(), items: null }), typed, custom));
  expect(parseManifest(text)).toEqual([a, b, c, custom]);
});

test('scalars are read as kubectl reads them', () => {
  const { spec } = parseObject(`${HEAD}spec: [0644, 089, -0x10, 1_000, yes, Off, 2024-01-02, 12:30, 1.5, e1, "on"]`);
  expect(spec).toEqual([420, 89, -16, 1000, true, false, '2024-01-02', '12:30', 1.5, 'e1', 'on']);
});

test.each([
  [`${HEAD}---\nkind: Secret`, 'Document 2 has no apiVersion'],
  [JSON.stringify(list(a, { ...b, metadata: {} })), 'Document 1, item 2 has no metadata.name'],
  ['- canary', 'Document 1 is not a Kubernetes object'],
  ['a: 1\nb: !canary x', 'The manifest is not valid YAML or JSON (line 2)'],
])('%j is refused without being quoted', (text, message) => {
  expect(() => parseManifest(text)).toThrow(new Error(message));
});

test('a single object is counted after flattening', () => {
  expect(parseObject(JSON.stringify(list(a)))).toEqual(a);
  expect(() => parseObject(JSON.stringify(list(a, b)))).toThrow('has 2');
  expect(() => parseObject('')).toThrow('has 0');
});

test('objects are described without their version', () => {
  const ref = { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'agent', namespace: 'kube-system' } };
  expect(describeObject(ref)).toBe('kube-system:DaemonSet.apps/agent');
  expect(describeAction('created', a, { plan: true })).toBe('(plan) would have created "Namespace/a"');
});

test('a difference is a list of paths, without bookkeeping', () => {
  const before = { metadata: { generation: 1 }, spec: { list: [{ x: 1 }], longer: [], same: {} }, status: { a: 1 } };
  const after = {
    metadata: { generation: 2, labels: { 'a.b/c': 'd' } },
    spec: { list: [{ x: 2 }], longer: [1], same: {}, emptyDir: {}, status: 1 },
  };
  expect(changedFields(before, after)).toEqual([
    'metadata.labels["a.b/c"]',
    'spec.emptyDir',
    'spec.list[0].x',
    'spec.longer',
    'spec.status',
  ]);
});
