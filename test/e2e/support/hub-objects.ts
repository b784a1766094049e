import { ocmObject } from '../../support/ocm-object';

const IN_APPS = { name: 'stores', namespace: 'apps' };

/** The Placement `apps/stores`, which selects the clusters of the set `stores`. */
export const PLACEMENT = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'apps' } },
  ocmObject('cluster/v1beta2', 'ManagedClusterSet', { name: 'stores' }, {}),
  ocmObject('cluster/v1beta2', 'ManagedClusterSetBinding', IN_APPS, { clusterSet: 'stores' }),
  ocmObject('cluster/v1beta1', 'Placement', IN_APPS, { clusterSets: ['stores'] }),
];

const greeting = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'greeting', namespace: 'default' },
  data: { to: '{{CLUSTER_NAME}}' },
};

/** An add-on that puts the ConfigMap `default/greeting` on the clusters of that Placement. */
export const ADD_ON = [
  ocmObject(
    'addon/v1alpha1',
    'AddOnTemplate',
    { name: 'greeter' },
    { addonName: 'greeter', agentSpec: { workload: { manifests: [greeting] } } },
  ),
  ocmObject(
    'addon/v1alpha1',
    'ClusterManagementAddOn',
    { name: 'greeter' },
    {
      supportedConfigs: [
        { group: 'addon.open-cluster-management.io', resource: 'addontemplates', defaultConfig: { name: 'greeter' } },
      ],
      installStrategy: { type: 'Placements', placements: [IN_APPS] },
    },
  ),
];
