import { agentFiles } from '../constructs/agent';
import { hubFiles, revocationFiles } from '../constructs/hub-registration';
import type { ManifestFile } from '../constructs/manifest-file';
import type { FeatureOutput } from '../features/feature';
import { remember } from '../formats/memo';
import { textAt } from '../formats/values';
import { Problems } from '../inventory/problems';
import { groupOf } from '../ocm/kinds';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { storesCiphertext } from '../plan/provider';
import { ExternalSecrets } from '../secrets/external-secrets';
import { NoSecrets } from '../secrets/none';
import { PlainSecrets } from '../secrets/plain';
import type { SecretsProvider } from '../secrets/provider';
import type { Ciphertext } from './ciphertext';
import { type Folder, FOLDERS } from './folders';
import { HEADER } from './header';
import { onDemand } from './on-demand';
import { Renderer } from './renderer';
import { toYaml } from './yaml';

export interface RenderedFile {
  readonly id: string;
  /** Undefined when there is nothing to write. */
  readonly text?: string;
}

/** The files of each folder of a fleet, for one run. Clusters with equal settings share a provider, and so its files. */
export class FleetFiles {
  readonly renderer = new Renderer();
  /** What shows only while rendering. */
  readonly problems = new Problems();
  private readonly providers = new Map<string, SecretsProvider>();
  private stored?: Ciphertext;

  constructor(readonly plan: FleetPlan) {}

  agent(cluster: ClusterPlan): ManifestFile[] {
    return cluster.isPending ? [] : agentFiles(cluster.agent, this.providerOf(cluster));
  }

  hub(cluster: ClusterPlan): ManifestFile[] {
    return hubFiles(cluster.registration, this.tokenProviderOf(cluster));
  }

  /** What the features add to a folder. A pending cluster has only its half on the hub. */
  outputs(folder: Folder, cluster?: ClusterPlan): FeatureOutput[] {
    if (cluster?.isPending && folder !== FOLDERS.hub) return [];
    return this.plan.outputs.get(cluster?.name)?.filter((output) => output.folder === folder) ?? [];
  }

  render(folder: Folder, cluster?: ClusterPlan): RenderedFile[] {
    return [
      ...(cluster ? this.coreFiles(folder, cluster) : []).map((file) => ({
        id: file.id,
        text: this.renderer.render(file),
      })),
      ...this.outputs(folder, cluster).flatMap((output) =>
        output.files(this).map((file) => ({ id: file.id, text: this.renderDeclared(file, output) })),
      ),
    ];
  }

  checkCiphertext(): void {
    if (this.plan.clusters.some(storesCiphertext)) this.ciphertext.check(this.problems);
  }

  providerOf(cluster: ClusterPlan): SecretsProvider {
    const { secrets } = cluster;
    if (storesCiphertext(cluster)) return this.ciphertext.providerOf(cluster);
    return remember(this.providers, JSON.stringify(secrets), () => {
      if (secrets.provider === 'external-secrets') return new ExternalSecrets(secrets);
      return secrets.provider === 'plain' ? new PlainSecrets(this.plan.lookUp) : new NoSecrets();
    });
  }

  private get ciphertext(): Ciphertext {
    return (this.stored ??= new (onDemand.ciphertext().Ciphertext)(this.plan));
  }

  /** An agent that joins only other hubs needs no token of this one. */
  private tokenProviderOf(cluster: ClusterPlan): SecretsProvider | undefined {
    return cluster.agent.hub && this.providerOf(cluster);
  }

  private coreFiles(folder: Folder, cluster: ClusterPlan): ManifestFile[] {
    if (folder === FOLDERS.cluster) return this.agent(cluster);
    if (folder !== FOLDERS.hub) return [];
    return [...this.hub(cluster), ...revocationFiles(cluster.registration, this.tokenProviderOf(cluster))];
  }

  /** The GitOps tool would refuse a kind that its feature did not declare, and only after the merge. */
  private renderDeclared(file: ManifestFile, { kinds }: FeatureOutput): string | undefined {
    if ('secret' in file) return this.renderer.render(file);
    const objects = this.renderer.objectsOf(file.constructs);
    for (const object of objects) {
      const [group, kind] = [groupOf(textAt(object, 'apiVersion') ?? ''), textAt(object, 'kind')];
      if (!kinds.some((declared) => declared.group === group && declared.kind === kind))
        throw new Error(`The file ${file.id} has a ${String(kind)}, which its feature does not declare.`);
    }
    return toYaml(objects, HEADER);
  }
}
