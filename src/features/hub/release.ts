import type { Field } from '../../inventory/field';
import { compareVersions } from '../../ocm/releases';
import { releaseOf, type Warn, warnOfNewerFields } from '../../plan/releases';
import type { PlanContext } from '../feature';
import type { InstallFields } from './schema';

/** Warns of the hub's own tag and fields, and of each agent that is ahead of it. */
export function checkHubRelease(
  { clusters, scopeOf }: PlanContext,
  install: Field<InstallFields | undefined>,
  warn: Warn,
): void {
  const hub = releaseOf(install, warn);
  if (!hub) return;
  warnOfNewerFields(hub, 'ClusterManager', install.get('clusterManager'), warn);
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
