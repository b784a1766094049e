import { agentImages, mirrorImage } from '../../src/ocm/images';
import { agentNames, bootstrapAccountName, tokenSecretPrefix } from '../../src/ocm/names';

const DIGEST = `@sha256:${'a'.repeat(64)}`;
const WORK = 'quay.io/ocm/work:v1';

describe('mirrorImage', () => {
  test.each([
    ['leaves an image that no source matches', WORK, [['docker.io', 'm.io']], WORK],
    ['drops trailing slashes', WORK, [['quay.io/ocm/', 'm.io/x//']], 'm.io/x/work:v1'],
    ['takes the source as a plain prefix', WORK, [['quay.io/o', 'm.io/x']], 'm.io/xcm/work:v1'],
    ['keeps the last segment under an empty source', WORK, [['', 'm.io/x']], 'm.io/x/work:v1'],
    [
      'lets the last match win',
      WORK,
      [
        ['quay.io/ocm', 'a.io'],
        ['quay.io', 'b.io'],
      ],
      'b.io/ocm/work:v1',
    ],
    [
      'does not chain entries',
      WORK,
      [
        ['quay.io', 'a.io'],
        ['a.io', 'b.io'],
      ],
      'a.io/ocm/work:v1',
    ],
    [
      'skips a later entry that changes nothing',
      WORK,
      [
        ['quay.io', 'a.io'],
        ['quay.io', 'quay.io'],
      ],
      'a.io/ocm/work:v1',
    ],
    ['keeps digests and ports', `r.io:5000/ocm/work${DIGEST}`, [['', 'm.io:8443']], `m.io:8443/work${DIGEST}`],
  ])('%s', (_, image, entries, expected) => {
    expect(
      mirrorImage(
        image,
        entries.map(([source, mirror]) => ({ source, mirror })),
      ),
    ).toBe(expected);
  });
});

test('agentImages joins registry, name and version', () => {
  expect(agentImages('v2', 'r.io/x/')).toEqual({
    operator: 'r.io/x/registration-operator:v2',
    registration: 'r.io/x/registration:v2',
    work: 'r.io/x/work:v2',
  });
});

test.each([
  [1, 1],
  [50, 50],
  [51, 50],
  [63, 50],
])('the bootstrap account keeps its suffix, and of %i characters %i', (length, kept) => {
  expect(bootstrapAccountName('a'.repeat(length))).toBe(`${'a'.repeat(kept)}-bootstrap-sa`);
});

test("a token Secret's prefix is cut to 58 characters", () => {
  expect(tokenSecretPrefix('edge')).toBe('edge-bootstrap-sa-token-');
  expect(tokenSecretPrefix('a'.repeat(50))).toBe(`${'a'.repeat(50)}-bootstr`);
});

const ocm = (suffix) => `open-cluster-management-${suffix}`;
const LONG = `${'a'.repeat(32)}-b`;

test.each([
  [{}, 'klusterlet', ocm('agent'), ocm('agent')],
  [{ namespace: ocm('x') }, 'klusterlet', ocm('x'), ocm('x')],
  [{ namespace: ocm('x'), postfix: 'p' }, 'klusterlet-p', ocm('p'), ocm('p')],
  [{ mode: 'Hosted' }, 'klusterlet-edge', ocm('edge'), 'klusterlet-edge'],
  [{ mode: 'Hosted', namespace: ocm('x') }, 'klusterlet-edge', ocm('x'), 'klusterlet-edge'],
  [{ mode: 'SingletonHosted', postfix: 'p' }, 'klusterlet-edge-p', ocm('p'), 'klusterlet-edge-p'],
  [{ mode: 'Hosted', clusterName: LONG }, `klusterlet-${LONG}`, ocm('a'.repeat(32)), `klusterlet-${LONG}`],
])('an agent with %j is named %s', (naming, klusterlet, specNamespace, agentNamespace) => {
  expect(agentNames({ clusterName: 'edge', ...naming })).toEqual({ klusterlet, specNamespace, agentNamespace });
});
