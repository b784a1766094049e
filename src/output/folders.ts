import { agentParts } from '../constructs/agent';
import { hubParts } from '../constructs/hub-registration';
import type { Part } from '../constructs/part';
import { remember } from '../formats/memo';
import { wiringFolders } from '../gitops/wiring';
import type { SecretsPlan } from '../plan/credentials';
import type { FleetPlan } from '../plan/fleet';
import { ExternalSecrets } from '../secrets/external-secrets';
import { NoSecrets } from '../secrets/none';
import { PlainSecrets } from '../secrets/plain';
import type { SecretsProvider } from '../secrets/provider';
import { Renderer } from './renderer';

/** File texts by their path below the output folder, with `/` between its parts. */
export type OutputFiles = ReadonlyMap<string, string>;

function createProvider(secrets: SecretsPlan, fleet: FleetPlan): SecretsProvider {
  switch (secrets.provider) {
    case 'external-secrets':
      return new ExternalSecrets(secrets);
    case 'plain':
      return new PlainSecrets(fleet.lookUp);
    case 'none':
      return new NoSecrets();
  }
}

/** Each folder of the output, with the parts in it. */
function* foldersOf(fleet: FleetPlan): Generator<[string, Part[]]> {
  const providers = new Map<string, SecretsProvider>();
  for (const { name, agent, registration, secrets } of fleet.clusters) {
    const provider = remember(providers, JSON.stringify(secrets), () => createProvider(secrets, fleet));
    yield [`clusters/${name}`, agentParts(agent, provider)];
    // An agent that joins only other hubs needs no token of this one.
    yield [`hub/${name}`, hubParts(registration, agent.hub && provider)];
  }
  if (fleet.gitops) yield* wiringFolders(fleet.gitops, fleet.clusters);
}

/** The whole output of a fleet, in memory. */
export function renderFleet(fleet: FleetPlan): OutputFiles {
  const renderer = new Renderer();
  const files = new Map<string, string>();
  for (const [folder, parts] of foldersOf(fleet)) {
    for (const part of parts) {
      const text = renderer.render(part);
      if (text !== undefined) files.set(`${folder}/${part.id}.yaml`, text);
    }
  }
  return files;
}
