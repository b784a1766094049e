import type { Part } from '../constructs/part';
import { count, messageOf } from '../formats/text';
import { type KubeClient, type KubeObject, parseManifest } from '../kube';
import { FleetParts } from '../output/folders';
import { Renderer } from '../output/renderer';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import type { HubToken } from '../secrets/provider';
import { holesOf } from '../secrets/secret';
import { ensureSecret } from './first-secret';
import { requireHub } from './kinds';
import { choosesAll, type Failure, hubContextOf, selectClusters, type Selection, type Session } from './session';
import { Applier, type ApplyMode, differs, type Step } from './steps';
import { outdatedTokenSecrets } from './tokens';

export const tokenOf = ({ name, registration }: ClusterPlan): HubToken => ({
  clusterName: name,
  generation: registration.tokenGeneration,
});

/** Applies what `synth` would write for a fleet, from the same parts. */
export class FleetApplier {
  private readonly parts: FleetParts;
  private readonly renderer = new Renderer();

  constructor(
    fleet: FleetPlan,
    private readonly mode: ApplyMode,
    private readonly signal?: AbortSignal,
  ) {
    this.parts = new FleetParts(fleet);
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
    await this.applyParts(new Applier(hub, 'hub', this.mode, steps), this.parts.fleet());
  }

  async applyHubHalf(plan: ClusterPlan, hub: KubeClient, steps: Step[]): Promise<void> {
    await requireHub(hub);
    const applier = new Applier(hub, 'hub', this.mode, steps);
    await this.applyParts(applier, this.parts.hub(plan));
    for (const secret of await outdatedTokenSecrets(hub, tokenOf(plan)))
      await applier.remove(secret, 'its token is revoked');
  }

  async applyClusterHalf(plan: ClusterPlan, hub: KubeClient, client: KubeClient, steps: Step[]): Promise<void> {
    const cluster = new Applier(client, 'cluster', this.mode, steps);
    for (const part of this.parts.agent(plan)) {
      if (!('secret' in part) || plan.secrets.provider === 'plain' || holesOf(part.secret).length === 0) {
        await this.applyParts(cluster, [part]);
        continue;
      }
      const { provider } = plan.secrets;
      const objects = this.objectsOf(part);
      const served = await Promise.all(objects.map(({ apiVersion, kind }) => client.serves(apiVersion, kind)));
      await ensureSecret(part.secret, {
        hub: new Applier(hub, 'hub', this.mode, steps),
        cluster,
        token: tokenOf(plan),
        rendersTokenSecret: provider === 'external-secrets',
        adoptionAnnotations:
          provider === 'sealed-secrets' ? { 'sealedsecrets.bitnami.com/managed': 'true' } : undefined,
        hasController: served.includes(true),
        signal: this.signal,
      });
      // A SOPS file is a Secret whose values are ciphertext. Only Flux may apply it.
      if (provider !== 'sops') for (const object of objects) await cluster.apply(object);
    }
  }
}

/** Stands where a cluster's name would, for what the hub needs as a whole. */
export const WHOLE_FLEET = '(fleet)';

function refuseConflicts(steps: readonly Step[], { plan }: ApplyMode): void {
  const conflicts = steps.filter(({ outcome }) => outcome === 'conflict').length;
  if (conflicts === 0 || plan) return;
  throw new Error(
    `Another manager owns fields of ${count(conflicts, 'object')}. To take them over, pass --force-conflicts.`,
  );
}

export interface ApplyReport {
  /** What was done for the hub as a whole. */
  readonly fleet: readonly Step[];
  readonly clusters: readonly { readonly name: string; readonly steps: readonly Step[] }[];
  readonly failures: readonly Failure[];
}

/** Applies the hub's half and then the cluster's. Objects for the hub as a whole go too, when every cluster is chosen. */
export async function apply(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
  mode: ApplyMode,
): Promise<ApplyReport> {
  const chosen = selectClusters(fleet, selection);
  chosen.forEach(hubContextOf);
  const applier = new FleetApplier(fleet, mode, session.options.signal);
  const fleetSteps: Step[] = [];
  const fleetFailures: Failure[] = [];
  try {
    if (choosesAll(selection) && applier.hasFleetObjects)
      await applier.applyFleet(await session.hub(fleet), fleetSteps);
    refuseConflicts(fleetSteps, mode);
  } catch (error) {
    // The clusters can do without the approver, and some may have another hub.
    fleetFailures.push({ cluster: WHOLE_FLEET, error: messageOf(error) });
  }

  const stepsOf = new Map(chosen.map(({ name }) => [name, [] as Step[]]));
  const applyOne = async (plan: ClusterPlan): Promise<string> => {
    const [hub, steps] = [await session.hub(plan), stepsOf.get(plan.name) ?? []];
    await session.withCluster(fleet.agentContext(plan), async (client) => {
      await applier.applyHubHalf(plan, hub, steps);
      await applier.applyClusterHalf(plan, hub, client, steps);
    });
    refuseConflicts(steps, mode);
    return `${count(steps.filter(differs).length, 'change')}${mode.plan ? ' to make' : ''}`;
  };
  // A hosted agent needs the CRD and the operator of its host.
  const failures = [
    ...fleetFailures,
    ...(await session.forEach(
      chosen.filter(({ host }) => host === undefined),
      applyOne,
    )),
    ...(await session.forEach(
      chosen.filter(({ host }) => host !== undefined),
      applyOne,
    )),
  ];
  return { fleet: fleetSteps, clusters: [...stepsOf].map(([name, steps]) => ({ name, steps })), failures };
}
