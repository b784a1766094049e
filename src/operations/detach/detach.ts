import { describeObject, type KubeClient, type ObjectRef } from '../../kube';
import { bootstrapAccountName, bootstrapRoleName, SHARED_NAMESPACES } from '../../ocm/names';
import { ref } from '../kinds';
import type { Failure, Session } from '../session';
import type { Step } from '../steps';
import { type Remover, removeAgent } from './agent';
import type { Departure, DetachOptions } from './prepare';
import { SITE_ANNOTATION } from './site';
import { awaitOrphaning, orphanWorkloads, releaseWorks } from './works';

async function detachOne(session: Session, departure: Departure, options: DetachOptions, steps: Step[]): Promise<void> {
  const { name, site } = departure;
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
  const { remove, leave } = removerOn('hub');
  const namespace = ref('Namespace', name);
  if (options.keepWorkloads) await orphanWorkloads(hub, name);
  if (options.keepWorkloads && !hubOnly) await awaitOrphaning(hub, name, timeoutMs, session.options.signal);
  if (await hub.get(namespace)) {
    await hub.patch(namespace, { metadata: { annotations: { [SITE_ANNOTATION]: JSON.stringify(site) } } });
  }

  // An agent that can still bootstrap would create its ManagedCluster again.
  await remove(hub, ref('PushSecret', bootstrapAccountName(name), name));
  await remove(hub, ref('ClusterRoleBinding', bootstrapRoleName(name)));
  await remove(hub, ref('ClusterRole', bootstrapRoleName(name)));
  await remove(hub, ref('ServiceAccount', bootstrapAccountName(name), name));
  if (hubOnly) await releaseWorks(hub, name);
  await remove(hub, ref('ManagedCluster', name));
  const { agent } = site;
  if (agent && !hubOnly) {
    await session.withCluster(site.context, (client) =>
      removeAgent(client, agent, client.server === hub.server, removerOn('cluster')),
    );
  }
  if (SHARED_NAMESPACES.includes(name)) leave(namespace, 'the hub needs it');
  else await remove(hub, namespace);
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
