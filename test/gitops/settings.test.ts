import { errorsOf } from '../support/agent';
import { cluster, ESO, hostedOn } from '../support/inventory';
import { LOCAL, NAMESPACE, REPO, ROOT, TOOLS, wired, wiredFleet } from './support';

const COMMIT = '0123456789abcdef0123456789abcdef01234567';

describe.each(TOOLS)('%s', (tool) => {
  test('the defaults need no warning', () => {
    expect(wired(tool).warnings).toEqual([]);
  });

  test.each([
    [undefined, 'dist/hub/edge'],
    ['./fleets/eu/', 'fleets/eu/hub/edge'],
    ['.', 'hub/edge'],
  ])('the path %s', (path, expected) => {
    const { spec } = wired(tool, { path }).app('hub-edge');
    expect(spec.source?.path ?? spec.path).toBe(tool === 'flux' ? `./${expected}` : expected);
  });

  test.each([undefined, 'cd'])('all of the wiring is in the namespace %s', (namespace) => {
    const { folders } = wired(tool, { namespace, serviceAccountName: 'applier' });
    const namespaces = Object.entries(folders)
      .filter(([folder]) => folder.startsWith('gitops'))
      .flatMap(([, objects]) => objects.flatMap(({ metadata }) => metadata.namespace ?? []));
    expect([...new Set(namespaces)]).toEqual([namespace ?? NAMESPACE[tool]]);
  });

  test('the account may install an agent on the hub only if one runs there', () => {
    const roles = (...clusters) =>
      wired(tool, { serviceAccountName: 'applier' }, clusters)
        .folders[ROOT[tool]].filter(({ kind }) => kind === 'ClusterRole')
        .map(({ metadata }) => metadata.name);
    expect(roles(cluster('edge'))).toEqual(['kfleet:test:apply-hub']);
    expect(roles(cluster('hub', LOCAL))).toEqual(['kfleet:test:apply-hub', 'kfleet:test:apply-agent']);
  });

  test("the account gets at the hub's Secrets only if a provider writes some", () => {
    const resources = (spec) =>
      wired(tool, { serviceAccountName: 'applier' }, [cluster('edge')], spec)
        .all.find(({ metadata }) => metadata.name === 'kfleet:test:apply-hub')
        .rules.flatMap((rule) => rule.resources);
    const secrets = { provider: 'none' };
    expect(resources({ secrets })).not.toContain('secrets');
    expect(resources({ secrets, overrides: [{ selector: { matchLabels: { a: 'b' } }, secrets: ESO }] })).toContain(
      'secrets',
    );
  });

  test.each([
    ['repo', undefined],
    ['repo', 'https://me:MARKER@git.example.com/fleet.git'],
    ['repo', 'https://MARKER@git.example.com/fleet.git'],
    ['repo', 'https://git.example.com/*'],
    ['revision', 'a b'],
    ['path', '../dist'],
    ['path', '/dist'],
    ['mode', 'poll'],
    ['namespace', 'Argo'],
    ['project', 'default'],
    ['serviceAccountName', 'a:b'],
    ['kubeConfig', { name: '{name}-kubeconfig' }],
  ])('%s: %j is refused', (field, value) => {
    const errors = errorsOf([wiredFleet(tool, { [field]: value }), cluster('edge')]);
    expect(errors).toEqual([expect.stringContaining(`gitops.${field}`)]);
    expect(errors[0]).not.toContain('MARKER');
  });
});

describe('Argo CD', () => {
  test('the root looks at every commit, because Git hides the old path of a renamed file', () => {
    expect(JSON.stringify(wired('argocd').app('kfleet-test').metadata)).not.toContain('manifest-generate-paths');
  });

  test('an application heals, and retries without limit', () => {
    const { metadata, spec } = wired('argocd').app('klusterlet-edge');
    expect(metadata.annotations).toMatchObject({
      'argocd.argoproj.io/compare-options': 'ServerSideDiff=true',
      'argocd.argoproj.io/manifest-generate-paths': './',
    });
    expect(spec).toEqual({
      project: 'kfleet-test',
      source: { repoURL: REPO, targetRevision: 'main', path: 'dist/clusters/edge' },
      destination: { name: 'edge' },
      syncPolicy: {
        automated: { prune: true, selfHeal: true },
        syncOptions: ['ServerSideApply=true'],
        retry: { limit: -1, refresh: true, backoff: { duration: '10s', factor: 2, maxDuration: '5m' } },
      },
    });
  });

  test('repo, revision, project and serviceAccountName', () => {
    const repo = 'git@git.example.com:fleet.git';
    const { applications, one } = wired('argocd', {
      repo,
      revision: 'v1.2.3',
      project: 'ours',
      serviceAccountName: 'applier',
    });
    expect(one('AppProject')).toMatchObject({
      metadata: { name: 'ours' },
      spec: { sourceRepos: [repo], destinationServiceAccounts: [{ defaultServiceAccount: 'argocd:applier' }] },
    });
    for (const { spec } of applications)
      expect(spec).toMatchObject({ project: 'ours', source: { repoURL: repo, targetRevision: 'v1.2.3' } });
  });

  test.each(['secretRef', 'sourceRef', 'kubeConfig'])("Flux's %s is reported", (field) => {
    expect(wired('argocd', { [field]: { name: 'a' } }).warnings).toEqual([expect.stringContaining(`gitops.${field}`)]);
  });

  test("nothing is named like the user's argocd-cm", () => {
    expect(wired('argocd').all.map(({ metadata }) => metadata.name)).not.toContain('argocd-cm');
  });
});

describe('Flux', () => {
  test('a Kustomization retries soon, depends on nothing and substitutes nothing', () => {
    expect(wired('flux').app('klusterlet-edge').spec).toEqual({
      sourceRef: { kind: 'GitRepository', name: 'kfleet-test' },
      path: './dist/clusters/edge',
      interval: '10m0s',
      retryInterval: '1m0s',
      timeout: '1m0s',
      prune: true,
      deletionPolicy: 'Orphan',
      kubeConfig: { secretRef: { name: 'edge-kubeconfig' } },
      wait: true,
      healthCheckExprs: [expect.objectContaining({ kind: 'Klusterlet' })],
    });
  });

  test('no root or shard waits for a cluster', () => {
    const waiting = wired('flux').applications.filter(({ spec }) => spec.wait);
    expect(waiting.map(({ metadata }) => metadata.name)).toEqual(['hub-edge', 'klusterlet-edge']);
  });

  test.each([
    [undefined, { branch: 'main' }],
    ['release/eu', { branch: 'release/eu' }],
    ['refs/tags/v1.2.3', { name: 'refs/tags/v1.2.3' }],
    [COMMIT, { commit: COMMIT }],
  ])('the revision %s', (revision, ref) => {
    const { one, warnings } = wired('flux', { revision });
    expect(one('GitRepository').spec).toEqual({ url: REPO, ref, interval: '1m0s' });
    expect(warnings).toEqual([]);
  });

  test.each(['v1.2.3', COMMIT.slice(0, 7)])(
    'the revision %s does not look like the branch that it is taken for',
    (revision) => {
      expect(wired('flux', { revision }).warnings).toEqual([expect.stringContaining('for a branch')]);
    },
  );

  test('a private repository', () => {
    const repo = 'ssh://git@git.example.com/fleet.git';
    const { spec } = wired('flux', { repo, secretRef: { name: 'key' } }).one('GitRepository');
    expect(spec).toMatchObject({ url: repo, secretRef: { name: 'key' } });
  });

  test.each([
    [{ repo: 'git@git.example.com:fleet.git' }, 'Write ssh://git@git.example.com/fleet.git'],
    [{ repo: 'ssh://git@git.example.com/fleet.git' }, 'needs a key'],
    [{ revision: 'HEAD' }, 'cannot follow HEAD'],
  ])('%j is refused', (gitops, message) => {
    expect(errorsOf([wiredFleet('flux', gitops), cluster('edge')])).toEqual([expect.stringContaining(message)]);
  });

  test.each([{ name: 'own' }, { kind: 'OCIRepository', name: 'own', namespace: 'sources' }])(
    "the user's source %j",
    (sourceRef) => {
      const { applications, one, warnings } = wired('flux', { repo: undefined, sourceRef });
      expect(one('GitRepository')).toBeUndefined();
      expect(warnings).toEqual([]);
      for (const { spec } of applications) expect(spec.sourceRef).toEqual({ kind: 'GitRepository', ...sourceRef });
    },
  );

  test('kubeConfig', () => {
    const { app } = wired('flux', { kubeConfig: { name: 'admin-{cluster}', key: 'config' } });
    expect(app('klusterlet-edge').spec.kubeConfig).toEqual({ secretRef: { name: 'admin-edge', key: 'config' } });
  });

  test('the account is used only on the cluster that Flux runs on', () => {
    const { applications } = wired('flux', { serviceAccountName: 'applier' }, [
      cluster('edge'),
      cluster('hub', LOCAL),
      cluster('guest', { annotations: hostedOn('hub') }),
    ]);
    const others = applications.filter(({ spec }) => spec.serviceAccountName !== 'applier');
    expect(others.map(({ metadata }) => metadata.name)).toEqual(['klusterlet-edge']);
  });

  test.each([
    ['project', { project: 'ours' }],
    ['repo', { sourceRef: { name: 'own' } }],
    ['kubeConfig', { mode: 'pull', kubeConfig: { key: 'config' } }],
  ])('a %s without effect is reported', (field, gitops) => {
    expect(wired('flux', gitops).warnings).toEqual([expect.stringContaining(`gitops.${field}`)]);
  });
});
