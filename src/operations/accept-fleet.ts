import pMap from 'p-map';
import { remember } from '../formats/memo';
import { messageOf } from '../formats/text';
import type { KubeObject } from '../kube';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { acceptRepeatedly, type Round, type Watcher } from './accept';
import { filesRequests, mustRegisterAgain } from './agent-login';
import { holds, listOf, requireHub } from './kinds';
import { isIssued, isPending } from './requests';
import { type Failure, hubContextOf, type Session } from './session';

export interface AcceptOptions extends Pick<Watcher, 'onRound' | 'onError'> {
  readonly clean: boolean;
  /** How long to wait for every cluster's certificate: 0 looks once, and Infinity watches until the end. */
  readonly waitMs: number;
}

export interface AcceptResult {
  /** The clusters that were waited for in vain. */
  readonly waiting: string[];
  /** Those among them whose request is approved, but has no certificate. */
  readonly unsigned: string[];
  readonly failures: Failure[];
}

/** The hub cannot know of a request that is still to come, so the cluster is asked, if it can be reached from here. */
async function isRequestToCome(session: Session, fleet: FleetPlan, plan: ClusterPlan): Promise<boolean> {
  const { progress, signal } = session.options;
  try {
    return await session.withCluster(fleet.agentContext(plan), (client) => mustRegisterAgain(client, plan));
  } catch (error) {
    if (!signal?.aborted) progress(`${plan.name}: going by the hub alone. ${messageOf(error)}`);
    return false;
  }
}

/** Serves these clusters on their hubs. */
export async function acceptClusters(
  session: Session,
  fleet: FleetPlan,
  chosen: readonly ClusterPlan[],
  { clean, waitMs, onRound, onError }: AcceptOptions,
): Promise<AcceptResult> {
  const byHub = new Map<string, ClusterPlan[]>();
  for (const plan of chosen) remember(byHub, hubContextOf(plan), () => []).push(plan);
  const isAccepted = ({ registration }: ClusterPlan): boolean => registration.hubAcceptsClient !== false;
  const waiting = new Set(
    waitMs > 0 ? chosen.filter((plan) => filesRequests(plan) && isAccepted(plan)).map(({ name }) => name) : [],
  );
  const unsigned = new Set<string>();
  const deadline = Date.now() + waitMs;
  const failures = new Map<string, Failure>();

  const serve = async ([hubContext, plans]: [string, ClusterPlan[]]): Promise<void> => {
    const hub = await session.hub({ hubContext });
    await requireHub(hub);
    let latest: Round['latest'] = new Map();
    /** The request that this run approved, by cluster. */
    const approvedNow = new Map<string, string>();
    let hasJustApproved = false;
    const note = (round: Round): void => {
      for (const failure of round.failures) failures.set(failure.cluster, failure);
      latest = round.latest;
      const approvals = round.verdicts.filter(({ outcome }) => outcome === 'approved');
      hasJustApproved = approvals.some(({ cluster }) => !approvedNow.has(cluster));
      for (const { cluster, request } of approvals) {
        approvedNow.set(cluster, request);
        failures.delete(cluster);
      }
      onRound(round);
    };
    const hasCertificate = async (plan: ClusterPlan, managed?: KubeObject): Promise<boolean> => {
      const request = latest.get(plan.name);
      const isOpen = request !== undefined && !isIssued(request);
      if (approvedNow.has(plan.name) || (isOpen && !isPending(request))) unsigned.add(plan.name);
      if (isOpen) return false;
      // An agent that made its own ManagedCluster may have filed first, so the times say nothing here.
      if (request && request.metadata.name === approvedNow.get(plan.name)) return true;
      // A request from before the ManagedCluster is that of an agent that has since been detached.
      const isCurrent =
        managed && (request?.metadata.creationTimestamp ?? '') >= (managed.metadata.creationTimestamp ?? '');
      // The hub forgets an issued request after an hour, so one that has joined needs none.
      if (!isCurrent && !holds(managed, 'ManagedClusterConditionAvailable')) return false;
      return !(await isRequestToCome(session, fleet, plan));
    };
    const isDone = async (): Promise<boolean> => {
      if (waitMs === 0 || waitMs === Infinity) return waitMs === 0;
      const managed = new Map((await listOf(hub, 'ManagedCluster')).map((object) => [object.metadata.name, object]));
      const settle = async (plan: ClusterPlan): Promise<void> => {
        if (!waiting.has(plan.name) || !(await hasCertificate(plan, managed.get(plan.name)))) return;
        waiting.delete(plan.name);
        failures.delete(plan.name);
      };
      await pMap(plans, settle, { concurrency: session.options.concurrency });
      // An approval at the last moment gets one more look, or the signer would be blamed for it.
      return (Date.now() >= deadline && !hasJustApproved) || !plans.some(({ name }) => waiting.has(name));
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
  const left = [...waiting].filter((name) => !failures.has(name));
  return { waiting: left, unsigned: left.filter((name) => unsigned.has(name)), failures: [...failures.values()] };
}
