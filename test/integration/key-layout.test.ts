import { mixedFleet } from '../support/mixed-fleet';
import { parseObjects, render } from '../support/workspace';
import { startControlPlane } from './support/control-plane';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: false });
  plane.installCrds('external-secrets');
});
afterAll(() => plane.stop());

function apply(keyLayout) {
  const documents = mixedFleet('external-secrets').map((each) =>
    each.kind === 'Fleet' ? { ...each, spec: { ...each.spec, secrets: { ...each.spec.secrets, keyLayout } } } : each,
  );
  // The objects of all clusters go to one namespace here, so each needs a name of its own.
  const items = Object.values(render(documents).files)
    .flatMap(parseObjects)
    .filter(({ apiVersion }) => apiVersion.startsWith('external-secrets.io/'))
    .map((object, index) => ({ ...object, metadata: { name: `object-${index}`, namespace: 'default' } }));
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  plane.kubectl(['apply', '--server-side', '--validate=strict', '-f', '-'], { input });
  return plane.kubectl(['get', 'externalsecrets,pushsecrets', '-n', 'default', '-o', 'jsonpath={.items[*].spec.data}']);
}

test('the CRDs accept flat keys, and a change of layout leaves no property behind', () => {
  expect(apply('nested')).toContain('"property":"token"');
  const flat = apply('flat');
  expect(flat).toContain('"remoteKey":"kfleet--test--clusters--basic--token"');
  expect(flat).not.toContain('"property"');
});
