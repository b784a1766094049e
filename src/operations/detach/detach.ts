import { describeObject, type KubeClient, type ObjectRef } from '../../kube';
import { CLUSTER_LABEL } from '../../ocm/names';
import { FOLDERS } from '../../output/folders';
import { addedTo } from '../../output/user-objects';
import { listOf, ref } from '../kinds';
import type { Failure, Session } from '../session';
import type { Step } from '../steps';
import { removeAccount } from './account';
import { removeAdded } from './added';
import { type Remover, removeAgent } from './agent';
import { whyShared } from './namespace';
import type { Departure, DetachOptions } from './prepare';
import { SITE_ANNOTATION } from './site';
import { awaitOrphaning, orphanWorkloads, releaseWorks } from './works';

async function detachOne(session: Session, departure: Departure, options: DetachOptions, steps: Step[]): Promise<void> {
  const { name, site, isOnHub } = departure;
  const { timeoutMs, hubOnly } = options;
  const hub = await session.hub(departure);
  const removerOn = (side: Step['side']): Remover => ({
    remove: async (client: KubeClient, object: ObjectRef) => {
      // Foreground deletion would wait for pods, which a broken node can hold for ever. Finalizers are waited for.
      const existed = await client.deleteAndWait(object, { timeoutMs, propagation: 'Background' });
      if (existed) steps.push({ side, object: describeObject(object), outcome: 'deleted' });
    },
    leave: (object, detail) => steps.push({ side, object: describeObject(object), outcome: 'skipped', detail }),
  });
  const remover = removerOn('hub');
  const namespace = isOnHub ? await hub.get(ref('Namespace', name)) : undefined;
  const note = (value: string | null): Promise<unknown> =>
    hub.patch(ref('Namespace', name), { metadata: { annotations: { [SITE_ANNOTATION]: value } } });
  if (namespace && options.keepWorkloads) {
    await orphanWorkloads(hub, name);
    if (!hubOnly) await awaitOrphaning(hub, name, timeoutMs, session.options.signal);
  }
  if (namespace) await note(JSON.stringify(site));

  // An agent that can still bootstrap would create its ManagedCluster again.
  await removeAccount(hub, name, remover);
  if (namespace && hubOnly) await releaseWorks(hub, name);
  await remover.remove(hub, ref('ManagedCluster', name));
  const { agent } = site;
  if (agent && !hubOnly)
    await session.withCluster(site.context, (client) => removeAgent(client, agent, departure, removerOn('cluster')));

  const labelSelector = `${CLUSTER_LABEL}=${name}`;
  // Its requests would count towards the ten after which the next agent of this name stops asking.
  for (const request of await listOf(hub, 'CertificateSigningRequest', { labelSelector }))
    await remover.remove(hub, request);
  // A hub without resource clean-up still has the works, and their agent is gone now.
  if (namespace) await releaseWorks(hub, name);
  const folder = addedTo(FOLDERS.hub, { name });
  const kept = await removeAdded(hub, departure.added.typesIn(FOLDERS.hub), [folder], remover);
  // Some hubs delete it themselves, along with the ManagedCluster.
  if (!namespace || !(await hub.exists(namespace))) return;
  const reason = await whyShared(hub, name, kept);
  if (reason === undefined) return remover.remove(hub, namespace);
  await note(null);
  remover.leave(namespace, reason);
}

export async function detach(
  session: Session,
  departures: readonly Departure[],
  options: DetachOptions,
): Promise<{ clusters: { name: string; steps: Step[] }[]; failures: Failure[] }> {
  const clusters = departures.map((departure) => ({ name: departure.name, departure, steps: [] as Step[] }));
  const failures: Failure[] = [];
  // Agents without an operator of their own go first, so that one whose last Klusterlet goes can be removed.
  for (const hasOperator of [false, true]) {
    const round = clusters.filter(({ departure }) => (departure.site.agent?.operator !== undefined) === hasOperator);
    failures.push(
      ...(await session.forEach(round, async ({ departure, steps }) => {
        await detachOne(session, departure, options, steps);
        return steps.length > 0 ? 'detached' : 'nothing was left of it';
      })),
    );
  }
  return { clusters: clusters.map(({ name, steps }) => ({ name, steps })), failures };
}
