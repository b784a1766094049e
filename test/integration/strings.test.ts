import { join } from 'node:path';
import fc from 'fast-check';
import { buildBootstrapKubeconfig } from '../../src';
import { embeddedScalar, embeddedYaml } from '../../src/formats/embedded-yaml';
import { LABEL_VALUE } from '../../src/formats/syntax';
import { toYaml } from '../../src/output/yaml';
import { anyFleet, inventoryOf, objectsIn, outputOf, seeded } from '../support/generated-fleet';
import { cluster, fleet, token } from '../support/inventory';
import { render, scratch } from '../support/workspace';
import { output, readWithKubectl } from './support/offline';

const sample = (arbitrary, numRuns = 600) => fc.sample(arbitrary, { seed: 7, numRuns });
const madeOf = (units, maxLength = 7) =>
  fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength, size: 'max' });

const KNOWN = (
  'on off yes no y n Y NO True ~ null Null 0123 0o17 1e3 1_000 0x1f 12:30 2024-01-01 = << ' +
  '0O17 0X1F 0B11 1_0e3 4.10 .inf -.Inf .NaN 0b-1 1e999 --- ... ${HOME} {{x}}'
).split(' ');

const STRINGS = Object.entries({
  'known traps': KNOWN,
  'number-like': [
    ...sample(madeOf('0011789__..+-eExXoObBf:', 5), 3000),
    ...sample(fc.stringMatching(/^[-+]?(0[xXoObB])?[-_]?[01_]{1,3}\.?[0-9_]{0,2}([eEp][-+]?[0-9_])?$/), 1500),
  ],
  'date-like': sample(
    fc.stringMatching(/^20[0-2]\d-0?[1-9]-[012]?[1-8]([Tt ]1?\d:[0-5]?\d:[0-5]?\d([.,]\d)?(Z| Z|\+01:00| -5)?)?$/),
  ),
  punctuation: sample(madeOf(' -?:,[]{}#&*!|>\'"%@`\\a<=~')),
  'multi-line': sample(madeOf(['\n', '\n', '\n', ' ', 'a', 'b', '---', '...', '#', ': ', '"', '\t', '\r'])),
  'control characters': sample(madeOf('a \n\0\x07\b\t\v\f\r\x1b\x7f\x80\x85\x9f\xa0\u2028\u2029\ufeff\ufffe\uffff')),
  unicode: sample(
    fc.string({
      unit: fc.oneof(fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }), madeOf('é日😀 \n', 1)),
      minLength: 1,
    }),
  ),
}).map(([name, strings]) => [name, [...new Set(strings)]]);

const holder = (items) => ({
  apiVersion: 'example.com/v1',
  kind: 'Strings',
  metadata: { name: 'strings' },
  spec: items,
});

const kustomize = (text) =>
  output('kustomize', ['build', scratch({ 'kustomization.yaml': 'resources: [all.yaml]', 'all.yaml': text })]);

// kustomize passes every object through JSON and reads that as YAML, which no way of writing these survives.
const BEYOND_KUSTOMIZE = /[\x7f-\x9f\ufffe\uffff]/;

// It also writes annotations again in a style of its own, in which it cannot read several lines that begin with a tab.
const BEYOND_KUSTOMIZE_ANNOTATIONS = /^\t[^]*\n/;

const ROUTES = [
  ['directly', (text) => text, () => true],
  ['after kustomize', kustomize, (text) => !BEYOND_KUSTOMIZE.test(text)],
];

function viewKubeconfig(config) {
  const flags = ['--kubeconfig', join(scratch({ config }), 'config'), '--raw', '--minify', '-o', 'json'];
  return JSON.parse(output('kubectl', ['config', 'view', ...flags]));
}

/** A document that no YAML emitter had a hand in. */
const asciiJson = (document) =>
  `${JSON.stringify(document).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;

/** The strings that did not arrive, each with what came in its place. */
const changed = (strings, arrived) => strings.map((text, index) => [text, arrived[index]]).filter(([a, b]) => a !== b);

describe.each(ROUTES)('kubectl reads a manifest %s', (_, route, canPass) => {
  test.each(STRINGS)('%s: as keys, values and list items', (_, all) => {
    const strings = all.filter(canPass);
    // kustomize also loses a `<<` key. Kubernetes allows no such key.
    const keys = strings.map((text) => (route === kustomize && text === '<<' ? 'x' : text));
    const items = strings.map((text, index) => ({ key: { [keys[index]]: 'x' }, list: [text], value: text }));
    const [{ spec }] = readWithKubectl(route(toYaml([holder(items)])));
    expect(
      changed(
        keys,
        spec.map(({ key }) => Object.keys(key)[0]),
      ),
    ).toEqual([]);
    expect(
      changed(
        strings,
        spec.map(({ list }) => list[0]),
      ),
    ).toEqual([]);
    expect(
      changed(
        strings,
        spec.map(({ value }) => value),
      ),
    ).toEqual([]);
  });

  test('from the inventory to labels, annotations and the token in a kubeconfig', () => {
    const labels = Object.fromEntries(
      KNOWN.filter((text) => LABEL_VALUE.pattern.test(text)).map((text) => [text, text]),
    );
    // The API server limits the size of an object's annotations.
    const strings = ['', ...STRINGS.flatMap(([, all]) => all.filter(canPass).slice(0, 200))];
    const notes = strings.filter((text) => route !== kustomize || !BEYOND_KUSTOMIZE_ANNOTATIONS.test(text));
    const annotations = Object.fromEntries(notes.map((text, at) => [`agent.open-cluster-management.io/${at}`, text]));
    // Space around a token is dropped on purpose.
    const secret = `a${strings.join('')}z`;
    const documents = [
      fleet({ secrets: { provider: 'plain' } }),
      cluster('0123', { labels, annotations }),
      token('0123', secret),
    ];
    const { files } = render(documents.map(asciiJson));

    const paths = ['hub/0123/50-managed-cluster', 'clusters/0123/50-klusterlet', 'clusters/0123/30-bootstrap-secret'];
    const objects = readWithKubectl(route(paths.map((path) => files[`${path}.yaml`]).join('')));
    const { ManagedCluster, Klusterlet, Secret } = Object.fromEntries(objects.map((each) => [each.kind, each]));
    expect(ManagedCluster.metadata).toMatchObject({ name: '0123', labels, annotations });
    expect(Klusterlet.spec.registrationConfiguration.clusterAnnotations).toEqual(annotations);
    expect(viewKubeconfig(Secret.stringData.kubeconfig).users[0].user.token).toBe(secret);
  });

  test.each(STRINGS)('%s: inside an embedded file', (_, strings) => {
    const holes = strings.map((text) => `- token: ${embeddedScalar(text)}\n`).join('');
    const files = [embeddedYaml(holder(strings)), `${embeddedYaml(holder(undefined))}spec:\n${holes}`];
    const [{ spec: delivered }] = readWithKubectl(route(toYaml([holder(files)])));
    expect(delivered).toEqual(files);
    expect(changed(strings, readWithKubectl(delivered[0])[0].spec)).toEqual([]);
    expect(
      changed(
        strings,
        readWithKubectl(delivered[1])[0].spec.map(({ token }) => token),
      ),
    ).toEqual([]);
  });
});

test('kubectl reads the output of generated fleets as the other properties do', () => {
  const outputs = fc.sample(anyFleet, seeded(8)).map((description) => outputOf(inventoryOf(description)));
  // Stored ciphertext is passed on as it is, and has no --- of its own here.
  const texts = [...new Set(outputs.flatMap(Object.values))].filter((text) => !text.includes('"Ciphertext"'));
  const arrived = readWithKubectl(texts.join(''));
  for (const { metadata } of arrived) {
    delete metadata.labels['read-by'];
    if (Object.keys(metadata.labels).length === 0) delete metadata.labels;
  }
  expect(arrived).toEqual(objectsIn({ 'all/all.yaml': texts.join('') }, 'all'));
});

test('what is left out after kustomize is lost there even from JSON', () => {
  const json = (spec) => JSON.stringify(holder('SPEC')).replace('"SPEC"', spec);
  for (const code of ['007f', '0080', '009f', 'fffe', 'ffff']) {
    expect(() => kustomize(json(`"\\u${code}"`))).toThrow('control characters are not allowed');
  }
  expect(readWithKubectl(kustomize(json('"a\\u0085b"')))[0].spec).toBe('a b');
  expect(readWithKubectl(kustomize(json('{"<<": {"a": "b"}}')))[0].spec).not.toHaveProperty('<<');
});

test('kustomize refuses such an annotation although it is quoted', () => {
  const text = 'apiVersion: v1\nkind: A\nmetadata:\n  name: a\n  annotations: { a: "\\ta\\nb" }\n';
  expect(() => kustomize(text)).toThrow('found a tab character');
});

test("client-go reads awkward strings as a kubeconfig's cluster name and token", () => {
  const strings = ['no', '0123', '0X1F', '1_0e3', '2024-01-01', '=', '<<', '*a', 'a: b', '"a"\nb', 'a\x7f\x85é'];
  const arrived = strings.map((text) => {
    const config = buildBootstrapKubeconfig({ server: 'https://hub.example.com', id: text, token: text });
    const { clusters, users } = viewKubeconfig(config);
    return [clusters[0].name, users[0].user.token];
  });
  expect(arrived).toEqual(strings.map((text) => [text, text]));
});
