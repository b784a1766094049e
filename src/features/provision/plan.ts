import { suggest } from '../../formats/nearest';
import type { Field } from '../../inventory/field';
import { CLUSTER_ANNOTATIONS } from '../../ocm/annotations';
import type { GcpOpenShiftClusterProps } from '../gcp/cluster';
import { planGcpCluster } from '../gcp/plan';
import type { OcneClusterProps } from '../ocne/cluster';
import { planOcneCluster } from '../ocne/plan';
import { pushDestination } from '../../plan/gitops';
import type { Identity } from '../../plan/identity';
import { planSecrets, type SecretsPlan } from '../../plan/provider';
import type { ClusterScope, FleetScope } from '../../plan/scope';

type Blueprint =
  | { readonly kind: 'OCNECluster'; readonly props: OcneClusterProps }
  | { readonly kind: 'GCPOpenShiftCluster'; readonly props: GcpOpenShiftClusterProps };

/** How a cluster is made, and where. */
export type ProvisionPlan = Blueprint & {
  /** The management cluster's kubeconfig context, if it is not the hub. */
  readonly context?: string;
  /** How the GitOps tool reaches the management cluster, if it is not the hub. */
  readonly target?: string;
  readonly isOnHub: boolean;
  /** How the agent's credentials reach the management cluster. */
  readonly secrets: SecretsPlan;
};

const KINDS = ['OCNECluster', 'GCPOpenShiftCluster'] as const;

function planBlueprint(scope: ClusterScope): Blueprint | undefined {
  const { documents } = scope.shared.inventory;
  const [ocne, gcp] = [documents.OCNECluster.get(scope.name), documents.GCPOpenShiftCluster.get(scope.name)];
  if (ocne && gcp)
    scope.error(gcp, 'The cluster has both an OCNECluster and a GCPOpenShiftCluster.', 'Keep one of them.');
  // The rules of each kind rely on a document that its schema has passed whole.
  if (ocne) return ocne.hasError ? undefined : { kind: 'OCNECluster', props: planOcneCluster(scope, ocne) };
  return gcp && !gcp.hasError ? { kind: 'GCPOpenShiftCluster', props: planGcpCluster(scope, gcp) } : undefined;
}

/** The hub deletes a ManagedCluster's namespace along with it, and Cluster API then destroys what it finds there. */
function warnOfClusterNamespace(scope: ClusterScope, { kind, props: { namespace } }: Blueprint): void {
  const { documents } = scope.shared.inventory;
  const metadata = documents[kind].get(scope.name)?.place?.child('metadata');
  if (!metadata || !documents.ManagedCluster.has(namespace)) return;
  scope.shared.problems.add(
    'warning',
    metadata.child('namespace'),
    `The namespace ${namespace} leaves the hub with the ManagedCluster of that name, which would destroy this cluster.`,
    'Before the cluster is made, choose a metadata.namespace that is not the name of a ManagedCluster.',
    scope.name,
  );
}

export function planProvision(scope: ClusterScope, { isLocal }: Identity): ProvisionPlan | undefined {
  const settings = scope.shared.inventory.fleet.get('spec').get('provision');
  scope.noteUnused(settings, 'the inventory has no OCNECluster or GCPOpenShiftCluster');
  const blueprint = planBlueprint(scope);
  if (!blueprint) return undefined;
  const management = scope.take('provision.managementCluster', settings.get('managementCluster'));
  if (management === scope.name || (isLocal && management === undefined)) {
    const remedy = 'Name another cluster in provision.managementCluster.';
    scope.error(scope.cluster.get('metadata').get('name'), 'A cluster cannot be made by itself.', remedy);
  }
  const secrets = planSecrets(scope, management ?? 'hub');
  if (management === undefined) {
    warnOfClusterNamespace(scope, blueprint);
    return { ...blueprint, isOnHub: true, secrets };
  }
  const annotation = (key: string): Field<string | undefined> | undefined =>
    scope.shared.inventory.documents.ManagedCluster.get(management)?.get('metadata').get('annotations').get(key);
  return {
    ...blueprint,
    context: annotation(CLUSTER_ANNOTATIONS.context)?.value ?? management,
    target: pushDestination(scope, annotation(CLUSTER_ANNOTATIONS.destination)?.value ?? management),
    isOnHub: false,
    secrets,
  };
}

/** Each of these documents belongs to the ManagedCluster of its name. */
export function checkBlueprints({ inventory: { documents, isComplete }, problems }: FleetScope): void {
  for (const kind of KINDS) {
    for (const [name, { place }] of documents[kind]) {
      if (documents.ManagedCluster.has(name) || !place || !isComplete) continue;
      const remedy = (): string =>
        suggest(name, documents.ManagedCluster.keys(), 'Add one, so that the new cluster joins the fleet.');
      problems.add(
        'error',
        place.child('metadata').child('name'),
        `The ${kind} ${name} has no ManagedCluster of its name.`,
        remedy,
        name,
      );
    }
  }
}
