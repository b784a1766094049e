import { remember } from '../formats/memo';
import { messageOf } from '../formats/text';
import type { ClusterPlan } from '../plan/cluster';
import { acceptRepeatedly, type Round, type Watcher } from './accept';
import { holds, listOf, requireHub } from './kinds';
import { type Failure, hubContextOf, type Session } from './session';

export interface AcceptOptions extends Pick<Watcher, 'onRound' | 'onError'> {
  readonly clean: boolean;
  /** How long to wait for every cluster's request: 0 looks once, and Infinity watches until the end. */
  readonly waitMs: number;
}

/** Agents with another driver file no request that we could approve. */
const filesRequests = ({ agent }: ClusterPlan): boolean =>
  agent.hub !== undefined && (agent.registration?.driver?.authType ?? 'csr') === 'csr';

/** Serves these clusters on their hubs. `waiting` are those that were waited for in vain. */
export async function acceptClusters(
  session: Session,
  chosen: readonly ClusterPlan[],
  { clean, waitMs, onRound, onError }: AcceptOptions,
): Promise<{ waiting: string[]; failures: Failure[] }> {
  const byHub = new Map<string, ClusterPlan[]>();
  for (const plan of chosen) remember(byHub, hubContextOf(plan), () => []).push(plan);
  const isAccepted = ({ registration }: ClusterPlan): boolean => registration.hubAcceptsClient !== false;
  const waiting = new Set(
    waitMs > 0 ? chosen.filter((plan) => filesRequests(plan) && isAccepted(plan)).map(({ name }) => name) : [],
  );
  const deadline = Date.now() + waitMs;
  const failures = new Map<string, Failure>();

  const serve = async ([hubContext, plans]: [string, ClusterPlan[]]): Promise<void> => {
    const hub = await session.hub({ hubContext });
    await requireHub(hub);
    let approved: Round['approved'] = new Map();
    const note = (round: Round): void => {
      for (const failure of round.failures) failures.set(failure.cluster, failure);
      approved = round.approved;
      // An agent that made its own ManagedCluster may have filed first, and approving it now settles the matter.
      for (const { cluster, outcome } of round.verdicts)
        if (outcome === 'approved' && waiting.delete(cluster)) failures.delete(cluster);
      onRound(round);
    };
    const isDone = async (): Promise<boolean> => {
      if (waitMs === Infinity) return false;
      for (const managed of waitMs > 0 ? await listOf(hub, 'ManagedCluster') : []) {
        const { name, creationTimestamp = '' } = managed.metadata;
        // A request from before the ManagedCluster is that of an agent that has since been detached.
        const isApproved = (approved.get(name) ?? '') >= creationTimestamp;
        // The hub forgets an approved request after an hour, so one that has joined is not waited for.
        const hasJoined = holds(managed, 'ManagedClusterConditionAvailable');
        if ((isApproved || hasJoined) && waiting.delete(name)) failures.delete(name);
      }
      return Date.now() >= deadline || !plans.some(({ name }) => waiting.has(name));
    };
    const clusters = new Map(plans.map((plan) => [plan.name, isAccepted(plan)]));
    await acceptRepeatedly(
      hub,
      { clusters, clean },
      { onRound: note, onError, isDone, signal: session.options.signal },
    );
  };
  await Promise.all(
    [...byHub].map((entry) =>
      serve(entry).catch((error: unknown) => {
        for (const { name } of entry[1]) failures.set(name, { cluster: name, error: messageOf(error) });
      }),
    ),
  );
  return { waiting: [...waiting].filter((name) => !failures.has(name)), failures: [...failures.values()] };
}
