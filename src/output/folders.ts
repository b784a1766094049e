import { agentParts } from '../constructs/agent';
import { Approver } from '../constructs/approver';
import { hubParts } from '../constructs/hub-registration';
import { AgentNamespace } from '../constructs/namespace';
import { type Part, piece } from '../constructs/part';
import { remember } from '../formats/memo';
import type { Progress } from '../formats/progress';
import { compareText } from '../formats/text';
import { wiringFolders } from '../gitops/wiring';
import { InventoryError, type Problem } from '../inventory/problems';
import type { ClusterPlan } from '../plan/cluster';
import { type FleetPlan, planFleet } from '../plan/fleet';
import { ExternalSecrets } from '../secrets/external-secrets';
import { NoSecrets } from '../secrets/none';
import { PlainSecrets } from '../secrets/plain';
import type { SecretsProvider } from '../secrets/provider';
import { StoredSecrets, whyStale } from '../secrets/stored';
import { checkCiphertext, slotOf, storesCiphertext } from './ciphertext';
import { checkJujuCiphertext, controllerParts } from './juju';
import { provisionNamespaces, provisionParts } from './provision';
import { Renderer } from './renderer';

/** File texts by their path below the output folder, with `/` between its parts. */
export type OutputFiles = ReadonlyMap<string, string>;

function createProvider(cluster: ClusterPlan, fleet: FleetPlan): SecretsProvider {
  const { secrets } = cluster;
  switch (secrets.provider) {
    case 'external-secrets':
      return new ExternalSecrets(secrets);
    case 'sops':
    case 'sealed-secrets':
      return new StoredSecrets((secret) => {
        const slot = slotOf(fleet, cluster, secret);
        return slot && whyStale(slot.record, slot).length === 0 ? slot.record : undefined;
      });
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
    return cluster.isPending ? [] : agentParts(cluster.agent, this.providerOf(cluster));
  }

  juju(cluster: ClusterPlan): Part[] {
    if (cluster.isPending || cluster.jujuControllers.length === 0) return [];
    return controllerParts(this.plan, cluster, this.providerOf(cluster));
  }

  hub(cluster: ClusterPlan): Part[] {
    // An agent that joins only other hubs needs no token of this one.
    return hubParts(cluster.registration, cluster.agent.hub && this.providerOf(cluster));
  }

  fleet(): Part[] {
    const { approver } = this.plan;
    return [
      ...(approver ? [{ id: '10-approver', pieces: [piece(Approver, approver)] }] : []),
      ...provisionNamespaces(this.plan.clusters).map((name) => ({
        id: `20-namespace-${name}`,
        pieces: [piece(AgentNamespace, { name })],
      })),
    ];
  }

  provision(cluster: ClusterPlan, renderer: Renderer): Part[] {
    if (!cluster.provision || cluster.isPending) return [];
    return provisionParts(cluster, this.agent(cluster), this.providerOf(cluster), renderer);
  }

  private providerOf(cluster: ClusterPlan): SecretsProvider {
    const create = (): SecretsProvider => createProvider(cluster, this.plan);
    return storesCiphertext(cluster) ? create() : remember(this.providers, JSON.stringify(cluster.secrets), create);
  }
}

function* foldersOf(fleet: FleetPlan, renderer: Renderer, progress?: Progress): Generator<[string, Part[]]> {
  const parts = new FleetParts(fleet);
  for (const [done, cluster] of fleet.clusters.entries()) {
    progress?.('Rendering clusters', done, fleet.clusters.length);
    yield [
      `clusters/${cluster.name}`,
      [...parts.agent(cluster), ...parts.juju(cluster)].sort((a, b) => compareText(a.id, b.id)),
    ];
    yield [`hub/${cluster.name}`, parts.hub(cluster)];
    yield [`provision/${cluster.name}`, parts.provision(cluster, renderer)];
  }
  const common = parts.fleet();
  yield ['fleet', common];
  if (!fleet.gitops) return;
  progress?.('Rendering the GitOps wiring');
  yield* wiringFolders(fleet.gitops, fleet.clusters, common.length > 0);
}

/** The whole output of a fleet, in memory. */
export function renderFleet(fleet: FleetPlan, progress?: Progress): OutputFiles {
  const renderer = new Renderer();
  const files = new Map<string, string>();
  for (const [folder, parts] of foldersOf(fleet, renderer, progress)) {
    for (const part of parts) {
      const text = renderer.render(part);
      if (text !== undefined) files.set(`${folder}/${part.id}.yaml`, text);
    }
  }
  return files;
}

/**
 * An inventory's output, with all the warnings about it.
 * @throws InventoryError with all that is wrong in the inventory, or in the ciphertext beside it
 */
export function renderInventory(
  paths: readonly string[],
  progress?: Progress,
): {
  fleet: FleetPlan;
  files: OutputFiles;
  warnings: Problem[];
} {
  progress?.('Checking the inventory');
  const fleet = planFleet(paths);
  const problems = [...fleet.warnings, ...checkCiphertext(fleet), ...checkJujuCiphertext(fleet)];
  if (problems.some(({ severity }) => severity === 'error')) throw new InventoryError(problems);
  return { fleet, files: renderFleet(fleet, progress), warnings: problems };
}
