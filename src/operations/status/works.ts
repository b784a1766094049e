import { fromBase64 } from '../../formats/certificates';
import { printable } from '../../formats/display';
import { textAt } from '../../formats/values';
import type { KubeObject } from '../../kube';
import { imageVersion } from '../../ocm/images';
import { agentNames, REGISTRATION_SECRET } from '../../ocm/names';
import { REVISION } from '../../ocm/works';
import type { ClusterPlan } from '../../plan/cluster';
import { staleKubeconfigReasons } from '../../secrets/kubeconfig';
import { isFrozen } from '../freeze-work';
import { ref } from '../kinds';
import { describeFailure, isLive, isSeen, manifestsOf, outcomeOf, outcomesOf, usesWorks } from '../work-state';
import { deploymentsOf, klusterletProblems, NOT_REGISTERED } from './agent';
import { whatIsLeft, type WantedDeployment } from './rollout';

type Feedback = Readonly<Record<string, unknown>>;

const nameOf = ({ metadata }: KubeObject): string => `ManifestWork ${metadata.namespace ?? ''}/${metadata.name}`;

/** Empty when the agent has applied all of the work as it is now. */
function whyNotApplied(work: KubeObject): string[] {
  if (!isLive(work)) return [`${nameOf(work)} is being deleted`];
  if (isFrozen(work)) return [`${nameOf(work)} is frozen for a change of mode; merge that, or kfleet apply resumes it`];
  if (!isSeen(work)) return [`${nameOf(work)} waits for the agent`];
  const failed = outcomesOf(work).filter(({ failure }) => failure !== undefined);
  return failed.map((outcome) => `${nameOf(work)} is not applied: ${describeFailure(outcome)}`);
}

const asDeployment = ({ generation, desiredReplicas, ...status }: Feedback): unknown => ({
  metadata: { generation },
  spec: { replicas: desiredReplicas },
  status,
});

/** The conditions that the work asks for, by the names of their feedback. */
const CONDITIONS = {
  Applied: ['applied', 'appliedMessage'],
  Available: ['available', 'availableMessage'],
  HubConnectionDegraded: ['hubConnectionDegraded', 'hubConnectionMessage'],
  ValidFeatureGates: ['validFeatureGates', 'validFeatureGatesMessage'],
} as const;

function asKlusterlet(name: string, feedback: Feedback): KubeObject {
  const conditions = Object.entries(CONDITIONS)
    .map(([type, [status, message]]) => ({ type, status: feedback[status], message: feedback[message] }))
    .filter(({ status }) => status !== undefined);
  const metadata = { name, generation: feedback.generation };
  return {
    ...ref('Klusterlet', name),
    metadata,
    status: { conditions, observedGeneration: feedback.observedGeneration },
  };
}

/** Whether the agent's own kubeconfig, which the work reports, is for other hub settings than the inventory has. */
export function reportsOldHub(work: KubeObject, { agent }: ClusterPlan): boolean {
  const secret = ref('Secret', REGISTRATION_SECRET, agentNames(agent).agentNamespace);
  const kubeconfig = textAt(outcomeOf(work, secret)?.feedback, 'kubeconfig');
  return (
    agent.hub !== undefined &&
    kubeconfig !== undefined &&
    staleKubeconfigReasons(fromBase64(kubeconfig), agent.hub).length > 0
  );
}

/** What `inspectAgent` finds on a cluster, from the feedback of the agent's work. */
function inspectFeedback(
  work: KubeObject,
  plan: ClusterPlan,
  wantedWork: KubeObject,
): { version?: string; problems: string[] } {
  // The operator comes before the Deployments that are only read, and only it has a revision.
  const [klusterlet, operator] = ['Klusterlet', 'Deployment'].map((kind) =>
    manifestsOf(wantedWork).find((each) => each.kind === kind && each.metadata.annotations?.[REVISION]),
  );
  const isStale = (wanted: KubeObject | undefined): boolean =>
    wanted !== undefined && outcomeOf(work, wanted)?.feedback.revision !== wanted.metadata.annotations?.[REVISION];
  const deployments = deploymentsOf(plan, { klusterlet, operator });
  const outcomeFor = ({ name, namespace }: WantedDeployment) => outcomeOf(work, ref('Deployment', name, namespace));
  const last = deployments.at(-1);
  const running = last && textAt(outcomeFor(last)?.feedback, 'image');
  const version = running && printable(imageVersion(running));
  if (!klusterlet || isStale(klusterlet) || isStale(operator))
    return { version, problems: ['its agent has not yet reported on the latest change'] };

  const rollout = (wanted: WantedDeployment): string[] => {
    const subject = `Deployment ${wanted.namespace}/${wanted.name}`;
    const outcome = outcomeFor(wanted);
    // The values of an object that has gone stay in the status.
    if (outcome?.feedback.generation === undefined || outcome.isMissing) return [`${subject} does not exist`];
    const image = textAt(outcome.feedback, 'image') ?? '';
    if (image !== wanted.image) return [printable(`${subject} has ${image}, not ${wanted.image}`)];
    const left = whatIsLeft(asDeployment(outcome.feedback));
    return left === undefined ? [] : [`${subject} is not rolled out: ${left}`];
  };
  const reported = asKlusterlet(klusterlet.metadata.name, outcomeOf(work, klusterlet)?.feedback ?? {});
  const problems = [...deployments.flatMap(rollout), ...klusterletProblems(reported, plan.agent)];
  return { version, problems: reportsOldHub(work, plan) ? [...problems, NOT_REGISTERED] : problems };
}

/**
 * What our works on the hub tell of a cluster.
 * @param live by their part
 * @param wanted the agent's work in the inventory, if it has one
 */
export function inspectWorks(
  live: ReadonlyMap<string, KubeObject>,
  plan: ClusterPlan,
  wanted: KubeObject | undefined,
): { version?: string; problems: string[] } {
  const problems = [...live].flatMap(([part, work]) => {
    if (part === 'credentials') return [];
    if (part === 'uninstall') return [`${nameOf(work)} is left from a detach; finish that`];
    if (part === 'move') return [`${nameOf(work)} is left from a move; finish that`];
    return usesWorks(plan) ? whyNotApplied(work) : [`${nameOf(work)} is left from the mode manifestwork`];
  });
  const work = live.get('agent');
  if (!work || !wanted || outcomesOf(work).length === 0) return { problems };
  const feedback = inspectFeedback(work, plan, wanted);
  return { version: feedback.version, problems: [...problems, ...feedback.problems] };
}
