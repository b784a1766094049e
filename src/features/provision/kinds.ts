import { kinds, type WrittenKind } from '../../ocm/kinds';
import { GCP_KINDS } from '../gcp/kinds';
import { OCNE_KINDS } from '../ocne/kinds';

/** All that a folder under `provision/` can hold, whichever clusters there are. */
export function provisionKinds(providers: readonly string[]): WrittenKind[] {
  return [
    ...kinds('cluster.x-k8s.io', ['Cluster']),
    ...kinds('addons.cluster.x-k8s.io', ['ClusterResourceSet']),
    ...kinds('', ['ConfigMap', 'Secret']),
    ...(providers.includes('external-secrets') ? kinds('external-secrets.io', ['ExternalSecret']) : []),
    ...(providers.includes('sealed-secrets') ? kinds('bitnami.com', ['SealedSecret']) : []),
    ...OCNE_KINDS,
    ...GCP_KINDS,
  ];
}
