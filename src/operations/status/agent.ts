import type { AgentSettings } from '../../constructs/agent';
import { display, printable } from '../../formats/display';
import { listAt, textAt } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { agentImages, imageVersion } from '../../ocm/images';
import { agentNames } from '../../ocm/names';
import type { ClusterPlan } from '../../plan/cluster';
import { mustRegisterAgain } from '../agent-login';
import { conditionOf, ref } from '../kinds';
import { imagesOf, isObserved, rolloutProblems, type WantedDeployment } from './rollout';

/** What a cluster's folder asks for, with patches and all. A pending cluster has neither. */
export interface WantedAgent {
  readonly klusterlet?: KubeObject;
  /** Absent when it is somebody else's. */
  readonly operator?: KubeObject;
}

export const wantedImage = ({ agent }: ClusterPlan, { klusterlet }: WantedAgent): string =>
  textAt(klusterlet, 'spec', 'imagePullSpec') ?? (agent.images ?? agentImages()).operator;

/** The operator, and the Deployments that it makes. */
export function deploymentsOf(plan: ClusterPlan, wanted: WantedAgent): WantedDeployment[] {
  const { klusterlet, agentNamespace: namespace } = agentNames(plan.agent);
  const mode = textAt(wanted.klusterlet, 'spec', 'deployOption', 'mode') ?? plan.agent.mode;
  const agents =
    mode === 'Default' || mode === 'Hosted'
      ? (['registration', 'work'] as const).map((part) => ({
          namespace,
          name: `${klusterlet}-${part}-agent`,
          image:
            textAt(wanted.klusterlet, 'spec', `${part}ImagePullSpec`) ?? (plan.agent.images ?? agentImages())[part],
        }))
      : [{ namespace, name: `${klusterlet}-agent`, image: wantedImage(plan, wanted) }];
  if (!wanted.operator) return agents;
  const { name, namespace: operatorNamespace = namespace } = wanted.operator.metadata;
  return [{ namespace: operatorNamespace, name, image: imagesOf(wanted.operator)[0] ?? '' }, ...agents];
}

const REQUIRED_CONDITIONS = ['Applied', 'Available'];
const GOOD_CONDITIONS = [...REQUIRED_CONDITIONS, 'ReadyToApply', 'ValidFeatureGates'];

export function klusterletProblems(klusterlet: KubeObject, { registration }: AgentSettings): string[] {
  const subject = `Klusterlet ${klusterlet.metadata.name}`;
  // The operator tries the connection with a client certificate, so with other drivers it fails on working clusters.
  const canTryHub = (registration?.driver?.authType ?? 'csr') === 'csr';
  const faults = listAt(klusterlet, 'status', 'conditions').flatMap((condition) => {
    const [type = '', status = '', message = ''] = ['type', 'status', 'message'].map((key) => textAt(condition, key));
    const isFault = type.endsWith('Degraded')
      ? status === 'True' && (canTryHub || type !== 'HubConnectionDegraded')
      : status !== 'True' && GOOD_CONDITIONS.includes(type);
    return isFault ? [display(`${subject} reports ${type}=${status}: ${message.replaceAll('\n', ' ')}`)] : [];
  });
  if (klusterlet.metadata.deletionTimestamp) return [`${subject} is being deleted`, ...faults];
  const isSettled = isObserved(klusterlet) && REQUIRED_CONDITIONS.every((type) => conditionOf(klusterlet, type));
  return isSettled ? faults : [`${subject} waits for its operator`, ...faults];
}

export const NOT_REGISTERED = "its agent has not yet registered with the hub's new address, CA or other settings";

/** What only the cluster that runs the agent can tell. */
export async function inspectAgent(
  client: KubeClient,
  plan: ClusterPlan,
  wanted: WantedAgent,
): Promise<{ version?: string; problems: string[] }> {
  const name = agentNames(plan.agent).klusterlet;
  const klusterlet = await client.get(ref('Klusterlet', name));
  if (!klusterlet) return { problems: [`Klusterlet ${name} does not exist`] };
  const rollouts = await Promise.all(deploymentsOf(plan, wanted).map((each) => rolloutProblems(client, each)));
  const problems = [...rollouts.flat(), ...klusterletProblems(klusterlet, plan.agent)];
  if (await mustRegisterAgain(client, plan)) problems.push(NOT_REGISTERED);
  const image = textAt(klusterlet, 'spec', 'imagePullSpec');
  return { version: image && printable(imageVersion(image)), problems };
}
