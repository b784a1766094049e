import { listAt, textAt } from '../../formats/values';
import type { KubeClient, KubeObject, ObjectRef } from '../../kube';
import { isKept } from '../../ocm/marks';
import { BOOTSTRAP_SECRET, KLUSTERLET_CRD, OPERATOR_ROLES, PULL_SECRET, SHARED_NAMESPACES } from '../../ocm/names';
import { listOf, ref } from '../kinds';
import type { InstalledAgent } from './site';

export interface Remover {
  readonly remove: (client: KubeClient, object: ObjectRef) => Promise<void>;
  readonly leave: (object: ObjectRef, reason: string) => void;
}

function namespaceOf(klusterlet: KubeObject): string | undefined {
  return textAt(klusterlet, 'spec', 'deployOption', 'mode')?.endsWith('Hosted')
    ? klusterlet.metadata.name
    : textAt(klusterlet, 'spec', 'namespace');
}

const isPullSecret = ({ metadata }: KubeObject): boolean => metadata.name === PULL_SECRET;

const isAgentSecret = (object: KubeObject): boolean =>
  !isPullSecret(object) &&
  (isKept(object.metadata) || [BOOTSTRAP_SECRET, 'hub-kubeconfig-secret'].includes(object.metadata.name));

/** Takes Secrets out of a namespace that stays, after whatever would write them again. */
async function removeSecrets(
  client: KubeClient,
  namespace: string,
  isChosen: (object: KubeObject) => boolean,
  { remove }: Remover,
): Promise<void> {
  for (const kind of ['ExternalSecret', 'SealedSecret', 'Secret'] as const) {
    for (const object of (await listOf(client, kind, { namespace })).filter(isChosen)) await remove(client, object);
  }
}

async function removeOperator(
  client: KubeClient,
  { namespace, priorityClass }: NonNullable<InstalledAgent['operator']>,
  remover: Remover,
): Promise<void> {
  const { remove } = remover;
  await remove(client, ref('Deployment', 'klusterlet', namespace));
  await remove(client, ref('ServiceAccount', 'klusterlet', namespace));
  for (const name of [OPERATOR_ROLES.operator, OPERATOR_ROLES.tlsProfileSync])
    await remove(client, ref('ClusterRoleBinding', name));
  for (const name of Object.values(OPERATOR_ROLES)) await remove(client, ref('ClusterRole', name));
  const ownClass = priorityClass ? await client.get(ref('PriorityClass', priorityClass)) : undefined;
  if (ownClass && isKept(ownClass.metadata)) await remove(client, ownClass);
  const crd = ref('CustomResourceDefinition', KLUSTERLET_CRD);
  await remove(
    client,
    (await client.serves(crd.apiVersion, crd.kind)) ? crd : { ...crd, apiVersion: `${crd.apiVersion}beta1` },
  );
}

/** The operator's namespace can be one that the user has other things in. */
async function removeOperatorNamespace(
  client: KubeClient,
  name: string,
  isHub: boolean,
  remover: Remover,
): Promise<void> {
  const namespace = await client.get(ref('Namespace', name));
  if (!namespace) return;
  const workloads = [
    ...(await listOf(client, 'Deployment', { namespace: name })),
    ...(await listOf(client, 'StatefulSet', { namespace: name })),
  ];
  const isShared = SHARED_NAMESPACES.includes(name) && (isHub || !name.startsWith('open-cluster-management'));
  if (isKept(namespace.metadata) && workloads.length === 0 && !isShared) return remover.remove(client, namespace);
  await removeSecrets(client, name, isPullSecret, remover);
  remover.leave(namespace, 'it may hold more than the operator');
}

/** The Klusterlet first, while its operator is there to clean up after it, and then whatever no other Klusterlet needs. */
export async function removeAgent(
  client: KubeClient,
  agent: InstalledAgent,
  isHub: boolean,
  remover: Remover,
): Promise<void> {
  await remover.remove(client, ref('Klusterlet', agent.klusterlet));
  const others = await listOf(client, 'Klusterlet');
  const { operator } = agent;
  if (operator && others.length === 0) {
    await removeOperator(client, operator, remover);
    if (operator.namespace !== agent.namespace)
      await removeOperatorNamespace(client, operator.namespace, isHub, remover);
  } else if (operator) {
    const users = others.map(({ metadata }) => metadata.name).join(', ');
    remover.leave(ref('Deployment', 'klusterlet', operator.namespace), `other Klusterlets use it: ${users}`);
  }

  const namespace = ref('Namespace', agent.namespace);
  const binding = await client.get(ref('ClusterRoleBinding', OPERATOR_ROLES.operator));
  if (others.some((other) => namespaceOf(other) === agent.namespace)) {
    remover.leave(namespace, 'another Klusterlet uses it');
  } else if (listAt(binding, 'subjects').some((subject) => textAt(subject, 'namespace') === agent.namespace)) {
    await removeSecrets(client, agent.namespace, isAgentSecret, remover);
    remover.leave(namespace, 'the operator runs in it');
  } else {
    await remover.remove(client, namespace);
  }
}
