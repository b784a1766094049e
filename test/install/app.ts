// Somebody's own app. scripts/install compiles and runs it against the installed package.
import assert from 'node:assert/strict';
import { App, Chart } from 'cdk8s';
import { ExternalSecrets, HubRegistration, KlusterletAgent } from 'cdk8s-klusterlet';
import { KubeClient, type KubeObject, parseManifest } from 'cdk8s-klusterlet/kube';
import { discoverHub } from 'cdk8s-klusterlet/live';

const app = new App();
const secrets = new ExternalSecrets({ store: { name: 'vault' } });
const hub = { server: 'https://hub.example.com:6443' };
new KlusterletAgent(new Chart(app, 'edge-1'), 'agent', { clusterName: 'edge-1', hub, secrets });
new HubRegistration(new Chart(app, 'hub'), 'edge-1', { clusterName: 'edge-1', secrets });

const objects: KubeObject[] = parseManifest(app.synthYaml());
for (const kind of ['Klusterlet', 'Deployment', 'ExternalSecret', 'ManagedCluster']) {
  assert.ok(
    objects.some((object) => object.kind === kind),
    `There is no ${kind}.`,
  );
}
assert.equal(typeof KubeClient, 'function');
assert.equal(typeof discoverHub, 'function');

// These would pass if the types had decayed to `any`.
// @ts-expect-error The cluster has no name.
export const withoutName = () => new KlusterletAgent(app, 'agent', { hub, secrets });
// @ts-expect-error It takes a KubeClient.
export const withoutClient = () => discoverHub('hub');
