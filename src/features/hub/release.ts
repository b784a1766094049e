import { suggest } from '../../formats/nearest';
import type { Field } from '../../inventory/field';
import { show } from '../../inventory/wording';
import { compareVersions, minorOf, MINORS } from '../../ocm/releases';
import { fieldsAt, releaseOf, type Warn, warnOfNewerFields } from '../../plan/releases';
import type { PlanContext } from '../feature';
import type { InstallFields } from './schema';

/** The gates of the newest release that kfleet knows. The operator drops any other, and only says so in a condition. */
const GATES = {
  registrationConfiguration: [
    ...['DefaultClusterSet', 'V1beta1CSRAPICompatibility', 'ManagedClusterAutoApproval', 'ResourceCleanup'],
    ...['ClusterProfile', 'ClusterImporter'],
  ],
  workConfiguration: [
    'NilExecutorValidating',
    'ManifestWorkReplicaSet',
    'CloudEventsDrivers',
    'CleanUpCompletedManifestWork',
  ],
  addOnManagerConfiguration: ['AddonManagement'],
  placementConfiguration: ['PlacementDebugServer'],
};

function warnOfUnknownGates(spec: Field<unknown>, tag: string, warn: Warn): void {
  for (const [section, gates] of Object.entries(GATES)) {
    for (const field of fieldsAt(spec, [section, 'featureGates', 'feature'])) {
      const gate = String(field.value);
      if (gates.includes(gate)) continue;
      const message = `The release ${tag} has no gate ${show(gate)} in ${section}.`;
      warn(field, message, suggest(gate, gates, `The gates there are ${gates.join(', ')}.`));
    }
  }
}

/** Warns of the hub's own tag and fields, and of each agent that is ahead of it. */
export function checkHubRelease(
  { clusters, scopeOf }: PlanContext,
  install: Field<InstallFields | undefined>,
  warn: Warn,
): void {
  const hub = releaseOf(install, warn);
  if (!hub) return;
  warnOfNewerFields(hub, 'ClusterManager', install.get('clusterManager'), warn);
  if (MINORS.includes(minorOf(hub.version))) warnOfUnknownGates(install.get('clusterManager'), hub.tag, warn);
  for (const name of clusters.keys()) {
    const scope = scopeOf(name);
    // The agent's own rules have warned of its tag.
    const agent = scope && releaseOf(scope.fleet.get('klusterlet'), () => undefined);
    if (!agent || compareVersions(agent.version, hub.version) <= 0) continue;
    const message = `The agent's release ${agent.tag} is newer than the hub's, ${hub.tag}.`;
    scope.warn(
      agent.field.value === undefined ? hub.field : agent.field,
      message,
      'Upgrade the hub before its agents.',
    );
  }
}
