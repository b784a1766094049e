import { listSome } from '../../formats/text';
import { dig } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { unlessAbsent } from '../../kube/errors';
import { poll } from '../../kube/waiting';
import { conditionOf, listOf } from '../kinds';

const AGENT_FINALIZER = 'cluster.open-cluster-management.io/manifest-work-cleanup';

export const worksOf = (hub: KubeClient, cluster: string): Promise<KubeObject[]> =>
  listOf(hub, 'ManifestWork', { namespace: cluster });

const patchIfThere = (hub: KubeClient, work: KubeObject, patch: object): Promise<unknown> =>
  unlessAbsent(hub.patch(work, patch));

/** Tells the agent to leave the workloads of a cluster's ManifestWorks when those are deleted. */
export async function orphanWorkloads(hub: KubeClient, cluster: string): Promise<void> {
  for (const work of await worksOf(hub, cluster)) {
    await patchIfThere(hub, work, {
      spec: { deleteOption: { propagationPolicy: 'Orphan', selectivelyOrphans: null } },
    });
  }
}

/** The agent lets go of a workload when it next applies its work. Until then, deleting the work would still remove it. */
export async function awaitOrphaning(
  hub: KubeClient,
  cluster: string,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<void> {
  const isBehind = (work: KubeObject): boolean => {
    const applied = conditionOf(work, 'Applied');
    // The agent adds its finalizer before it applies anything.
    const isTaken = applied !== undefined || work.metadata.finalizers?.includes(AGENT_FINALIZER) === true;
    // Whatever owns a work can undo our change, and the agent would confirm that just as well.
    const isConfirmed =
      dig(work, 'spec', 'deleteOption', 'propagationPolicy') === 'Orphan' &&
      dig(applied, 'observedGeneration') === dig(work, 'metadata', 'generation');
    return isTaken && !work.metadata.deletionTimestamp && !isConfirmed;
  };
  const behind = async (): Promise<string[]> =>
    (await worksOf(hub, cluster)).filter(isBehind).map(({ metadata }) => metadata.name);
  if (await poll(async () => (await behind()).length === 0, timeoutMs, signal)) return;
  throw new Error(
    `The agent has not confirmed that it keeps the workloads of ${listSome(await behind())}. Nothing was deleted.`,
  );
}

/** An agent that is dead or gone never takes its finalizer off, and the ManagedCluster and namespace wait for every work. */
export async function releaseWorks(hub: KubeClient, cluster: string): Promise<void> {
  for (const work of await worksOf(hub, cluster)) {
    await hub.delete(work);
    const finalizers = work.metadata.finalizers ?? [];
    if (finalizers.includes(AGENT_FINALIZER)) {
      await patchIfThere(hub, work, {
        metadata: { finalizers: finalizers.filter((each) => each !== AGENT_FINALIZER) },
      });
    }
  }
}
