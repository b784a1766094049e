import { join } from 'node:path';
import { cluster, fleet, inventoryText } from '../support/inventory';
import { kfleet, scratch } from '../support/workspace';

async function synth(documents, files = {}) {
  const folder = scratch({ 'fleet.yaml': documents, ...files });
  const result = await kfleet(['synth', '-f', join(folder, 'fleet.yaml'), '-o', join(folder, 'dist')]);
  const at = (part) => `fleet.yaml:${inventoryText(documents).split(part)[0].split('\n').length}:`;
  return { ...result, at };
}

describe('labels', () => {
  const policy = { labels: { ring: ['canary', 'stable'] }, rings: { label: 'ring', order: ['canary', 'stable'] } };

  test('a wrong value and a missing label are errors at their cluster', async () => {
    const { status, stderr, at } = await synth([
      fleet({ policy }),
      cluster('a', { labels: { ring: 'cannary' } }),
      cluster('b', { labels: { ring: 'stable' } }),
      cluster('bare'),
    ]);
    expect(status).toBe(2);
    expect(stderr).toContain(`${at('cannary')} error: cluster a: The label ring is "cannary"`);
    expect(stderr).toContain('Did you mean "canary"?');
    expect(stderr).toMatch(/fleet.yaml:\d+: error: cluster bare: The label ring is missing/);
    expect(stderr).toContain('2 errors');
    expect(stderr).not.toContain('warning');
  });

  test('under rings alone, a cluster in no ring is a warning', async () => {
    expect(await synth([fleet({ policy: { rings: policy.rings } }), cluster('bare')])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('counts it in the last ring'),
    });
  });
});

test.each([
  [{ deny: ['no-old-cas'] }, 'Did you mean "no-old-ca"?'],
  [{ maxRestart: 1 }, 'Did you mean "maxRestarts"?'],
  [{ maxMinorStep: -1 }, 'must be at least 0'],
  [{ rings: { label: 'ring', order: ['a', 'a'] } }, 'repeats "a"'],
  [{ rings: { order: ['a'] } }, 'label is missing'],
  [{ labels: { ring: [] } }, 'at least one value'],
])('the policy %j is refused', async (policy, message) => {
  const { status, stderr } = await synth([fleet({ policy }), cluster('a')]);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).toContain('has 1 error.');
});

describe('requireDigests', () => {
  const pin = (name) => `r.io/${name}:v1.3.1@sha256:${'a'.repeat(64)}`;
  const images = { operator: pin('operator'), registration: pin('registration'), work: pin('work') };
  const pinned = (spec) => [fleet({ policy: { requireDigests: true }, klusterlet: { images }, ...spec }), cluster('a')];
  const patch = (spec) => ({ patches: [{ target: { kind: 'Klusterlet' }, patch: { spec } }] });
  const works = { gitops: { tool: 'flux', repo: 'https://git.example.com/fleet.git', mode: 'manifestwork' } };
  const job = `apiVersion: batch/v1
kind: CronJob
metadata: { name: tidy, namespace: default }
spec: { jobTemplate: { spec: { template: { spec: { initContainers: [{ name: a, image: 'busybox:1.37.0' }] } } } } }
`;

  test('pinned images pass, also where a patch pins them', async () => {
    const spec = { klusterlet: { images: { ...images, work: 'r.io/work:v1.3.1' } } };
    const result = await synth(pinned({ ...spec, ...patch({ workImagePullSpec: pin('work') }) }));
    expect(result).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') });
  });

  test.each([
    ['a default', { klusterlet: undefined }, 'requireDigests', '/work:v1'],
    ['a patch', patch({ workImagePullSpec: 'r.io/mine:v1' }), 'r.io/mine', 'r.io/mine:v1'],
    ['a patch in a ManifestWork', { ...works, ...patch({ imagePullSpec: 'r.io/mine:v1' }) }, 'r.io/mine', 'r.io/mine'],
    ['a removed field', patch({ workImagePullSpec: null }), 'requireDigests', 'no workImagePullSpec'],
    ['the hub', { hub: { install: {} } }, 'requireDigests', '/placement:v1'],
    ['the approver', { hub: { approver: { image: 'r.io/kfleet:1.0.0' } } }, 'r.io/kfleet', 'r.io/kfleet:1.0.0'],
    ["a user's manifest", { manifests: { cluster: ['job.yaml'] } }, 'requireDigests', 'busybox'],
  ])('it finds %s', async (_, spec, line, image) => {
    const { status, stderr, at } = await synth(pinned(spec), { 'job.yaml': job });
    expect(status).toBe(2);
    expect(stderr.split('\n').find((each) => each.includes(image))).toContain(`${at(line)} error:`);
  });
});
