import { printable } from '../formats/display';
import { remember } from '../formats/memo';
import { dig, textAt } from '../formats/values';
import { type KubeClient, type KubeObject, nodeGroupVersions } from '../kube';
import { agentImages, imageVersion } from '../ocm/images';
import { agentNames } from '../ocm/names';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { FleetApplier } from './fleet-applier';
import { holds, listOf, ref, requireHub } from './kinds';
import { isPending, requesterOf, requestsByCluster } from './requests';
import { chooserOf, selectClusters, type Selection } from './selection';
import { type Failure, hubContextOf, type Session } from './session';
import { differs, type Step } from './steps';

export interface StatusOptions {
  /** Reaches no cluster. */
  readonly hubOnly: boolean;
  readonly nodeGroups: boolean;
}

/** What could not be found out is absent. */
export interface ClusterStatus {
  readonly name: string;
  readonly wantedVersion: string;
  accepted?: boolean;
  joined?: boolean;
  available?: boolean;
  agentVersion?: string;
  serverVersion?: string;
  /** The objects that `apply` would write. */
  drift?: Step[];
  pendingRequests?: { readonly name: string; readonly requester: string }[];
  /** Kubelet versions by node group. */
  nodeGroups?: Record<string, string[]>;
}

export interface StatusReport {
  readonly clusters: readonly ClusterStatus[];
  /** ManagedClusters on the hub that the inventory lacks. */
  readonly unknown: readonly string[];
  readonly failures: readonly Failure[];
}

export function isHealthy({ accepted, joined, available, drift = [] }: ClusterStatus): boolean {
  return accepted === true && joined === true && available === true && drift.length === 0;
}

interface HubView {
  readonly hub: KubeClient;
  readonly managed: ReadonlyMap<string, KubeObject>;
  readonly requests: ReadonlyMap<string, KubeObject[]>;
}

async function viewOf(hub: KubeClient): Promise<HubView> {
  await requireHub(hub);
  const [managed, requests] = await Promise.all([listOf(hub, 'ManagedCluster'), requestsByCluster(hub)]);
  return { hub, managed: new Map(managed.map((object) => [object.metadata.name, object])), requests };
}

function fromHub(name: string, { managed, requests }: HubView): Partial<ClusterStatus> {
  const object = managed.get(name);
  const version = textAt(object, 'status', 'version', 'kubernetes');
  return {
    accepted: dig(object, 'spec', 'hubAcceptsClient') === true,
    joined: holds(object, 'ManagedClusterJoined'),
    available: holds(object, 'ManagedClusterConditionAvailable'),
    // The agent writes this, so it is not to be trusted on a terminal.
    serverVersion: version && printable(version.replace(/^v|[-+].*/g, '')),
    pendingRequests: (requests.get(name) ?? [])
      .filter(isPending)
      .map((request) => ({ name: printable(request.metadata.name), requester: printable(requesterOf(request)) })),
  };
}

export async function status(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
  options: StatusOptions,
): Promise<StatusReport> {
  const chosen = selectClusters(fleet, selection);
  const views = new Map<string, Promise<HubView>>();
  const viewFor = (owner: Pick<FleetPlan, 'hubContext'>): Promise<HubView> =>
    remember(views, hubContextOf(owner), async () => viewOf(await session.hub(owner)));
  const { managed } = await viewFor(fleet.hubContext === undefined ? (chosen[0] ?? fleet) : fleet);
  const planner = new FleetApplier(fleet, { plan: true, force: true });
  const rows = chosen.map((plan) => {
    const row: ClusterStatus = {
      name: plan.name,
      wantedVersion: imageVersion((plan.agent.images ?? agentImages()).operator),
    };
    return { name: plan.name, plan, row };
  });

  const inspect = async ({ plan, row }: { plan: ClusterPlan; row: ClusterStatus }): Promise<string> => {
    const [view, steps] = [await viewFor(plan), [] as Step[]];
    Object.assign(row, fromHub(plan.name, view));
    await planner.applyHubHalf(plan, view.hub, steps);
    if (!options.hubOnly) {
      await session.withCluster(fleet.agentContext(plan), async (client) => {
        const image = textAt(
          await client.get(ref('Klusterlet', agentNames(plan.agent).klusterlet)),
          'spec',
          'imagePullSpec',
        );
        row.agentVersion = image && printable(imageVersion(image));
        if (plan.host === undefined) row.serverVersion = await client.serverVersion();
        await planner.applyClusterHalf(plan, view.hub, client, steps);
      });
    }
    row.drift = steps.filter(differs);
    if (options.nodeGroups)
      row.nodeGroups = Object.fromEntries(await session.withCluster(plan.context, nodeGroupVersions));
    return isHealthy(row) ? 'healthy' : 'not healthy';
  };
  const failures = await session.forEach(rows, inspect);

  const declared = new Set(fleet.clusters.map(({ name }) => name));
  const isChosen = chooserOf(selection);
  const unknown = [...managed.values()].filter(
    ({ metadata: { name, labels = {} } }) => !declared.has(name) && isChosen({ name, labels }),
  );
  return {
    clusters: rows.map(({ row }) => row),
    unknown: unknown.map(({ metadata }) => metadata.name),
    failures,
  };
}
