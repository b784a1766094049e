import type { ManifestFile } from '../constructs/manifest-file';
import type { Progress } from '../formats/progress';
import { compareText } from '../formats/text';
import { InventoryError, type Problem } from '../inventory/problems';
import { type FleetPlan, planFleet } from '../plan/fleet';
import { storesCiphertext } from '../plan/provider';
import { FleetFiles } from './fleet-files';
import { onDemand } from './on-demand';
import { Renderer } from './renderer';

/** File texts by their path below the output folder, with `/` between its parts. */
export type OutputFiles = ReadonlyMap<string, string>;

function* foldersOf(fleet: FleetPlan, renderer: Renderer, progress?: Progress): Generator<[string, ManifestFile[]]> {
  const parts = new FleetFiles(fleet);
  for (const [done, cluster] of fleet.clusters.entries()) {
    progress?.('Rendering clusters', done, fleet.clusters.length);
    yield [
      `clusters/${cluster.name}`,
      [...parts.agent(cluster), ...parts.juju(cluster)].sort((a, b) => compareText(a.id, b.id)),
    ];
    yield [`hub/${cluster.name}`, [...parts.hub(cluster), ...parts.revocation(cluster)]];
    yield [`provision/${cluster.name}`, parts.provision(cluster, renderer)];
  }
  const common = parts.fleet();
  yield ['fleet', common];
  if (!fleet.gitops) return;
  progress?.('Rendering the GitOps wiring');
  yield* onDemand.wiring().wiringFolders(fleet.gitops, fleet.clusters, common.length > 0);
}

/** The whole output of a fleet, in memory. */
export function renderFleet(fleet: FleetPlan, progress?: Progress): OutputFiles {
  const renderer = new Renderer();
  const files = new Map<string, string>();
  for (const [folder, parts] of foldersOf(fleet, renderer, progress)) {
    for (const part of parts) {
      const text = renderer.render(part);
      if (text !== undefined) files.set(`${folder}/${part.id}.yaml`, text);
    }
  }
  return files;
}

/**
 * An inventory's output, with all the warnings about it.
 * @throws InventoryError with all that is wrong in the inventory, or in the ciphertext beside it
 */
export function renderInventory(
  paths: readonly string[],
  progress?: Progress,
): {
  fleet: FleetPlan;
  files: OutputFiles;
  warnings: Problem[];
} {
  progress?.('Checking the inventory');
  const fleet = planFleet(paths);
  const problems = [...fleet.warnings];
  if (fleet.clusters.some(storesCiphertext)) {
    problems.push(...onDemand.ciphertext().checkCiphertext(fleet), ...onDemand.juju().checkJujuCiphertext(fleet));
  }
  if (problems.some(({ severity }) => severity === 'error')) throw new InventoryError(problems);
  return { fleet, files: renderFleet(fleet, progress), warnings: problems };
}
