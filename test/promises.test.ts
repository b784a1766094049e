import { cpSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { renderFleet } from '../src/output/folders';
import { planFleet } from '../src/plan/fleet';
import { KFLEET, node } from './support/command';
import { cluster, config, fleet, USES_CONFIG } from './support/inventory';
import { CLUSTER_NAMES, CREDENTIALS, mixedFleet, PRIVATE_KEY, PROVIDERS } from './support/mixed-fleet';
import { kfleet, parseObjects, PROJECT, readTree, render, scratch } from './support/workspace';

// Promises 4 and 5 are in output/write.test.ts and output/interruption.test.ts.

describe('promise 1: synth is a pure function of its files', () => {
  const example = join(PROJECT, 'charts/inventory');

  test('the committed dist is a fresh render of charts/inventory', () => {
    expect(Object.fromEntries(renderFleet(planFleet([example])))).toEqual(readTree(join(PROJECT, 'dist')));
  });

  test.each([
    ['time zone and locale', { TZ: 'Pacific/Kiritimati', LANG: 'tr_TR.UTF-8', LC_ALL: 'tr_TR.UTF-8' }],
    [
      'set of CDK8S_ variables',
      {
        CDK8S_OUTDIR: 'elsewhere',
        CDK8S_DISABLE_SORT: '1',
        CDK8S_LEGACY_HASH: '1',
        CDK8S_RECORD_CONSTRUCT_METADATA: 'true',
      },
    ],
  ])('another working directory and %s give the same bytes, and no other file', (_, env) => {
    const [cwd, inventory] = [scratch(), scratch()];
    cpSync(example, inventory, { recursive: true });
    expect(node([KFLEET, 'synth', '-f', inventory, '-o', '.'], { cwd, env }).status).toBe(0);
    expect(readTree(cwd)).toEqual(readTree(join(PROJECT, 'dist')));
  });

  test('a clock set past the expiry of every CA gives the same bytes', () => {
    const before = render(mixedFleet()).files;
    jest.useFakeTimers({ now: new Date('2200-01-01') });
    try {
      expect(render(mixedFleet()).files).toEqual(before);
    } finally {
      jest.useRealTimers();
    }
  });
});

describe.each(['external-secrets', 'plain'])('promise 2, under %s', (provider) => {
  const documents = mixedFleet(provider);
  const original = render(documents).files;

  test('the order of documents and files does not matter', () => {
    const { length } = documents;
    const orders = fc.shuffledSubarray(documents, { minLength: length });
    const places = fc.array(fc.constantFrom('a.yaml', 'Z.yml', 'm/b.yaml'), { minLength: length, maxLength: length });
    const property = fc.property(orders, places, (shuffled, paths) => {
      const files = {};
      shuffled.forEach((document, index) => (files[paths[index]] ??= []).push(document));
      expect([...renderFleet(planFleet([scratch(files)]))]).toEqual(Object.entries(original));
    });
    fc.assert(property, { seed: 2, numRuns: 8 });
  });

  test("editing one cluster changes only that cluster's files", () => {
    const edits = fc.constantFrom(
      { labels: { ring: 'canary', edited: 'yes' } },
      { annotations: { [USES_CONFIG]: 'proxied', edited: 'yes' } },
      { annotations: { 'open-cluster-management/nodeSelector': '{"pool": "a"}' } },
      { annotations: { 'open-cluster-management/tolerations': '[]' } },
      { annotations: { 'kfleet/token-generation': '2' } },
    );
    const property = fc.property(fc.constantFrom(...CLUSTER_NAMES), edits, (name, { labels, annotations }) => {
      const edited = documents.map(({ metadata, ...rest }) => ({
        ...rest,
        metadata:
          rest.kind === 'ManagedCluster' && metadata.name === name
            ? {
                name,
                labels: { ...metadata.labels, ...labels },
                annotations: { ...metadata.annotations, ...annotations },
              }
            : metadata,
      }));
      const { files } = render(edited);
      const changed = Object.keys({ ...original, ...files }).filter((path) => files[path] !== original[path]);
      expect([...new Set(changed.map((path) => path.split('/')[1]))]).toEqual([name]);
    });
    fc.assert(property, { seed: 2, numRuns: 15 });
  });
});

describe('promise 3: no credential reaches the output or a log', () => {
  const everything = { ...CREDENTIALS, privateKey: 'canary-private-key' };

  /** The text, and all that base64, hex and percent-encoding hide in it, however they are nested. */
  function decodings(text, depth = 3) {
    if (depth === 0) return text;
    const decode = (pattern, encoding) =>
      [...new Set(text.match(pattern))].map((run) => Buffer.from(run, encoding).toString()).join('\n');
    const unescaped = text.replace(/(%[0-9a-f]{2})+/gi, (run) =>
      Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
    );
    const hidden = `${decode(/[A-Za-z0-9+/]{16,}/g, 'base64')}\n${decode(/[0-9a-f]{16,}/gi, 'hex')}`;
    return [text, unescaped, decodings(hidden, depth - 1)].join('\n');
  }

  function leaks(text) {
    const readable = decodings(text);
    return Object.keys(everything).filter((name) => readable.includes(everything[name]));
  }

  async function run(documents, ...flags) {
    const [inventory, output] = [scratch({ 'fleet.yaml': documents }), scratch()];
    const { status, stdout, stderr } = await kfleet(['synth', '-f', inventory, '-o', output, ...flags]);
    return { status, log: leaks(stdout + stderr), output: leaks(Object.values(readTree(output)).join('\n')) };
  }

  test('the search finds a private key inside base64', () => {
    expect(leaks(`caBundle: ${btoa(`key:\n${PRIVATE_KEY}\n`)}`)).toEqual(['privateKey']);
  });

  test.each([
    ['external-secrets', []],
    ['none', []],
    ['plain', Object.keys(CREDENTIALS)],
  ])('under %s, the log holds none and the output %j', async (provider, output) => {
    expect(await run(mixedFleet(provider), '--format', 'json')).toEqual({ status: 0, log: [], output });
  });

  test.each(Object.keys(PROVIDERS))('under %s, neither --check nor a refusal prints one', async (provider) => {
    expect(await run(mixedFleet(provider), '--check')).toEqual({ status: 1, log: [], output: [] });
    const twice = [...mixedFleet(provider), ...mixedFleet(provider)];
    expect(await run(twice)).toEqual({ status: 2, log: [], output: [] });
  });

  test.each(['external-secrets', 'none'])('under %s, a password in a proxy URL is refused unseen', async (provider) => {
    const proxyURL = `http://edge:${CREDENTIALS.token}@proxy.example.com:3128`;
    const documents = [
      fleet({ secrets: PROVIDERS[provider] }),
      config('global', { hubKubeAPIServerConfig: { proxyURL } }),
      cluster('a'),
    ];
    expect(await run(documents)).toEqual({ status: 2, log: [], output: [] });
  });
});

describe.each(Object.keys(PROVIDERS))('promise 6: Git alone never uninstalls, under %s', (provider) => {
  const objects = Object.entries(render(mixedFleet(provider)).files).flatMap(([path, text]) =>
    parseObjects(text).map(({ kind, metadata }) => ({ path, kind, marks: metadata.annotations ?? {} })),
  );
  const protections = ({ marks }) => [
    ...['Prune=false', 'Delete=false'].map((option) =>
      (marks['argocd.argoproj.io/sync-options'] ?? '').split(',').includes(option),
    ),
    marks['kustomize.toolkit.fluxcd.io/prune'] === 'disabled',
  ];

  test("all but the hub's token carries both tools' marks, and the token none, so that it can be revoked", () => {
    expect(objects.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['ManagedCluster', 'Deployment']));
    expect(objects.map((object) => [object.path, object.kind, protections(object)])).toEqual(
      objects.map(({ path, kind }) => [path, kind, Array(3).fill(!path.endsWith('/30-token.yaml'))]),
    );
  });

  test("a ManagedCluster's own annotations cannot take the marks off", () => {
    const annotations = {
      'kustomize.toolkit.fluxcd.io/prune': 'enabled',
      'argocd.argoproj.io/sync-options': 'Prune=true',
    };
    const documents = mixedFleet(provider).map((document) =>
      document.metadata.name === 'basic' ? cluster('basic', { annotations }) : document,
    );
    const marks = render(documents).find('hub/basic', 'ManagedCluster').metadata.annotations;
    expect(protections({ marks })).toEqual([true, true, true]);
  });
});
