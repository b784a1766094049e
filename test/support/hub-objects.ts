const object = (prefix, version, kind, name, namespace, spec) => ({
  apiVersion: `${prefix}.open-cluster-management.io/${version}`,
  kind,
  metadata: { name, namespace },
  spec,
});

export const clusterSet = (name) => object('cluster', 'v1beta2', 'ManagedClusterSet', name, undefined, {});

export const setBinding = (name, namespace) =>
  object('cluster', 'v1beta2', 'ManagedClusterSetBinding', name, namespace, { clusterSet: name });

export const placement = (name, namespace, clusterSets) =>
  object('cluster', 'v1beta1', 'Placement', name, namespace, { clusterSets });

export const addOn = (name, cluster) => object('addon', 'v1alpha1', 'ManagedClusterAddOn', name, cluster, {});

export const managementAddOn = (name, type) =>
  object('addon', 'v1alpha1', 'ClusterManagementAddOn', name, undefined, { installStrategy: { type } });

export const work = (name, cluster, manifest) =>
  object('work', 'v1', 'ManifestWork', name, cluster, { workload: { manifests: [manifest] } });

export const governancePolicy = (name, namespace, objectDefinition) =>
  object('policy', 'v1', 'Policy', name, namespace, {
    'policy-templates': [{ objectDefinition: { spec: { 'object-templates': [{ objectDefinition }] } } }],
  });

export const withMetadata = (each, metadata) => ({ ...each, metadata: { ...each.metadata, ...metadata } });
