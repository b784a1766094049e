import { join } from 'node:path';
import { NAMESPACE, ROOT, TOOLS } from '../gitops/support';
import { addOn, clusterSet, managementAddOn, placement, setBinding, withMetadata, work } from '../support/hub-objects';
import { cluster, configMap, fleet } from '../support/inventory';
import { namespace } from '../support/manifests';
import { render, scratch } from '../support/workspace';
import { APPLY, startGitOpsPlane } from './support/gitops-plane';
import { eventually } from './support/sandbox';

let plane;
beforeAll(async () => (plane = await startGitOpsPlane({ controllerManager: false })));
afterAll(() => plane?.stop());

test.each(TOOLS)("the restricted account of %s applies and prunes the hub's own kinds", async (tool) => {
  const gitops = { tool, repo: 'https://git.example.com/f.git', revision: 'main', serviceAccountName: 'applier' };
  const { files } = render([
    ...[fleet({ gitops }), cluster('edge'), withMetadata(namespace('edge'), { labels: { team: 'shops' } })],
    ...[clusterSet('shops'), namespace('apps'), setBinding('shops', 'apps'), placement('all', 'apps', ['shops'])],
    ...[managementAddOn('logs', 'Manual'), addOn('logs', 'edge'), work('w', 'edge', configMap('default', 'c', {}))],
  ]);
  const dist = scratch(files);
  const paths = (...all) => all.flatMap((path) => ['-f', join(dist, path)]);
  const user = `system:serviceaccount:${NAMESPACE[tool]}:applier`;
  const as = (...args) => plane.tryKubectl([`--as=${user}`, ...args]);
  const isAllowed = (resourceAttributes) => {
    const review = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec: { user, resourceAttributes },
    };
    return JSON.parse(plane.kubectl(['create', '-o=json', '-f', '-'], { input: JSON.stringify(review) })).status
      .allowed;
  };
  plane.kubectl([...APPLY, ...paths(ROOT[tool])]);

  // This is what the hub's webhooks ask.
  const [sets, works] = ['cluster', 'work'].map((prefix) => `${prefix}.open-cluster-management.io`);
  await eventually(() =>
    isAllowed({ group: sets, resource: 'managedclustersets', subresource: 'bind', verb: 'create' }),
  );
  expect(isAllowed({ group: works, resource: 'manifestworks', verb: 'execute-as', namespace: 'edge' })).toBe(true);

  expect(as(...APPLY, ...paths('fleet', 'hub/edge'))).toMatchObject({ status: 0, stderr: '' });
  expect(plane.get(['namespace', 'edge']).metadata.labels.team).toBe('shops');
  expect(as('delete', ...paths('hub/edge/70-manifests.yaml'))).toMatchObject({ status: 0 });
  expect(as('delete', 'namespace', 'apps').stderr).toMatch(/forbidden/);
});
