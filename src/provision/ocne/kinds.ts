import type { WrittenKind } from '../../ocm/types';

export const OCNE_BOOTSTRAP_GROUP = 'bootstrap.cluster.x-k8s.io';
export const OCNE_BOOTSTRAP_API = `${OCNE_BOOTSTRAP_GROUP}/v1alpha1`;

const CONTROL_PLANE_GROUP = 'controlplane.cluster.x-k8s.io';
export const OCNE_CONTROL_PLANE_API = `${CONTROL_PLANE_GROUP}/v1alpha1`;

const kept = (group: string, kind: string): WrittenKind => ({ group, kind, isNamespaced: true, isPrunable: false });

/** What an OCNE cluster is made of, besides its Cluster. */
export const OCNE_KINDS: WrittenKind[] = [
  kept(CONTROL_PLANE_GROUP, 'OCNEControlPlane'),
  kept(OCNE_BOOTSTRAP_GROUP, 'OCNEConfigTemplate'),
  kept(OCNE_BOOTSTRAP_GROUP, 'OCNEConfig'),
  kept('cluster.x-k8s.io', 'MachineDeployment'),
  kept('cluster.x-k8s.io', 'MachinePool'),
];
