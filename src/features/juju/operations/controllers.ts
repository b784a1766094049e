import { suggest } from '../../../formats/nearest';
import { show } from '../../../inventory/wording';
import type { ClusterPlan } from '../../../plan/cluster';
import type { FleetPlan } from '../../../plan/fleet';
import type { JujuControllerSettings } from '../props';

export interface Controller {
  readonly name: string;
  readonly cluster: ClusterPlan;
  readonly settings: JujuControllerSettings;
}

export const controllersOf = ({ clusters }: FleetPlan): Controller[] =>
  clusters.flatMap((cluster) =>
    cluster.jujuControllers.map((settings) => ({ name: settings.name, cluster, settings })),
  );

export function findController(controllers: readonly Controller[], name: string): Controller {
  const found = controllers.find((each) => each.name === name);
  if (found) return found;
  const known = controllers.map((each) => each.name);
  const remedy = suggest(name, known, 'Check the name, and -f.');
  throw new Error(`JujuController ${show(name)} is not in the inventory. ${remedy}`);
}
