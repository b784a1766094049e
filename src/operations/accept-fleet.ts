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
    const note = (round: Round): void => {
      for (const failure of round.failures) failures.set(failure.cluster, failure);
      for (const cluster of round.approved) if (waiting.delete(cluster)) failures.delete(cluster);
      onRound(round);
    };
    const isDone = async (): Promise<boolean> => {
      if (waitMs === Infinity) return false;
      // The hub forgets an approved request after an hour, so one that has joined is not waited for.
      for (const managed of waitMs > 0 ? await listOf(hub, 'ManagedCluster') : []) {
        if (holds(managed, 'ManagedClusterConditionAvailable')) waiting.delete(managed.metadata.name);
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
  return { waiting: [...waiting], failures: [...failures.values()] };
}
