import { cluster, fleet } from '../support/inventory';
import { recipe } from '../support/recipes';
import { render } from '../support/workspace';
import { startControlPlane } from './support/control-plane';
import { eventually } from './support/sandbox';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: false });
});
afterAll(() => plane?.stop());

const APPLY = ['apply', '--server-side', '--validate=strict', '-f', '-'];

/** Applies the folder of a cluster under these settings, and gives its operator's Deployment. */
async function install(spec) {
  const { objects, find } = render([fleet({ ...spec, secrets: { provider: 'none' } }), cluster('edge')]);
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects('clusters/edge') });
  // The Klusterlet is refused until its CRD is served.
  await eventually(() => plane.kubectl(APPLY, { input }));
  return find('clusters/edge', 'Deployment');
}

function admit({ metadata: { namespace }, spec: { template } }) {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'operator', namespace }, spec: template.spec };
  return plane.tryKubectl(['create', '--dry-run=server', '-f', '-'], { input: JSON.stringify(pod) });
}

test("Pod Security restricted admits the operator's pod with the recipe, and not without its first patch", async () => {
  const { spec } = recipe('Pod Security');
  const unpatched = await install({ ...spec, patches: spec.patches.slice(1) });
  await eventually(() => expect(admit(unpatched).stderr).toMatch(/violates PodSecurity "restricted.*seccompProfile/));
  expect(admit(await install(spec))).toMatchObject({ status: 0, stderr: '' });
});

test('the API server keeps the host alias and the request rates', async () => {
  const { spec } = recipe('A hub address without DNS');
  await install(spec);
  expect(plane.get(['klusterlet', 'klusterlet'])).toMatchObject(spec.patches[0].patch);
});
