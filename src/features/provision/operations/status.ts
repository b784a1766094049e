import { KubeClient } from '../../../kube';
import type { FleetPlan } from '../../../plan/fleet';
import { choosesAll, selectClusters, type Selection } from '../../../operations/selection';
import type { Failure, Session } from '../../../operations/session';
import { gcpStatus } from '../../gcp/operations/status';
import { ocneStatus } from '../../ocne/operations/status';
import type { ProvisionReport } from './report';

type ProvisionStatus = ProvisionReport & { readonly name: string; readonly kind: string };

/** Asks the management cluster how far each provisioned cluster has come. It writes nothing. */
export async function provisionStatus(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
): Promise<{ clusters: ProvisionStatus[]; failures: Failure[] }> {
  const chosen = selectClusters(fleet, selection).flatMap(({ provision, ...plan }) =>
    provision ? { ...plan, provision } : [],
  );
  const provisioned = new Set(chosen.map(({ name }) => name));
  const other = selection.names.find((name) => !provisioned.has(name));
  if (other !== undefined || (chosen.length === 0 && !choosesAll(selection))) {
    throw new Error(`The inventory has no OCNECluster or GCPOpenShiftCluster for ${other ?? 'these clusters'}.`);
  }
  const found = new Map<string, ProvisionStatus>();
  const failures = await session.forEach(chosen, async ({ name, provision, context, hubContext }) => {
    const management = await session.hub({ hubContext: provision.context ?? hubContext });
    // A cluster that is still being made often has no context yet.
    const cluster = await KubeClient.forContext(context, session.options).catch(() => undefined);
    try {
      const clients = { management, cluster };
      const report = await (provision.kind === 'OCNECluster'
        ? ocneStatus(provision.props, clients)
        : gcpStatus(provision.props, clients));
      found.set(name, { name, kind: provision.kind, ...report });
      return report.isDone ? 'done' : 'waiting';
    } finally {
      cluster?.close();
    }
  });
  return { clusters: chosen.flatMap(({ name }) => found.get(name) ?? []), failures };
}
