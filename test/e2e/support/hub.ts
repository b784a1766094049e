import { readFileSync } from 'node:fs';
import { eventually } from '../../integration/support/sandbox';
import { sharedPath } from '../../integration/support/tools';
import { cluster } from '../../support/inventory';
import { parseObjects } from '../../support/workspace';

const release = (file) => sharedPath('releases', 'v1.3.1', file);

/** Makes a cluster a hub with the output of OCM's own chart. */
export function installHub(hub) {
  hub.kubectl(['create', 'namespace', 'open-cluster-management']);
  hub.kubectl(['create', '-f', release('clustermanagers.yaml')]);
  hub.kubectl(['wait', '--for=condition=Established', '-f', release('clustermanagers.yaml')]);
  const items = parseObjects(readFileSync(release('hub.yaml'), 'utf8'));
  // The other two would only stand by.
  items.find(({ kind }) => kind === 'Deployment').spec.replicas = 1;
  hub.kubectl(['create', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

/** Waits until a hub's controllers run and its webhooks answer, however it was installed. */
export async function hubIsReady(hub) {
  const wanted = { Applied: 'True', Progressing: 'False', HubRegistrationDegraded: 'False' };
  const isReady = () => {
    const { conditions } = hub.get(['clustermanager/cluster-manager']).status;
    expect(Object.fromEntries(conditions.map(({ type, status }) => [type, status]))).toMatchObject(wanted);
    hub.kubectl(['get', 'managedclusterset/default']);
    hub.kubectl(['create', '--dry-run=server', '-f', '-'], { input: JSON.stringify(cluster('probe', { spec: {} })) });
  };
  await eventually(isReady, { timeout: 180_000 }).catch((error) => {
    throw new Error(`The hub did not come up: ${error.message}\n${hub.logs()}`, { cause: error });
  });
}
