import type { KubeClient, KubeObject } from '../../kube';
import { CLUSTER_LABEL, workBindingName } from '../../ocm/names';
import type { RenderedFile } from '../../output/fleet-files';
import type { ClusterPlan } from '../../plan/cluster';
import type { CredentialTemplate } from '../../secrets/template';
import { listOf } from '../kinds';
import { readToken } from '../tokens';
import { isApplied } from '../work-state';
import { isOfGeneration } from './deliver';
import { templateIn } from './once';
import { deliveredTexts, deliveredToken } from './work';

/** The clusters that have a work RoleBinding, from one list. */
export async function clustersWithWorkBinding(hub: KubeClient): Promise<Set<string>> {
  const bindings = await listOf(hub, 'RoleBinding', { labelSelector: CLUSTER_LABEL, metadataOnly: true });
  return new Set(
    bindings.flatMap(({ metadata: { name, namespace = '' } }) =>
      name === workBindingName(namespace) ? namespace : [],
    ),
  );
}

export function whyLagging(template: CredentialTemplate, work: KubeObject | undefined, now: Date): string | undefined {
  if (!work) return 'its credentials are not delivered';
  if (work.metadata.deletionTimestamp) return 'the work with its credentials is being deleted';
  const stale = template.secrets.find((secret) => !deliveredTexts(work, secret));
  if (stale) return `the delivered Secret ${stale.metadata.name} lags its template`;
  const token = deliveredToken(work, template);
  const facts = token === undefined ? undefined : readToken(token);
  if (token !== undefined && !isOfGeneration(facts, template)) return 'the delivered token is of another generation';
  if (Date.parse(facts?.expires ?? '') <= now.getTime()) return 'the delivered token has expired';
  return undefined;
}

export interface DeliveryState {
  /** The work that `workOf('credentials', cluster)` names. */
  readonly work?: KubeObject;
  /** From `clustersWithWorkBinding`. */
  readonly hasWorkBinding: boolean;
}

/** What is wrong with a cluster's delivered credentials or its lock-out. It asks nothing of the hub. */
export function deliveryProblems(
  cluster: ClusterPlan,
  hubFiles: readonly RenderedFile[],
  { work, hasWorkBinding }: DeliveryState,
  now = new Date(),
): string[] {
  if (cluster.registration.hubAcceptsClient === false) {
    const remains = `it is locked out, but RoleBinding ${workBindingName(cluster.name)} still lets it read its works`;
    return hasWorkBinding ? [`${remains}: run kfleet apply`] : [];
  }
  const template = templateIn(hubFiles);
  if (!template) return work ? [`the work ${work.metadata.name} still writes its Secrets: run kfleet apply`] : [];
  if (template.secrets.length === 0) return [];
  const lag = whyLagging(template, work, now);
  if (lag) return [`${lag}: see the approver's log, or run kfleet apply`];
  return work && isApplied(work) ? [] : ['the agent has not applied its latest credentials'];
}
