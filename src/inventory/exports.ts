import { dig, listAt } from '../formats/values';
import type { RawObject } from './objects';
import type { Problems } from './problems';
import { SET_BY_SERVER } from './schema/fields';

const isExport = ({ value }: RawObject): boolean =>
  Boolean(value.status) || [...SET_BY_SERVER].some((key) => dig(value, 'metadata', key));

/** Warns of what matters among the fields that `normalize` takes from a ManagedCluster. */
export function warnOfDroppedFields(object: RawObject, problems: Problems, cluster: string | undefined): void {
  const { value, place } = object;
  if (dig(value, 'metadata', 'deletionTimestamp')) {
    const message = 'This ManagedCluster was being deleted when it was exported, and the output would make it again.';
    const remedy = 'Remove the cluster from the inventory or, to keep it, remove its deletionTimestamp.';
    problems.add('warning', place.child('metadata').child('deletionTimestamp'), message, remedy, cluster);
  }
  if (listAt(value, 'spec', 'managedClusterClientConfigs').length > 0 && !isExport(object)) {
    const message = 'spec.managedClusterClientConfigs is left out of the output, because the agent writes that list.';
    const remedy = 'Give the address as klusterlet.externalServerURLs, in an override that selects this cluster.';
    problems.add('warning', place.child('spec').child('managedClusterClientConfigs'), message, remedy, cluster);
  }
}
