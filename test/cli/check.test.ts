import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll } from '../review/git';
import { CA, cluster, fleet, inventoryText } from '../support/inventory';
import { kfleet, readTree, scratch, writeFiles } from '../support/workspace';

const rings = { label: 'ring', order: ['canary', 'early', 'stable'] };
const RINGS = { c1: 'canary', c2: 'canary', e1: 'early', s1: 'stable', s2: 'stable' };

/** An inventory. `versions` are by ring or by cluster, and `clusters` gives some another ring, or `null` for their absence. */
function state({ versions = {}, clusters = {}, ...spec } = {}) {
  const overrides = Object.entries(versions).map(([key, version]) => ({
    selector: { matchLabels: rings.order.includes(key) ? { ring: key } : { site: key } },
    klusterlet: typeof version === 'string' ? { version } : version,
  }));
  return [
    fleet({ klusterlet: { version: 'v1.1.0' }, overrides, ...spec }),
    ...Object.entries({ ...RINGS, ...clusters })
      .filter(([, ring]) => ring !== null)
      .map(([name, ring]) => cluster(name, { labels: { ring, site: name } })),
  ];
}

/** A repository with these files and their output committed. */
async function repository(files) {
  const folder = scratch(files);
  const paths = { inventory: 'inventory', output: 'dist' };
  const run = (...args) => kfleet([...args, '-f', join(folder, paths.inventory), '-o', join(folder, paths.output)]);
  await run('synth');
  commitAll(folder);
  const check = async (...flags) => {
    const { status, stdout, stderr } = await run('check', '--base', 'HEAD', '--format', 'json', ...flags);
    if (status === 2) throw new Error(stderr);
    const { verdict } = JSON.parse(stdout);
    const broken = verdict.violations.filter(({ allowed }) => !allowed);
    return { status, verdict, broken: broken.map(({ rule, risk, message }) => `${risk ?? rule}: ${message}`) };
  };
  const change = async (more) => {
    writeFiles(folder, more);
    expect(await run('synth', '--allow-removal')).toMatchObject({ status: 0 });
  };
  return { folder, paths, run, check, change };
}

const inventory = (settings) => ({ 'inventory/fleet.yaml': state(settings) });

async function changed(policy, old, now) {
  const made = await repository(inventory({ policy, ...old }));
  await made.change(inventory({ policy, ...old, ...now }));
  return made;
}

const verdictOf = async (policy, old, now) => {
  const { status, broken } = await (await changed(policy, old, now)).check();
  return { status, broken };
};

const expected = (...parts) => ({
  status: parts.length > 0 ? 1 : 0,
  broken: parts.map((part) => expect.stringContaining(part)),
});

const NEW = 'v1.2.0';
const all = (version) => ({ klusterlet: { version } });
const works = { gitops: { tool: 'flux', repo: 'https://git.example.com/fleet.git', mode: 'manifestwork' } };
const onlyWork = { images: { work: 'quay.io/open-cluster-management/work:v1.3.0' } };

test.each([
  ['one step', {}, all(NEW), []],
  ['two steps', {}, all('v1.3.0'), ['v1.1.0 -> v1.3.0 is 2 minor versions, and the limit is 1: c1, c2, e1, s1, s2']],
  ['two steps down', all('v1.3.0'), all('v1.1.0'), ['is 2 minor versions']],
  ['v0.16 to v1.0', all('v0.16.1'), all('v1.0.0'), []],
  ['v0.14 to v1.0', all('v0.14.0'), all('v1.0.0'), ['is 3 minor versions']],
  ['a stop at latest', {}, all('latest'), ['cannot be counted']],
  ['one image alone', {}, { versions: { c1: onlyWork } }, ['limit is 1: c1']],
  ['a mirror', {}, { klusterlet: { version: 'v1.1.0', registry: 'r.io/ocm' } }, []],
  ['a mirror and two steps', {}, { klusterlet: { version: 'v1.3.0', registry: 'r.io/ocm' } }, ['is 2 minor']],
  ['two steps with a change of mode', {}, { ...works, ...all('v1.3.0') }, ['is 2 minor']],
  ['the hub', { hub: { install: { version: 'v1.1.0' } } }, { hub: { install: { version: 'v1.3.0' } } }, ['1: the hub']],
])('maxMinorStep: %s', async (_, old, now, broken) => {
  expect(await verdictOf({ maxMinorStep: 1 }, old, now)).toEqual(expected(...broken));
});

test.each([
  ['as many as the limit', { versions: { canary: NEW }, clusters: { fresh: 'stable' } }, []],
  ['one more', { versions: { canary: NEW, e1: NEW } }, ['maxRestarts: 3 agents will restart, and the limit is 2']],
])('maxRestarts: %s', async (_, now, broken) => {
  expect(await verdictOf({ maxRestarts: 2 }, {}, now)).toEqual(expected(...broken));
});

const canary = { versions: { canary: NEW } };
const both = { versions: { canary: NEW, early: NEW } };
const jumped = { versions: { canary: NEW, stable: NEW } };
const AHEAD = 'stable would run v1.2.0 while early runs v1.1.0';

test.each([
  ['the first ring', {}, canary, []],
  ['the next ring', canary, both, []],
  ['two at once', {}, both, ['agents restart in 2 rings: canary (c1, c2), early (e1)']],
  ['two at once, in ManifestWorks', works, both, ['2 rings']],
  ['a restart without an upgrade', {}, { hub: { ca: CA.hub + CA.next } }, ['3 rings']],
  ['a ring that jumps the queue', canary, jumped, [`${AHEAD}: s1, s2`]],
  ['the same in ManifestWorks', { ...works, ...canary }, jumped, [AHEAD]],
  ['one image that jumps the queue', {}, { versions: { s1: onlyWork } }, ['stable would run v1.3.0']],
  ['a floating tag in the first ring', {}, { versions: { canary: 'latest' } }, []],
  ['a floating tag in the last', {}, { versions: { stable: 'latest' } }, ['stable would run latest']],
  ['an unfinished ring', { versions: { c1: NEW } }, { versions: { c1: NEW, early: NEW } }, ['canary runs v1.1.0']],
  ['after an empty ring', { ...canary, clusters: { e1: null } }, jumped, []],
  ['past an empty ring', { clusters: { e1: null } }, { versions: { stable: NEW } }, ['canary runs v1.1.0']],
  ['a revert', both, canary, []],
  ['a revert in the wrong order', both, { versions: { early: NEW } }, ['early would run v1.2.0']],
  ['a new label alone', {}, { clusters: { s1: 'canary' } }, []],
  ['a new label with the upgrade', {}, { ...canary, clusters: { e1: 'canary' } }, ['by their labels before']],
  ['a new label to pass a ring', canary, { clusters: { s1: 'canary' } }, [`${AHEAD}: s1`]],
  ['a new label to move up one ring', canary, { clusters: { e1: 'canary' } }, []],
  ['a new label to go back', both, { clusters: { c1: 'stable' } }, []],
  ['a cluster without a label', { clusters: { s1: undefined } }, { versions: { s1: NEW } }, [`${AHEAD}: s1`]],
  ['a new cluster that is ahead', {}, { clusters: { s3: 'stable' }, versions: { s3: NEW } }, [`${AHEAD}: s3`]],
  ['a disorder of the base', jumped, { clusters: { s3: 'stable' } }, []],
  ['more of that disorder', { versions: { s1: NEW } }, { versions: { stable: NEW } }, [`${AHEAD}: s2`]],
])('rings: %s', async (_, old, now, broken) => {
  expect(await verdictOf({ rings }, old, now)).toEqual(expected(...broken));
});

test('deny refuses only its kinds, and each exception covers only its own and is shown', async () => {
  const policy = { deny: ['downgrade', 'removed', 'no-old-ca'], maxRestarts: 0 };
  const now = { versions: { c1: { version: 'v1.0.0', registry: 'r.io/ocm' } }, clusters: { s2: null } };
  const { check, run } = await changed(policy, {}, now);
  expect(await check()).toMatchObject(expected('removed: ', 'downgrade: A downgrade: c1', 'maxRestarts: '));
  expect(await check('--allow', 'removed')).toMatchObject(expected('downgrade: ', 'maxRestarts: '));
  const flags = ['check', '--base', 'HEAD', '--allow', 'deny', '--allow', 'maxRestarts', '--allow', 'rings'];
  expect(await run(...flags)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /^Check passed, with 3 exceptions.\n[^]*for downgrade: A downgrade: c1\n[^]*not needed: rings\n\n1 cluster changed/,
    ),
  });
  expect((await run(...flags, '--format', 'markdown')).stdout).toMatch(
    /^### Check passed.*\n\n- Exception for `removed`/,
  );
});

test('a stale output fails with and without a base, whatever is allowed', async () => {
  const { folder, run, check } = await repository(inventory());
  expect(await run('check')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Check passed\./) });
  writeFiles(folder, inventory(canary));
  const before = readTree(join(folder, 'dist'));
  expect(await run('check')).toMatchObject({ status: 1, stdout: expect.stringContaining('out of date') });
  expect(await check('--allow', 'policy', '--allow', 'deny')).toMatchObject({
    status: 1,
    verdict: { passed: false, stale: expect.arrayContaining([join(folder, 'dist/clusters/c1/50-klusterlet.yaml')]) },
  });
  expect(readTree(join(folder, 'dist'))).toEqual(before);
  rmSync(join(folder, 'dist'), { recursive: true });
  expect([(await run('check')).status, (await check()).status]).toEqual([1, 1]);
});

test.each([
  [['--allow', 'ring'], 'Did you mean "rings"?'],
  [['--allow', 'stale'], 'It takes maxMinorStep'],
  [['--allow', 'labels'], 'a rule of the inventory'],
  [['--base', 'nowhere'], 'does not know the revision'],
])('%j is an error', async (flags, message) => {
  const { run } = await repository(inventory());
  expect(await run('check', ...flags)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

describe("the base's policy", () => {
  const labels = { ring: rings.order };
  const strict = { labels, maxMinorStep: 1, maxRestarts: 1, rings, deny: ['removed'] };

  test.each([
    [{ labels: undefined }, ['no longer asks for ring']],
    [{ labels: { ring: [...rings.order, 'any'] } }, ['lets ring be any too']],
    [{ maxMinorStep: undefined, maxRestarts: 2 }, ['maxMinorStep is removed', 'goes up from 1 to 2']],
    [{ rings: { ...rings, order: rings.order.toReversed() } }, ['rings no longer']],
    [{ rings: { ...rings, label: 'site' } }, ['rings no longer']],
    [{ deny: ['downgrade'] }, ['deny no longer has removed']],
    [{ maxRestarts: 0, rings: { ...rings, order: ['lab', ...rings.order] }, deny: ['moved', 'removed'] }, []],
  ])('and the change %j', async (policy, broken) => {
    expect(await verdictOf(strict, {}, { policy: { ...strict, ...policy } })).toEqual(expected(...broken));
  });

  const policy = { maxRestarts: 1 };
  const DROPPED = expected('policy: maxRestarts is removed', 'maxRestarts: 2 agents');

  test('judges the change that drops it', async () => {
    const { check } = await changed(policy, {}, { policy: undefined, ...canary });
    expect(await check()).toMatchObject(DROPPED);
    expect(await check('--allow', 'policy')).toMatchObject(expected('maxRestarts: '));
    expect(await check('--allow', 'policy', '--allow', 'maxRestarts')).toMatchObject(expected());
  });

  test.each([
    ['in another file', 'inventory/old/first.json', JSON.stringify({ kind: 'List', items: state({ policy }) })],
    ['in UTF-16', 'inventory/first.yaml', Buffer.from(`\uFEFF${inventoryText(state({ policy }))}`, 'utf16le')],
  ])('is found %s', async (_, file, text) => {
    const { folder, change, check } = await repository({
      [file]: text,
      'inventory/.old.yaml': state({ policy: strict }),
    });
    rmSync(join(folder, file));
    await change(inventory(canary));
    expect(await check()).toMatchObject(DROPPED);
  });

  test.each([
    ['moved', renameSync],
    ['copied', (from, to) => cpSync(from, to, { recursive: true })],
  ])('is found when the inventory is %s', async (_, move) => {
    const { folder, paths, change, check } = await repository(inventory({ policy }));
    move(join(folder, 'inventory'), join(folder, (paths.inventory = 'elsewhere')));
    await change({ 'elsewhere/fleet.yaml': state(canary) });
    expect(await check()).toMatchObject(DROPPED);
  });

  test('is found behind a link', async () => {
    const { folder, change, check } = await repository({
      'real.yaml': state({ policy }),
      'other.yaml': state({ policy: strict }),
    });
    mkdirSync(join(folder, 'inventory'));
    symlinkSync('../real.yaml', join(folder, 'inventory/fleet.yaml'));
    await change({});
    commitAll(folder);
    await change({ 'real.yaml': state(canary) });
    expect(await check()).toMatchObject(DROPPED);
  });

  test("is not a neighbour's, for a fleet that is new", async () => {
    const { change, check } = await repository({ 'other/fleet.yaml': state({ policy: strict }) });
    await change(inventory({ policy }));
    expect(await check()).toMatchObject(expected());
  });

  test('cannot be escaped by moving the output', async () => {
    const { folder, paths, change, check } = await repository(inventory({ policy }));
    renameSync(join(folder, 'dist'), join(folder, (paths.output = 'out')));
    await change(inventory({ policy, ...canary }));
    expect(await check()).toMatchObject(expected('no output here'));
  });

  test('holds as far as it is valid, and its extension does not run', async () => {
    const { folder, change, check } = await repository(inventory());
    writeFiles(folder, {
      ...inventory({ policy: { ...policy, deny: ['typo'] }, extension: '../extension.js' }),
      'extension.js': 'throw new Error("It ran");',
    });
    commitAll(folder);
    await change(inventory({ policy, ...canary }));
    expect(await check()).toMatchObject(expected('inventory/fleet.yaml is not valid', 'maxRestarts: '));
  });
});
