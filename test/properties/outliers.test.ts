import fc from 'fast-check';
import { literal } from '../../src/review/finding';
import { REPO } from '../gitops/support';
import { diff, output } from '../review/support';
import { seeded } from '../support/generated-fleet';
import { cluster, config, fleet, USES_CONFIG } from '../support/inventory';

const NAMES = Array.from({ length: 200 }, (_, index) => `site-${index}`);
const NEWCOMER = 'site-new';

const patch = (kind, body) => ({ override: { patches: [{ target: { kind }, patch: body }] } });
const FOREIGN = { config: { registries: [{ mirror: 'evil.example.com/ocm' }] } };

const byHand = (from, to) => ({ edit: (text) => text.replace(from, to) });

/** Each is an override, a KlusterletConfig, a part of the ManagedCluster or an edit of the files, for one cluster. */
const RISKY = [
  FOREIGN,
  { ...FOREIGN, isNew: true },
  { override: { klusterlet: { version: 'latest' } } },
  { override: { klusterlet: { version: 'v1.5.0' } } },
  { override: { klusterlet: { version: 'v1.2.0' } } },
  { override: { klusterlet: { replicaCount: 0 } } },
  { override: { secrets: { provider: 'none' } } },
  { override: { secrets: { provider: 'hub' } } },
  { override: { gitops: { mode: 'pull' } } },
  { config: { installMode: { type: 'noOperator' } } },
  { config: { appliedManifestWorkEvictionGracePeriod: '1m' } },
  { config: { hubKubeAPIServerConfig: { proxyURL: 'http://evil.example.com' } } },
  patch('Deployment', { spec: { template: { spec: { hostNetwork: true } } } }),
  byHand(/targetRevision: .*/, 'targetRevision: other'),
  byHand('Prune=false,', ''),
  byHand('kind: Application\nmetadata:\n', '$&  finalizers: [resources-finalizer.argocd.argoproj.io]\n'),
  { spec: { hubAcceptsClient: false } },
  { annotations: { note: 'Bearer 0123456789abcdef' } },
];

/** By the number of a cluster. Most give each cluster a value, or even a key, of its own. */
const ROUTINE = [
  (index) => ({ labels: { rack: `r${index * 7}` } }),
  (index) => ({ labels: { [`owner-${index * 7}`]: 'yes' } }),
  (index) => ({ annotations: { ticket: `OPS-${index * 7}` } }),
  (index) => ({ annotations: { 'open-cluster-management/nodeSelector': `{"node":"n${index % 9}"}` } }),
  (index) => ({ annotations: { 'kfleet/token-generation': String(2 + (index % 2)) } }),
  () => ({ labels: { upgraded: 'true' } }),
];

function filesOf(mode, routine = [], victim = undefined, risky = {}) {
  const clusters = [...NAMES, ...(risky.isNew ? [NEWCOMER] : [])].map((name, index) => {
    const edits = routine.filter(([, every]) => index % every === 0).map(([edit]) => edit(index));
    const own = { labels: { victim: 'true' }, annotations: { [USES_CONFIG]: 'own', ...risky.annotations } };
    const merged = (key) => Object.assign({}, ...[...edits, name === victim ? own : {}].map((each) => each[key]));
    return cluster(name, {
      labels: merged('labels'),
      annotations: merged('annotations'),
      spec: name === victim ? risky.spec : undefined,
    });
  });
  const overrides = [
    { selector: { matchLabels: { upgraded: 'true' } }, klusterlet: { version: 'v1.3.2' } },
    { selector: { matchLabels: { victim: 'true' } }, ...risky.override },
  ];
  const hub = { approver: { image: 'example.com/kfleet:1.0.0' } };
  const settings = { hub, gitops: { tool: 'argocd', repo: REPO, mode }, overrides };
  const files = output([
    fleet(settings),
    config('own', risky.config ?? {}),
    ...clusters.map((each) => JSON.stringify(each) + '\n'),
  ]);
  for (const path of Object.keys(files))
    if (risky.edit && path.split(/\/|cluster-|\./).includes(victim)) files[path] = risky.edit(files[path]);
  return files;
}

const verdictOf = (length) => ({
  isPassed: false,
  headline: 'Failed.',
  lines: Array(length).fill(literal('Why')),
  data: {},
});

/** A kustomization costs a line under the headline. */
const withNote = (files) => ({ ...files, 'fleet/kustomization.yaml': 'resources: []\n' });

test('one risky edit among routine ones to hundreds is in the first 15 lines, with its cluster, under any verdict', () => {
  const before = { push: filesOf('push'), manifestwork: filesOf('manifestwork') };
  const anyRoutine = fc.array(fc.tuple(fc.constantFrom(...ROUTINE), fc.integer({ min: 1, max: 3 })), {
    minLength: 1,
    maxLength: 4,
  });
  // Each run takes the next risky edit, so that none is left to chance.
  let runs = 0;
  const property = fc.property(
    fc.constantFrom('push', 'manifestwork'),
    anyRoutine,
    fc.constantFrom(...NAMES),
    fc.option(fc.integer({ min: 0, max: 20 }).map(verdictOf), { nil: undefined }),
    (mode, routine, name, verdict) => {
      const risky = RISKY[runs++ % RISKY.length];
      const victim = risky.isNew ? NEWCOMER : name;
      const { markdown } = diff(withNote(before[mode]), withNote(filesOf(mode, routine, victim, risky)), { verdict });
      const top = markdown.split('\n').slice(0, 15).join('\n');
      const [, risks = ''] = /#### Risks\n([^#]*)/.exec(top) ?? [];
      expect({ risky, risks }).toEqual({ risky, risks: expect.stringContaining(`: \`${victim}\``) });
    },
  );
  fc.assert(property, { ...seeded(RISKY.length), endOnFailure: true });
});
