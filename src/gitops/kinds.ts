import { kinds, type WrittenKind } from '../ocm/kinds';
import type { GitOpsSettings } from './types';

const CLUSTER_WIDE = { isNamespaced: false };
const PRUNABLE = { isPrunable: true };

const ACCOUNTS = [
  ...kinds('', ['Namespace'], CLUSTER_WIDE),
  ...kinds('', ['ServiceAccount']),
  ...kinds('rbac.authorization.k8s.io', ['ClusterRole', 'ClusterRoleBinding'], CLUSTER_WIDE),
];

/**
 * The kinds in each sort of folder. They follow from the Fleet and the kinds in use, and not from its clusters, so that one more
 * cluster changes no file that lists them.
 */
export function writtenKinds(settings: GitOpsSettings): Record<'hub' | 'agent' | 'wiring' | 'applier', WrittenKind[]> {
  const { tool, providers, serviceAccountName } = settings;
  const usesStore = providers.includes('external-secrets');
  return {
    hub: [
      ...ACCOUNTS,
      ...(settings.hasApprover ? kinds('apps', ['Deployment']) : []),
      ...kinds('cluster.open-cluster-management.io', ['ManagedCluster'], CLUSTER_WIDE),
      ...(usesStore
        ? [...kinds('', ['Secret'], PRUNABLE), ...kinds('external-secrets.io', ['PushSecret'], PRUNABLE)]
        : []),
    ],
    agent: [
      ...ACCOUNTS,
      ...kinds('', ['Secret']),
      ...kinds('apps', ['Deployment']),
      ...kinds('apiextensions.k8s.io', ['CustomResourceDefinition'], CLUSTER_WIDE),
      ...kinds('scheduling.k8s.io', ['PriorityClass'], CLUSTER_WIDE),
      ...kinds('operator.open-cluster-management.io', ['Klusterlet'], CLUSTER_WIDE),
      ...(usesStore ? kinds('external-secrets.io', ['ExternalSecret']) : []),
      ...(providers.includes('sealed-secrets') ? kinds('bitnami.com', ['SealedSecret']) : []),
      ...(settings.hasJuju ? [...kinds('', ['ConfigMap']), ...kinds('batch', ['Job'], PRUNABLE)] : []),
    ],
    applier: serviceAccountName ? kinds('rbac.authorization.k8s.io', ['Role', 'RoleBinding']) : [],
    wiring: [
      ...kinds('', ['ConfigMap'], PRUNABLE),
      ...(tool === 'argocd'
        ? [...kinds('argoproj.io', ['Application'], PRUNABLE), ...kinds('argoproj.io', ['AppProject'])]
        : [
            ...kinds('kustomize.toolkit.fluxcd.io', ['Kustomization'], PRUNABLE),
            ...kinds('source.toolkit.fluxcd.io', ['GitRepository']),
          ]),
    ],
  };
}

export function resourceOf({ kind }: WrittenKind): string {
  return `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
}
