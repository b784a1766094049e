import { kinds, type WrittenKind } from '../../ocm/kinds';

export const OCNE_BOOTSTRAP_GROUP = 'bootstrap.cluster.x-k8s.io';
export const OCNE_BOOTSTRAP_API = `${OCNE_BOOTSTRAP_GROUP}/v1alpha1`;

const CONTROL_PLANE_GROUP = 'controlplane.cluster.x-k8s.io';
export const OCNE_CONTROL_PLANE_API = `${CONTROL_PLANE_GROUP}/v1alpha1`;

/** What an OCNE cluster is made of, besides its Cluster. */
export const OCNE_KINDS: WrittenKind[] = [
  ...kinds(CONTROL_PLANE_GROUP, ['OCNEControlPlane']),
  ...kinds(OCNE_BOOTSTRAP_GROUP, ['OCNEConfigTemplate', 'OCNEConfig']),
  ...kinds('cluster.x-k8s.io', ['MachineDeployment', 'MachinePool']),
];
