import type { Toleration } from './types';

export const DEFAULT_VERSION = 'v1.3.1';
export const DEFAULT_REGISTRY = 'quay.io/open-cluster-management';
export const DEFAULT_MODE = 'Singleton';
export const DEFAULT_HUB_ID = 'default-cluster';
export const DEFAULT_HUB_NAMESPACE = 'open-cluster-management';
export const DEFAULT_AGENT_NAMESPACE = 'open-cluster-management-agent';
export const DEFAULT_PRIORITY_CLASS = 'klusterlet-critical';
export const DEFAULT_REPLICAS = 1;
export const DEFAULT_PULL_POLICY = 'IfNotPresent';
export const DEFAULT_TOKEN_GENERATION = 1;
export const DEFAULT_REFRESH_INTERVAL = '1h';

export const DEFAULT_TOLERATIONS: readonly Toleration[] = [
  { key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' },
];
