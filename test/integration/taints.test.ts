import { cluster } from '../support/inventory';
import { render } from '../support/workspace';
import { startLive } from './support/live';

let live;
beforeAll(async () => {
  live = await startLive({ hub: { controllerManager: false }, cluster: { controllerManager: false } });
});
afterAll(() => live?.stop());

const timeAdded = '2025-05-05T05:05:05Z';
const UNREACHABLE = { key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect', timeAdded };
const REPAIR = { key: 'repair', effect: 'NoSelect' };
const GPU = { key: 'gpu', value: 'none', effect: 'PreferNoSelect' };

const inventory = (...taints) => [live.fleet(), cluster('edge', { spec: { taints } })];
const taintsOnHub = () => live.hub.get(['managedcluster/edge']).spec.taints;

test('apply keeps the taints of an earlier output, and adds those that status finds missing', async () => {
  const earlier = render(inventory()).find('hub/edge', 'ManagedCluster');
  earlier.spec.taints = [{ ...REPAIR, timeAdded }, UNREACHABLE];
  live.hub.kubectl(['apply', '--server-side', '--field-manager=kfleet', '-f', '-'], { input: JSON.stringify(earlier) });
  expect(await live.run(inventory(REPAIR), ['apply'])).toMatchObject({ status: 0 });
  expect(taintsOnHub()).toEqual(earlier.spec.taints);

  const status = async () => (await live.run(inventory(REPAIR, GPU), ['status', '--format', 'json'])).stdout;
  expect(await status()).toContain('spec.taints (gpu)');
  expect(await live.run(inventory(REPAIR, GPU), ['apply'])).toMatchObject({ status: 0 });
  expect(taintsOnHub()).toEqual([...earlier.spec.taints, GPU]);
  expect(await status()).not.toContain('spec.taints');
});
