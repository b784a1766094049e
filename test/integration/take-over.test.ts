import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { render, scratch } from '../support/workspace';
import { startControlPlane } from './support/control-plane';
import { APPLY } from './support/gitops-plane';
import { sharedPath } from './support/tools';

const upstream = (path) => sharedPath('conformance/cases/minimal', path);

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ controllerManager: false });
  plane.installCrds('ocm/klusterlets.yaml', 'ocm/managedclusters.yaml');
  plane.kubectl(['create', 'namespace', 'edge-1']);
});
afterAll(() => plane?.stop());

test("the output adopts the import controller's objects, and starts no second operator", () => {
  const installed = ['-f', upstream('clusters/edge-1.yaml'), '-f', upstream('hub.yaml')];
  const uids = (files) => plane.get(files).items.map(({ metadata }) => metadata.uid);
  plane.kubectl(['create', ...installed]);
  const before = uids(installed);

  const dist = scratch(render(readFileSync(upstream('fleet.yaml'), 'utf8')).files);
  const ours = ['-f', join(dist, 'clusters/edge-1'), '-f', join(dist, 'hub/edge-1')];
  // Both tools force conflicts, which does not help against an immutable field.
  expect(plane.tryKubectl([...APPLY, '--force-conflicts', ...ours])).toMatchObject({ status: 0 });
  expect(uids(ours)).toEqual(expect.arrayContaining(before));
  expect(plane.get(['deployments', '--all-namespaces']).items).toHaveLength(1);
});
