import { suggest } from '../../formats/nearest';
import { matchesSelector, parseSelector } from '../../formats/selector';
import { DNS_LABEL } from '../../formats/syntax';
import { show } from '../../inventory/wording';
import type { KubeClient } from '../../kube';
import { bootstrapAccountName } from '../../ocm/names';
import type { FleetPlan } from '../../plan/fleet';
import { listOf, ref, requireHub } from '../kinds';
import { choosesAll, type Failure, hubContextOf, type Selection, type Session } from '../session';
import { applicationsFor } from './gitops-guard';
import { contextFromHub, findAgent, recordedSite, type Site } from './site';
import { worksOf } from './works';

export interface DetachOptions {
  readonly keepWorkloads: boolean;
  /** Does not reach the cluster. */
  readonly hubOnly: boolean;
  /** How long each object may take to go. */
  readonly timeoutMs: number;
}

/** A cluster that may be detached, with all that was found out before anything is deleted. */
export interface Departure {
  readonly name: string;
  readonly hubContext: string;
  /** The ManifestWorks that go with it. */
  readonly works: readonly string[];
  readonly site: Site;
}

async function namesOf(session: Session, fleet: FleetPlan, selection: Selection): Promise<string[]> {
  const { names, selector } = selection;
  if (choosesAll(selection)) throw new Error('Name the clusters to detach, or choose them with -l.');
  const wrong = names.find((name) => !DNS_LABEL.pattern.test(name));
  if (wrong !== undefined) throw new Error(`${show(wrong)} is not the name of a cluster.`);
  if (selector === undefined) return [...new Set(names)];
  const [labels, hub] = [parseSelector(selector), await session.hub(fleet)];
  const onHub = (await listOf(hub, 'ManagedCluster')).map(({ metadata }) => ({
    name: metadata.name,
    labels: metadata.labels ?? {},
  }));
  // Where both know a cluster, the inventory's labels count.
  const known = [...new Map([...onHub, ...fleet.clusters].map((cluster) => [cluster.name, cluster.labels]))];
  const chosen = known.filter(
    ([name, its]) => matchesSelector(labels, its) && (names.length === 0 || names.includes(name)),
  );
  if (chosen.length === 0) throw new Error(`No cluster matches ${show(selector)}.`);
  return chosen.map(([name]) => name);
}

async function inspect(
  session: Session,
  fleet: FleetPlan,
  name: string,
  { hubOnly }: DetachOptions,
): Promise<Departure> {
  const plan = fleet.clusters.find((each) => each.name === name);
  if (plan && fleet.gitops) {
    throw new Error(
      'It is still in the inventory, so the GitOps tool would put it back. Remove it there, and merge that first.',
    );
  }
  const hubContext = hubContextOf(plan ?? fleet);
  const hub = await session.hub({ hubContext });
  await requireHub(hub);
  const [managed, namespace] = [await hub.get(ref('ManagedCluster', name)), await hub.get(ref('Namespace', name))];
  const recorded = recordedSite(namespace);
  const account = await hub.get(ref('ServiceAccount', bootstrapAccountName(name), name));
  // A slip of the finger must not delete some other namespace of the hub.
  if (namespace && !managed && !recorded && !account) {
    throw new Error(
      `The hub has a namespace ${name}, but no such cluster. ${suggest(
        name,
        fleet.clusters.map((each) => each.name),
        'Check the name.',
      )}`,
    );
  }

  const applications = await applicationsFor(hub, name, [managed]);
  const context = recorded?.context ?? (plan ? fleet.agentContext(plan) : await contextFromHub(hub, fleet, name));
  const look = async (client: KubeClient): Promise<Site> => {
    const agent = recorded?.agent ?? (await findAgent(client, name, plan));
    const klusterlet = agent && (await client.get(ref('Klusterlet', agent.klusterlet)));
    for (const runner of [hub, client]) applications.push(...(await applicationsFor(runner, name, [klusterlet])));
    return { context, agent };
  };
  const site = hubOnly ? { context, agent: recorded?.agent } : await session.withCluster(context, look);
  if (applications.length > 0) {
    const which = [...new Set(applications)].join(' and ');
    throw new Error(`${which} would put it back. Wait until the GitOps tool has pruned that, or suspend it.`);
  }
  return { name, hubContext, site, works: (await worksOf(hub, name)).map(({ metadata }) => metadata.name) };
}

/** Finds out what detaching would take, and refuses where it must. It changes nothing. */
export async function prepareDetach(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
  options: DetachOptions,
): Promise<{ departures: Departure[]; failures: Failure[] }> {
  const names = await namesOf(session, fleet, selection);
  const found = new Map<string, Departure>();
  const failures = await session.forEach(
    names.map((name) => ({ name })),
    async ({ name }) => {
      found.set(name, await inspect(session, fleet, name, options));
      return 'checked';
    },
  );
  return { departures: names.flatMap((name) => found.get(name) ?? []), failures };
}
