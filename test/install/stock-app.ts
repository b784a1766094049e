// An app in a project from `cdk8s init`. scripts/install compiles it with that project's settings, and runs it.
import { App, Chart, JsonPatch } from 'cdk8s';
import { KlusterletAgent, type KlusterletConfigSpec, NoSecrets, type OcneConfigSpec } from 'cdk8s-klusterlet';
export { synthFleetApp } from 'cdk8s-klusterlet/app';
export { KubeClient } from 'cdk8s-klusterlet/kube';
export { discoverHub } from 'cdk8s-klusterlet/live';

const app = new App();
const props = { clusterName: 'edge-1', hub: { server: 'https://hub.example.com:6443' }, secrets: new NoSecrets() };
export const agent = new KlusterletAgent(new Chart(app, 'edge-1'), 'agent', props);
export const { operator } = agent;
operator?.deployment.addJsonPatch(JsonPatch.add('/metadata/labels/team', 'edge'));
console.log(app.synthYaml());

// These would pass if the types had decayed to `any`.
// @ts-expect-error It is a list.
export const config: KlusterletConfigSpec = { registries: 'mirror.example.com' };
// @ts-expect-error A password is a credential.
export const ocne: OcneConfigSpec = { users: [{ name: 'admin', passwd: 'secret' }] };
