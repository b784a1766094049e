import { agentFiles } from '../constructs/agent';
import { Approver } from '../features/approver/approver';
import { hubFiles, revocationFiles } from '../constructs/hub-registration';
import { AgentNamespace } from '../constructs/namespace';
import { type ManifestFile, constructSpec } from '../constructs/manifest-file';
import { remember } from '../formats/memo';
import { SHARED_NAMESPACES } from '../ocm/names';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { storesCiphertext } from '../plan/provider';
import { ExternalSecrets } from '../secrets/external-secrets';
import { NoSecrets } from '../secrets/none';
import { PlainSecrets } from '../secrets/plain';
import type { SecretsProvider } from '../secrets/provider';
import { onDemand } from './on-demand';
import type { Renderer } from './renderer';

function createProvider(cluster: ClusterPlan, fleet: FleetPlan): SecretsProvider {
  const { secrets } = cluster;
  switch (secrets.provider) {
    case 'external-secrets':
      return new ExternalSecrets(secrets);
    case 'sops':
    case 'sealed-secrets':
      return onDemand.ciphertext().storedSecretsOf(fleet, cluster);
    case 'plain':
      return new PlainSecrets(fleet.lookUp);
    case 'none':
      return new NoSecrets();
  }
}

/** The namespaces on the hub that provisioned clusters need, and that no other folder has. */
function provisionNamespaces(clusters: readonly ClusterPlan[]): string[] {
  const taken = new Set([...SHARED_NAMESPACES, ...clusters.map(({ name }) => name)]);
  const needed = clusters.flatMap(({ provision, isPending }) =>
    provision?.isOnHub && !isPending ? provision.props.namespace : [],
  );
  return [...new Set(needed)].filter((name) => !taken.has(name));
}

/** The files of each folder of a fleet. Clusters with equal settings share a provider, and so its rendered files. */
export class FleetFiles {
  private readonly providers = new Map<string, SecretsProvider>();

  constructor(private readonly plan: FleetPlan) {}

  agent(cluster: ClusterPlan): ManifestFile[] {
    return cluster.isPending ? [] : agentFiles(cluster.agent, this.providerOf(cluster));
  }

  juju(cluster: ClusterPlan): ManifestFile[] {
    if (cluster.isPending || cluster.jujuControllers.length === 0) return [];
    return onDemand.juju().controllerFiles(this.plan, cluster, this.providerOf(cluster));
  }

  hub(cluster: ClusterPlan): ManifestFile[] {
    return hubFiles(cluster.registration, this.tokenProviderOf(cluster));
  }

  revocation(cluster: ClusterPlan): ManifestFile[] {
    return revocationFiles(cluster.registration, this.tokenProviderOf(cluster));
  }

  fleet(): ManifestFile[] {
    const { approver } = this.plan;
    return [
      ...(approver ? [{ id: '10-approver', constructs: [constructSpec(Approver, approver)] }] : []),
      ...provisionNamespaces(this.plan.clusters).map((name) => ({
        id: `20-namespace-${name}`,
        constructs: [constructSpec(AgentNamespace, { name })],
      })),
    ];
  }

  provision(cluster: ClusterPlan, renderer: Renderer): ManifestFile[] {
    if (!cluster.provision || cluster.isPending) return [];
    return onDemand.provision().provisionFiles(cluster, this.agent(cluster), this.providerOf(cluster), renderer);
  }

  /** An agent that joins only other hubs needs no token of this one. */
  private tokenProviderOf(cluster: ClusterPlan): SecretsProvider | undefined {
    return cluster.agent.hub && this.providerOf(cluster);
  }

  private providerOf(cluster: ClusterPlan): SecretsProvider {
    const create = (): SecretsProvider => createProvider(cluster, this.plan);
    return storesCiphertext(cluster) ? create() : remember(this.providers, JSON.stringify(cluster.secrets), create);
  }
}
