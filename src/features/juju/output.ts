import { existsSync } from 'node:fs';
import type { ManifestFile } from '../../constructs/manifest-file';
import { type Problem, Problems } from '../../inventory/problems';
import type { ClusterPlan } from '../../plan/cluster';
import type { FleetPlan } from '../../plan/fleet';
import { storesCiphertext } from '../../plan/provider';
import { jujuFiles } from './controller';
import { findJujuRecord, jujuRecordPath, strayRemedy } from './secret';
import type { SecretsProvider } from '../../secrets/provider';
import { type StoredRecord, StoredSecrets } from '../../secrets/stored';
import { readRecord } from '../../output/records';

/** They are in the cluster's folder, but are no part of its agent: `apply` and `detach` leave them alone. */
export function controllerFiles(fleet: FleetPlan, cluster: ClusterPlan, provider: SecretsProvider): ManifestFile[] {
  return cluster.jujuControllers.flatMap((settings) => {
    const stored = new StoredSecrets(() => readRecord(jujuRecordPath(fleet.storeFolder, cluster.name, settings.name)));
    return jujuFiles(cluster.name, settings, storesCiphertext(cluster) ? stored : provider);
  });
}

function whyUnusable(
  storeFolder: string,
  name: string,
  path: string,
  record?: StoredRecord,
): [cause: string, remedy: string] {
  const prepare = `kfleet juju prepare ${name}`;
  if (record)
    return [`were stored for ${record.provider}`, `Move ${path} away, and give the same values to ${prepare}.`];
  if (existsSync(path)) return ['are damaged', `Restore ${path} from Git.`];
  const stray = findJujuRecord(storeFolder, name);
  return ['are not stored', stray ? strayRemedy(stray, path) : `Run ${prepare}.`];
}

export function checkJujuCiphertext(fleet: FleetPlan): Problem[] {
  const problems = new Problems();
  for (const cluster of fleet.clusters.filter((each) => storesCiphertext(each) && !each.isPending)) {
    for (const { name } of cluster.jujuControllers) {
      const path = jujuRecordPath(fleet.storeFolder, cluster.name, name);
      const record = readRecord(path);
      if (record?.provider === cluster.secrets.provider) continue;
      const [cause, remedy] = whyUnusable(fleet.storeFolder, name, path, record);
      const message = `The secrets of the Juju controller ${name} ${cause}.`;
      problems.add('error', fleet.positionOf(cluster.name), message, remedy, cluster.name);
    }
  }
  return problems.list();
}
