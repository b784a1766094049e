import { CLUSTER_ANNOTATIONS } from './annotations';

/** What an ACM hub keeps up to date on a ManagedCluster. Git would put an old value back. */
export const WRITTEN_BY_ACM = {
  labels: ['clusterID', 'openshiftVersion', 'openshiftVersion-major', 'openshiftVersion-major-minor'],
  annotations: ['installer.multicluster.openshift.io/release-version'],
};

/** ACM's import controller puts both on every ManagedCluster. */
export const CREATED_VIA = 'open-cluster-management/created-via';
export const IMPORT_FINALIZER = 'managedcluster-import-controller.open-cluster-management.io/cleanup';

/** disable-auto-import does not stop the ManifestWorks with which ACM keeps an agent on its hosting cluster. */
export const HOSTED_BY_ACM = {
  message: 'ACM goes on managing a hosted agent, so this one would have two owners.',
  remedy: `Leave the cluster out of the inventory, or annotate it ${CLUSTER_ANNOTATIONS.pending}: "true" to write only its objects on the hub.`,
};
