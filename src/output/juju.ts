import { existsSync } from 'node:fs';
import { type Problem, Problems } from '../inventory/problems';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import type { Part } from '../constructs/part';
import { jujuParts } from '../provision/juju/controller';
import { findJujuRecord, jujuRecordPath, strayRemedy } from '../provision/juju/secret';
import type { SecretsProvider } from '../secrets/provider';
import { readRecord, StoredSecrets } from '../secrets/stored';
import { storesCiphertext } from './ciphertext';

/** They are in the cluster's folder, but are no part of its agent: `apply` and `detach` leave them alone. */
export function controllerParts(fleet: FleetPlan, cluster: ClusterPlan, provider: SecretsProvider): Part[] {
  return cluster.jujuControllers.flatMap((settings) => {
    const stored = new StoredSecrets(() => readRecord(jujuRecordPath(fleet.storeFolder, cluster.name, settings.name)));
    return jujuParts(cluster.name, settings, storesCiphertext(cluster) ? stored : provider);
  });
}

export function checkJujuCiphertext(fleet: FleetPlan): Problem[] {
  const problems = new Problems();
  for (const cluster of fleet.clusters.filter((each) => storesCiphertext(each) && !each.isPending)) {
    for (const { name } of cluster.jujuControllers) {
      const path = jujuRecordPath(fleet.storeFolder, cluster.name, name);
      const record = readRecord(path);
      if (record?.provider === cluster.secrets.provider) continue;
      const stray = findJujuRecord(fleet.storeFolder, name);
      const prepare = `kfleet juju prepare ${name}`;
      const [cause, remedy] = record
        ? [`were stored for ${record.provider}`, `Move ${path} away, and give the same values to ${prepare}.`]
        : existsSync(path)
          ? ['are damaged', `Restore ${path} from Git.`]
          : ['are not stored', stray ? strayRemedy(stray, path) : `Run ${prepare}.`];
      const message = `The secrets of the Juju controller ${name} ${cause}.`;
      problems.add('error', fleet.positionOf(cluster.name), message, remedy, cluster.name);
    }
  }
  return problems.list();
}
