import { type AgentSettings, operatorOf } from '../../constructs/agent';
import { display, printable } from '../../formats/display';
import { listAt, textAt } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { agentImages, imageVersion } from '../../ocm/images';
import { agentNames } from '../../ocm/names';
import type { ClusterPlan } from '../../plan/cluster';
import { mustRegisterAgain } from '../agent-login';
import { conditionOf, ref } from '../kinds';
import { isObserved, rolloutProblems, type WantedDeployment } from './rollout';

/** The operator, unless it is somebody else's, and the Deployments that it makes. */
function deploymentsOf(agent: AgentSettings): WantedDeployment[] {
  const { mode, images = agentImages() } = agent;
  const operator = operatorOf(agent);
  const { klusterlet, agentNamespace: namespace } = agentNames(agent);
  const agents =
    mode === 'Default' || mode === 'Hosted'
      ? [
          { namespace, name: `${klusterlet}-registration-agent`, image: images.registration },
          { namespace, name: `${klusterlet}-work-agent`, image: images.work },
        ]
      : [{ namespace, name: `${klusterlet}-agent`, image: images.operator }];
  return operator ? [{ namespace: operator.namespace, name: 'klusterlet', image: images.operator }, ...agents] : agents;
}

const REQUIRED_CONDITIONS = ['Applied', 'Available'];
const GOOD_CONDITIONS = [...REQUIRED_CONDITIONS, 'ReadyToApply', 'ValidFeatureGates'];

function klusterletProblems(klusterlet: KubeObject, { registration }: AgentSettings): string[] {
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

/** What only the cluster that runs the agent can tell. */
export async function inspectAgent(
  client: KubeClient,
  plan: ClusterPlan,
): Promise<{ version?: string; problems: string[] }> {
  const name = agentNames(plan.agent).klusterlet;
  const klusterlet = await client.get(ref('Klusterlet', name));
  if (!klusterlet) return { problems: [`Klusterlet ${name} does not exist`] };
  const rollouts = await Promise.all(deploymentsOf(plan.agent).map((wanted) => rolloutProblems(client, wanted)));
  const problems = [...rollouts.flat(), ...klusterletProblems(klusterlet, plan.agent)];
  if (await mustRegisterAgain(client, plan))
    problems.push("its agent has not yet registered with the hub's new address, CA or other settings");
  const image = textAt(klusterlet, 'spec', 'imagePullSpec');
  return { version: image && printable(imageVersion(image)), problems };
}
