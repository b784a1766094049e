import type { Field } from '../../inventory/field';
import type { ClusterScope } from '../../plan/scope';
import type { OcneClusterProps } from './cluster';
import type { OcneConfigSpec } from './config-schema';
import type { OcneClusterDocument } from './schema';
import { withV } from './versions';

/** Takes a map field by field, so that `explain` gives each its line. A config is opened in the same way. */
function takeEach<T extends object | undefined>(scope: ClusterScope, name: string, field: Field<T>): T {
  const map = field as Field<Record<string, object | undefined> | undefined>;
  const keys = Object.keys(map.value ?? {});
  if (keys.length === 0) return field.use();
  for (const key of keys) {
    if (key === 'config') takeEach(scope, `${name}.${key}`, map.get(key));
    else scope.take(`${name}.${key}`, map.get(key));
  }
  return field.value;
}

function takeWorkers<T extends { name: string; config?: OcneConfigSpec }>(
  scope: ClusterScope,
  list: string,
  groups: Field<T>[],
): T[] {
  return groups.map((group) => {
    const config = (group as Field<{ config?: OcneConfigSpec }>).get('config');
    for (const key of ['clusterConfiguration', 'initConfiguration'] as const) {
      scope.ignore(config.get(key), 'workers only join a cluster', 'Move it to spec.controlPlane.config.');
    }
    const workers = takeEach(scope, `provision.${list}.${group.value.name}`, group);
    return { ...workers, config: { ...workers.config, clusterConfiguration: undefined, initConfiguration: undefined } };
  });
}

export function planOcneCluster(scope: ClusterScope, document: Field<OcneClusterDocument>): OcneClusterProps {
  const spec = document.get('spec');
  // These three have had their effect in the schema's rules.
  for (const key of ['previousVersion', 'versions', 'providerGates'] as const) {
    if (spec.value[key] !== undefined) scope.take(`provision.${key}`, spec.get(key));
  }
  // Not the ManagedCluster's own namespace, which goes when the cluster is detached from the hub.
  const namespace = document
    .get('metadata')
    .get('namespace')
    .map((given) => given || undefined)
    .orDefault(`${scope.name}-provision`);
  return {
    clusterName: scope.name,
    namespace: scope.take('provision.namespace', namespace),
    version: withV(scope.take('provision.version', spec.get('version'))),
    infrastructureRef: scope.take('provision.infrastructureRef', spec.get('infrastructureRef')),
    clusterLabels: takeEach(scope, 'provision.clusterLabels', spec.get('clusterLabels')),
    clusterNetwork: takeEach(scope, 'provision.clusterNetwork', spec.get('clusterNetwork')),
    controlPlane: takeEach(scope, 'provision.controlPlane', spec.get('controlPlane')),
    machineDeployments: takeWorkers(scope, 'machineDeployments', spec.get('machineDeployments').items()),
    machinePools: takeWorkers(scope, 'machinePools', spec.get('machinePools').items()),
  };
}
