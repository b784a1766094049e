import { type KubeClient, type KubeObject, parseManifest } from '../kube';
import { isFromOutput } from '../ocm/marks';
import type { ClusterFiles, RenderedFile } from '../output/fleet-files';
import type { LiveFiles } from '../output/render';
import { byApplyOrder, USER_FILES } from '../output/user-objects';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { hasHole } from '../secrets/secret';
import { ensureSecret } from './first-secret';
import { requireHub } from './kinds';
import { Applier, type ApplyMode, type Step } from './steps';
import { outdatedTokenSecrets, revokeToken, tokenOf } from './tokens';

const objectsIn = ({ text = '', isGitOpsOnly }: RenderedFile): KubeObject[] =>
  isGitOpsOnly ? [] : parseManifest(text);

const isAdded = ({ id }: RenderedFile): boolean => USER_FILES.includes(id);

const ownFiles = (files: readonly RenderedFile[]): RenderedFile[] => files.filter((file) => !isAdded(file));

/** The user's objects of one folder. A Namespace or a CRD in one file may be needed by the other. */
const addedObjects = (files: readonly RenderedFile[]): KubeObject[] =>
  files.filter(isAdded).flatMap(objectsIn).sort(byApplyOrder);

/** Applies what `synth` would write for a fleet, from the same files. */
export class FleetApplier {
  constructor(
    private readonly fleet: FleetPlan,
    private readonly files: LiveFiles,
    private readonly mode: ApplyMode,
    private readonly signal?: AbortSignal,
  ) {}

  private filesOf({ name }: ClusterPlan): ClusterFiles {
    const files = this.files.byCluster.get(name);
    if (!files) throw new Error(`The cluster ${name} is not rendered.`);
    return files;
  }

  /** The first of the agent's objects of a kind, as patches and an extension have left it. */
  agentObject(plan: ClusterPlan, kind: string): KubeObject | undefined {
    const file = ownFiles(this.filesOf(plan).cluster).find(({ ids }) => ids.some((id) => id.kind === kind));
    return file && objectsIn(file).find((object) => object.kind === kind);
  }

  private applierFor(client: KubeClient, side: Step['side'], steps: Step[]): Applier {
    return new Applier(client, side, this.mode, steps, this.fleet.gitops?.tool);
  }

  private async applyFiles(applier: Applier, files: readonly RenderedFile[]): Promise<void> {
    for (const object of files.flatMap(objectsIn)) await applier.apply(object);
  }

  get hasFleetObjects(): boolean {
    return this.files.ofFleet.some(({ ids }) => ids.length > 0);
  }

  /** What the hub needs as a whole. */
  async applyFleet(hub: KubeClient, steps: Step[]): Promise<void> {
    await requireHub(hub);
    await this.applyFiles(this.applierFor(hub, 'hub', steps), ownFiles(this.files.ofFleet));
    await this.applyAddedToFleet(hub, steps);
  }

  async applyAddedToFleet(hub: KubeClient, steps: Step[]): Promise<void> {
    await this.applierFor(hub, 'hub', steps).applyEach(addedObjects(this.files.ofFleet));
  }

  async applyHubHalf(plan: ClusterPlan, hub: KubeClient, steps: Step[]): Promise<void> {
    await requireHub(hub);
    const applier = this.applierFor(hub, 'hub', steps);
    await this.applyFiles(applier, ownFiles(this.filesOf(plan).hub));
    for (const secret of await outdatedTokenSecrets(hub, tokenOf(plan))) {
      if (!this.mode.plan) await revokeToken(hub, secret);
      applier.note(secret, isFromOutput(secret.metadata) ? 'changed' : 'deleted', 'its token is revoked');
    }
    await applier.applyEach(addedObjects(this.filesOf(plan).hub));
  }

  async applyClusterHalf(plan: ClusterPlan, hub: KubeClient, client: KubeClient, steps: Step[]): Promise<void> {
    const cluster = this.applierFor(client, 'cluster', steps);
    for (const file of ownFiles(this.filesOf(plan).cluster)) {
      if (!file.secret || file.isGitOpsOnly || plan.secrets.provider === 'plain' || !hasHole(file.secret)) {
        await this.applyFiles(cluster, [file]);
        continue;
      }
      const { provider } = plan.secrets;
      const objects = objectsIn(file);
      const served = await Promise.all(objects.map(({ apiVersion, kind }) => client.serves(apiVersion, kind)));
      await ensureSecret(file.secret, {
        hub: this.applierFor(hub, 'hub', steps),
        cluster,
        token: tokenOf(plan),
        rendersTokenSecret: provider === 'external-secrets',
        adoptionAnnotations:
          provider === 'sealed-secrets' ? { 'sealedsecrets.bitnami.com/managed': 'true' } : undefined,
        hasController: served.includes(true),
        isInOutput: provider === 'sops',
        signal: this.signal,
      });
      // A SOPS file is a Secret whose values are ciphertext. Only Flux may apply it.
      if (provider !== 'sops') for (const object of objects) await cluster.apply(object);
    }
    await cluster.applyEach(addedObjects(this.filesOf(plan).cluster));
  }
}
