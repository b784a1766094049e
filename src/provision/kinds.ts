import type { WrittenKind } from '../ocm/types';
import { GCP_KINDS } from './gcp/kinds';
import { OCNE_KINDS } from './ocne/kinds';

const kept = (group: string, kind: string): WrittenKind => ({ group, kind, isNamespaced: true, isPrunable: false });

/** All that a folder under `provision/` can hold, whichever clusters there are. */
export function provisionKinds(providers: readonly string[]): WrittenKind[] {
  return [
    kept('cluster.x-k8s.io', 'Cluster'),
    kept('addons.cluster.x-k8s.io', 'ClusterResourceSet'),
    kept('', 'ConfigMap'),
    kept('', 'Secret'),
    ...(providers.includes('external-secrets') ? [kept('external-secrets.io', 'ExternalSecret')] : []),
    ...(providers.includes('sealed-secrets') ? [kept('bitnami.com', 'SealedSecret')] : []),
    ...OCNE_KINDS,
    ...GCP_KINDS,
  ];
}
