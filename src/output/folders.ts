import { agentParts } from '../constructs/agent';
import { Approver } from '../constructs/approver';
import { hubParts } from '../constructs/hub-registration';
import { type Part, piece } from '../constructs/part';
import { remember } from '../formats/memo';
import { wiringFolders } from '../gitops/wiring';
import type { ClusterPlan } from '../plan/cluster';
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

/** The parts of each folder of a fleet. Clusters with equal settings share a provider, and so its rendered files. */
export class FleetParts {
  private readonly providers = new Map<string, SecretsProvider>();

  constructor(private readonly plan: FleetPlan) {}

  agent(cluster: ClusterPlan): Part[] {
    return agentParts(cluster.agent, this.providerOf(cluster));
  }

  hub(cluster: ClusterPlan): Part[] {
    // An agent that joins only other hubs needs no token of this one.
    return hubParts(cluster.registration, cluster.agent.hub && this.providerOf(cluster));
  }

  fleet(): Part[] {
    const { approver } = this.plan;
    return approver ? [{ id: '10-approver', pieces: [piece(Approver, approver)] }] : [];
  }

  private providerOf({ secrets }: ClusterPlan): SecretsProvider {
    return remember(this.providers, JSON.stringify(secrets), () => createProvider(secrets, this.plan));
  }
}

function* foldersOf(fleet: FleetPlan): Generator<[string, Part[]]> {
  const parts = new FleetParts(fleet);
  for (const cluster of fleet.clusters) {
    yield [`clusters/${cluster.name}`, parts.agent(cluster)];
    yield [`hub/${cluster.name}`, parts.hub(cluster)];
  }
  yield ['fleet', parts.fleet()];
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
