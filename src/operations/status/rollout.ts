import { printable } from '../../formats/display';
import { dig, listAt, textAt } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { hasStatus } from '../../kube/errors';
import { conditionOf, listOf, ref } from '../kinds';

export interface WantedDeployment {
  readonly namespace: string;
  readonly name: string;
  readonly image: string;
}

/** Whether an object's controller has seen its latest spec. */
export const isObserved = (object: unknown): boolean =>
  Number(dig(object, 'status', 'observedGeneration')) >= Number(dig(object, 'metadata', 'generation'));

export const imagesOf = (deployment: KubeObject): (string | undefined)[] =>
  listAt(deployment, 'spec', 'template', 'spec', 'containers').map((each) => textAt(each, 'image'));

/** What is left of a rollout, by the rules of `kubectl rollout status`. */
export function whatIsLeft(deployment: unknown): string | undefined {
  const wanted = Number(dig(deployment, 'spec', 'replicas'));
  const pods = (field: string): number => Number(dig(deployment, 'status', field) ?? 0);
  const [all, updated, available] = [pods('replicas'), pods('updatedReplicas'), pods('availableReplicas')];
  if (wanted === 0) return 'it is scaled to 0';
  if (!isObserved(deployment)) return 'its controller has not seen the latest change';
  if (updated < wanted) return `${updated} of ${wanted} pods are updated`;
  if (all > updated) return `${all - updated} of ${all} pods are still old`;
  return available < updated ? `${available} of ${updated} pods are available` : undefined;
}

/** Such as ImagePullBackOff or Unschedulable. */
async function whyPodsWait(client: KubeClient, deployment: KubeObject): Promise<string[]> {
  const labels = Object.entries(dig(deployment, 'spec', 'selector', 'matchLabels') ?? {});
  const labelSelector = labels.map((label) => label.join('=')).join(',');
  const pods = await listOf(client, 'Pod', { namespace: deployment.metadata.namespace, labelSelector }).catch(
    (error: unknown) => {
      // The rights that `apply` needs do not include pods, and the verdict stands without them.
      if (hasStatus(error, 403)) return [];
      throw error;
    },
  );
  const reasons = pods.flatMap((pod) => [
    textAt(conditionOf(pod, 'PodScheduled'), 'reason'),
    ...listAt(pod, 'status', 'containerStatuses').map((container) => textAt(container, 'state', 'waiting', 'reason')),
  ]);
  return [...new Set(reasons.filter((reason) => reason !== undefined))];
}

/** Empty when every pod of the Deployment is available, and runs the wanted image. */
export async function rolloutProblems(client: KubeClient, wanted: WantedDeployment): Promise<string[]> {
  const subject = `Deployment ${wanted.namespace}/${wanted.name}`;
  const deployment = await client.get(ref('Deployment', wanted.name, wanted.namespace));
  if (!deployment) return [`${subject} does not exist`];
  const images = imagesOf(deployment);
  if (!images.includes(wanted.image)) return [printable(`${subject} has ${images.join(', ')}, not ${wanted.image}`)];
  const left = whatIsLeft(deployment);
  if (left === undefined) return [];
  const reasons = await whyPodsWait(client, deployment);
  return [printable(`${subject} is not rolled out: ${left}${reasons.length > 0 ? ` (${reasons.join(', ')})` : ''}`)];
}
