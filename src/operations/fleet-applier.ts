import type { Part } from '../constructs/part';
import { type KubeClient, type KubeObject, parseManifest } from '../kube';
import { isFromOutput } from '../ocm/marks';
import { FleetParts } from '../output/fleet-parts';
import { Renderer } from '../output/renderer';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { hasHole } from '../secrets/secret';
import { ensureSecret } from './first-secret';
import { requireHub } from './kinds';
import { Applier, type ApplyMode, type Step } from './steps';
import { outdatedTokenSecrets, revokeToken, tokenOf } from './tokens';

/** Applies what `synth` would write for a fleet, from the same parts. */
export class FleetApplier {
  private readonly parts: FleetParts;
  private readonly renderer = new Renderer();

  constructor(
    private readonly fleet: FleetPlan,
    private readonly mode: ApplyMode,
    private readonly signal?: AbortSignal,
  ) {
    this.parts = new FleetParts(fleet);
  }

  private applierFor(client: KubeClient, side: Step['side'], steps: Step[]): Applier {
    return new Applier(client, side, this.mode, steps, this.fleet.gitops?.tool);
  }

  private objectsOf(part: Part): KubeObject[] {
    return parseManifest(this.renderer.render(part) ?? '');
  }

  private async applyParts(applier: Applier, parts: readonly Part[]): Promise<void> {
    for (const object of parts.flatMap((part) => this.objectsOf(part))) await applier.apply(object);
  }

  get hasFleetObjects(): boolean {
    return this.parts.fleet().length > 0;
  }

  /** What the hub needs as a whole. */
  async applyFleet(hub: KubeClient, steps: Step[]): Promise<void> {
    await requireHub(hub);
    await this.applyParts(this.applierFor(hub, 'hub', steps), this.parts.fleet());
  }

  async applyHubHalf(plan: ClusterPlan, hub: KubeClient, steps: Step[]): Promise<void> {
    await requireHub(hub);
    const applier = this.applierFor(hub, 'hub', steps);
    await this.applyParts(applier, this.parts.hub(plan));
    for (const secret of await outdatedTokenSecrets(hub, tokenOf(plan))) {
      if (!this.mode.plan) await revokeToken(hub, secret);
      applier.note(secret, isFromOutput(secret.metadata) ? 'changed' : 'deleted', 'its token is revoked');
    }
  }

  async applyClusterHalf(plan: ClusterPlan, hub: KubeClient, client: KubeClient, steps: Step[]): Promise<void> {
    const cluster = this.applierFor(client, 'cluster', steps);
    for (const part of this.parts.agent(plan)) {
      if (!('secret' in part) || plan.secrets.provider === 'plain' || !hasHole(part.secret)) {
        await this.applyParts(cluster, [part]);
        continue;
      }
      const { provider } = plan.secrets;
      const objects = this.objectsOf(part);
      const served = await Promise.all(objects.map(({ apiVersion, kind }) => client.serves(apiVersion, kind)));
      await ensureSecret(part.secret, {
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
  }
}
