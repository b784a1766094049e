import { Field } from '../inventory/field';
import { CLUSTER_ANNOTATIONS } from '../ocm/annotations';
import { MANAGED_KUBECONFIG_SECRET } from '../ocm/names';
import { isHosted, type ObjectReference } from '../ocm/types';
import { secretReference } from './annotations';
import { needSecret } from './credentials';
import type { Identity } from './identity';
import { GLOBAL_CONFIG } from './layers';
import type { ClusterScope } from './scope';

/**
 * A field of the config that hosted agents do not read. It gets a warning unless an annotation takes its place, or the
 * cluster could do nothing about it, because it is in the global config and has no annotation.
 */
export function unlessHosted<T>(
  scope: ClusterScope,
  { naming }: Identity,
  field: Field<T>,
  annotation?: Field<unknown>,
): Field<T | undefined> {
  if (!isHosted(naming.mode)) return field;
  const because = 'a hosted agent does not take it from a KlusterletConfig';
  const global = scope.shared.inventory.documents.KlusterletConfig.get(GLOBAL_CONFIG);
  if (annotation ? annotation.value !== undefined : field.place?.top === global?.place)
    scope.noteUnused(field, because);
  else
    scope.ignore(
      field,
      because,
      annotation ? "Use the ManagedCluster's annotation." : 'Give it a config without this.',
    );
  return new Field(undefined);
}

/** The source of the kubeconfig with which a hosted agent reaches the cluster that it manages. */
export function planManagedKubeconfig(scope: ClusterScope, { naming }: Identity): ObjectReference | undefined {
  if (!isHosted(naming.mode)) return undefined;
  const annotation = scope.annotation('managedKubeconfig');
  if (annotation.value === undefined) {
    scope.warn(
      scope.annotation('mode'),
      `A hosted agent needs the Secret ${MANAGED_KUBECONFIG_SECRET}: without it, it neither starts nor can be deleted.`,
      `Name its source in the annotation ${CLUSTER_ANNOTATIONS.managedKubeconfig}, or deliver it yourself.`,
    );
  }
  const reference = secretReference(scope, annotation);
  needSecret(scope, reference, 'kubeconfig');
  return scope.take('managedKubeconfig', reference);
}
