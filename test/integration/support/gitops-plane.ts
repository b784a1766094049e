import { startControlPlane } from './control-plane';

export const APPLY = ['apply', '--server-side', '--validate=strict'];

export const PROVISION_CRDS = [
  'cluster-api',
  'cluster-api-provider-ocne',
  'cluster-api-provider-gcp',
  'k8s-config-connector',
];

/** A control plane with the CRDs and namespaces of a hub that has Argo CD, Flux and External Secrets. */
export async function startGitOpsPlane(options = {}) {
  const plane = await startControlPlane(options);
  try {
    plane.installCrds(
      'argo-cd/application-crd.yaml',
      'argo-cd/appproject-crd.yaml',
      'kustomize-controller',
      'source-controller',
      'external-secrets',
      'ocm/managedclusters.yaml',
      'ocm/managedclustersets.yaml',
      'ocm-hub',
    );
    for (const name of ['argocd', 'flux-system']) plane.kubectl(['create', 'namespace', name]);
    return plane;
  } catch (error) {
    await plane.stop();
    throw error;
  }
}
