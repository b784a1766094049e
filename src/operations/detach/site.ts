import * as z from 'zod';
import { listAt, textAt } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { CLUSTER_ANNOTATIONS } from '../../ocm/annotations';
import { isKept } from '../../ocm/marks';
import { agentNames, OPERATOR_ROLES } from '../../ocm/names';
import type { ClusterPlan } from '../../plan/cluster';
import type { FleetPlan } from '../../plan/fleet';
import { isLocalCluster } from '../../plan/identity';
import { listOf, ref } from '../kinds';
import { hubContextOf } from '../session';

/** On the cluster's hub Namespace, which goes last. It lets a second run finish when the objects that told are gone. */
export const SITE_ANNOTATION = 'kfleet/detaching';

const agentSchema = z.object({
  klusterlet: z.string(),
  namespace: z.string(),
  /** Present when the operator came with this agent. */
  operator: z.object({ namespace: z.string(), priorityClass: z.string().optional() }).optional(),
});

const siteSchema = z.object({ context: z.string(), agent: agentSchema.optional() });

export type InstalledAgent = z.infer<typeof agentSchema>;

/** Where a cluster's agent runs, and what it is made of. */
export type Site = z.infer<typeof siteSchema>;

export function recordedSite(namespace: KubeObject | undefined): Site | undefined {
  try {
    return siteSchema.parse(JSON.parse(namespace?.metadata.annotations?.[SITE_ANNOTATION] ?? ''));
  } catch {
    return undefined;
  }
}

/** The context of a cluster that has left the inventory, from what the hub still knows of it and of its host. */
export async function contextFromHub(hub: KubeClient, fleet: FleetPlan, name: string, isHost = false): Promise<string> {
  const known = fleet.clusters.find((plan) => plan.name === name);
  if (known) return known.context;
  const { annotations = {}, labels } = (await hub.get(ref('ManagedCluster', name)))?.metadata ?? {};
  const host = /hosted$/i.test(annotations[CLUSTER_ANNOTATIONS.mode] ?? '')
    ? annotations[CLUSTER_ANNOTATIONS.host]
    : undefined;
  if (host !== undefined && !isHost) return contextFromHub(hub, fleet, host, true);
  return annotations[CLUSTER_ANNOTATIONS.context] ?? (isLocalCluster(labels) ? hubContextOf(fleet) : name);
}

async function findKlusterlet(
  client: KubeClient,
  name: string,
  plan: ClusterPlan | undefined,
): Promise<KubeObject | undefined> {
  const all = await listOf(client, 'Klusterlet');
  const own = all.filter((klusterlet) => textAt(klusterlet, 'spec', 'clusterName') === name);
  // Another hub may know the same cluster by the same name, through an agent of its own.
  const ours = own.filter((klusterlet) =>
    plan ? klusterlet.metadata.name === agentNames(plan.agent).klusterlet : isKept(klusterlet.metadata),
  );
  const candidates = ours.length > 0 ? ours : own;
  if (candidates.length > 1) {
    throw new Error(
      `It has several Klusterlets: ${candidates.map(({ metadata }) => metadata.name).join(', ')}. Delete the one of this hub, and pass --hub-only.`,
    );
  }
  return candidates[0];
}

/** The agent as it is installed, or undefined when the cluster has none of this name. */
export async function findAgent(
  client: KubeClient,
  name: string,
  plan: ClusterPlan | undefined,
): Promise<InstalledAgent | undefined> {
  const klusterlet = await findKlusterlet(client, name, plan);
  // Without a Klusterlet, only the inventory can tell what an interrupted apply has left.
  const planned = plan && (await listOf(client, 'Klusterlet')).length === 0 ? agentNames(plan.agent) : undefined;
  const isHosted = klusterlet
    ? textAt(klusterlet, 'spec', 'deployOption', 'mode')?.endsWith('Hosted')
    : plan?.host !== undefined;
  const klusterletName = klusterlet?.metadata.name ?? planned?.klusterlet;
  const namespace = isHosted ? klusterletName : (textAt(klusterlet, 'spec', 'namespace') ?? planned?.agentNamespace);
  if (klusterletName === undefined || namespace === undefined) return undefined;
  const binding = await client.get(ref('ClusterRoleBinding', OPERATOR_ROLES.operator));
  const operatorNamespace = textAt(listAt(binding, 'subjects')[0], 'namespace');
  const ownsOperator = plan ? plan.agent.operator !== false : !isHosted && isKept(binding?.metadata);
  const priorityClass = textAt(klusterlet, 'spec', 'priorityClassName') ?? plan?.agent.priorityClassName;
  const operator = ownsOperator ? { namespace: operatorNamespace ?? namespace, priorityClass } : undefined;
  return { klusterlet: klusterletName, namespace, operator };
}
