import type { KubeClient, KubeObject } from '../../kube';
import { unlessAbsent } from '../../kube/errors';
import { WORK_FINALIZER } from '../../ocm/works';
import { isFrozen } from '../freeze-work';
import { listOf } from '../kinds';
import { orphan, orphanAndWait, type Patience } from '../orphan-works';
import { isUninstallWork } from './uninstall-work';

export const worksOf = (hub: KubeClient, cluster: string): Promise<KubeObject[]> =>
  listOf(hub, 'ManifestWork', { namespace: cluster });

/** @param patience undefined when the agent is not waited for */
export async function keepWorkloads(hub: KubeClient, works: readonly KubeObject[], patience?: Patience): Promise<void> {
  const owners = works.filter((work) => !isFrozen(work) && !isUninstallWork(work));
  if (patience) await orphanAndWait(hub, owners, patience);
  else for (const work of owners) await orphan(hub, work);
}

/** An agent that is dead or gone never takes its finalizer off, and the ManagedCluster and namespace wait for every work. */
export async function releaseWorks(hub: KubeClient, cluster: string): Promise<void> {
  for (const work of await worksOf(hub, cluster)) {
    await hub.delete(work);
    const finalizers = work.metadata.finalizers ?? [];
    if (!finalizers.includes(WORK_FINALIZER)) continue;
    await unlessAbsent(
      hub.patch(work, { metadata: { finalizers: finalizers.filter((each) => each !== WORK_FINALIZER) } }),
    );
  }
}
