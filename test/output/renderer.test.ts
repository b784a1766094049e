import { ApiObject, App, Chart, Lazy } from 'cdk8s';
import { describeKubeconfigSecret } from '../../src/constructs/secrets';
import { addObject, Draft } from '../../src/formats/api-objects';
import { HEADER } from '../../src/output/header';
import { Renderer } from '../../src/output/renderer';
import { toYaml } from '../../src/output/yaml';
import { parseObjects } from '../support/workspace';

test('a stored delivery gets the header, and no other change', () => {
  const text = "kind:   Secret # unsorted, untidy\napiVersion: 'v1'\nsops:\n    mac: ENC[abc]\n";
  const secret = describeKubeconfigSecret({ name: 'a', source: { namespace: 'b', name: 'c' } });
  const provider = { deliver: () => ({ kind: 'stored', text }) };
  expect(new Renderer().render({ id: '30', secret, provider })).toBe(HEADER + text);
});

test('objects are laid out for review: identity first, block text, no folding and no anchors', () => {
  const [shared, long] = [{ b: 'x', a: 'z' }, 'word '.repeat(40).trim()];
  const object = { data: { long, file: 'a\nb\n' }, metadata: { labels: shared, name: 'x', annotations: shared } };
  expect(toYaml([{ ...object, kind: 'K', apiVersion: 'v1' }])).toBe(`---
apiVersion: v1
kind: K
metadata:
  name: x
  annotations:
    a: z
    b: x
  labels:
    a: z
    b: x
data:
  file: |
    a
    b
  long: ${long}
`);
});

test.each('on no y ~ null 0123 0o17 0O17 0X1F 0B11 1e3 1_000 1_0e3 4.10 12:30 2024-01-01 2024-1-1 = <<'.split(' '))(
  '%s is quoted, as a key and as a value',
  (text) => {
    expect(toYaml([{ [text]: text }])).toBe(`---\n"${text}": "${text}"\n`);
  },
);

test('a string is written the same when the emitter has seen it before', () => {
  const texts = ['bare', 'a: b', 'on', '1e3', '0X1F', '', 'two\nlines', '-', 'k'.repeat(1025), 'true', 'null'];
  const object = { values: [...texts, true, 1000, null], keys: Object.fromEntries(texts.map((text) => [text, text])) };
  const first = toYaml([object]);
  expect(parseObjects(first)).toEqual([object]);
  expect(toYaml([object])).toBe(first);
});

test.each([
  ['a null', { metadata: { name: 'a' }, spec: { gone: null } }],
  ['a token', { metadata: { name: 'a' }, spec: { size: Lazy.any({ produce: () => 1 }) } }],
  ['empty labels', { metadata: { name: 'a', labels: { gone: undefined }, finalizers: [] } }],
  ['no name', { metadata: {} }],
  ['nothing special', { metadata: { name: 'a' }, spec: { empty: {}, list: [], gone: undefined } }],
])('a draft gives what toJson gives, for an object with %s', (_, props) => {
  const build = (scope, id) => addObject(scope, id, ApiObject, { apiVersion: 'v1', kind: 'K', ...props });
  const chart = new Chart(new App(), 'draft');
  build(chart, 'piece');
  expect(toYaml(new Draft().objectsOf(build))).toBe(toYaml(chart.toJson()));
});
