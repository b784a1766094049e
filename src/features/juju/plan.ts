import { suggest } from '../../formats/nearest';
import { compareText } from '../../formats/text';
import { show } from '../../inventory/wording';
import type { JujuControllerSettings } from './props';
import type { Identity } from '../../plan/identity';
import type { ClusterScope, FleetScope } from '../../plan/scope';

export function planJujuControllers(scope: ClusterScope, { host }: Identity): JujuControllerSettings[] {
  const controllers = (scope.shared.controllersByCluster.get(scope.name) ?? []).map((document, index, all) => {
    const [name, spec] = [document.value.metadata.name, document.get('spec')];
    if (host !== undefined) {
      const message = `The folder of this cluster is applied to its host ${host}, so the controller would be made there.`;
      scope.error(spec.get('cluster'), message, 'Name a cluster that runs its own agent.');
    }
    if (index > 0) {
      const message = `The cluster also has the controller ${all[0]?.value.metadata.name ?? ''}. When a bootstrap fails, older releases of Juju can delete the other's ClusterRoleBinding.`;
      scope.warn(spec.get('cluster'), message, 'Give each controller a cluster of its own.');
    }
    const keys = Object.keys(spec.value) as (keyof typeof spec.value)[];
    const taken = keys.map((key) => [key, scope.take(`juju.${name}.${key}`, spec.get(key))] as const);
    return { ...Object.fromEntries(taken.filter(([key]) => key !== 'cluster')), name, image: spec.value.image };
  });
  return controllers.sort((a, b) => compareText(a.name, b.name));
}

export function checkJujuClusters({ inventory: { documents, isComplete }, problems }: FleetScope): void {
  for (const document of documents.JujuController.values()) {
    const { value, place } = document.get('spec').get('cluster');
    if (documents.ManagedCluster.has(value) || !place || !isComplete) continue;
    const remedy = (): string => suggest(value, documents.ManagedCluster.keys(), 'Add it, or correct spec.cluster.');
    problems.add('error', place, `ManagedCluster ${show(value)} is not in the inventory.`, remedy);
  }
}
