import { display, printable } from '../../formats/display';
import { textAt } from '../../formats/values';
import { type KubeClient, KubeError, type KubeObject } from '../../kube';
import { imageVersion } from '../../ocm/images';
import { CONTROLLERS_NAMESPACE, conditionOf, ref, serves } from '../kinds';
import { differs, type Step } from '../steps';
import type { HubStatus } from './report';
import { imagesOf, isObserved, rolloutProblems, type WantedDeployment } from './rollout';

/** What `dist/manager` asks for, with patches and all. */
export interface WantedHub {
  readonly clusterManager: KubeObject;
  readonly operator: KubeObject;
}

const SERVING = {
  Applied: 'True',
  Progressing: 'False',
  HubRegistrationDegraded: 'False',
  HubPlacementDegraded: 'False',
};

/** The Deployments that the operator makes, by the ends of their names. Some come only with a release or a feature gate. */
const CONTROLLERS = [
  { suffix: 'registration-controller', image: 'registration' },
  { suffix: 'registration-webhook', image: 'registration' },
  { suffix: 'work-webhook', image: 'work' },
  { suffix: 'placement-controller', image: 'placement' },
  { suffix: 'work-controller', image: 'work', isOptional: true },
  { suffix: 'addon-manager-controller', image: 'addOnManager', isOptional: true },
  { suffix: 'addon-webhook', image: 'addOnManager', isOptional: true },
];

const versionOf = (clusterManager: KubeObject | undefined): string | undefined => {
  const image = textAt(clusterManager, 'spec', 'registrationImagePullSpec');
  return image && printable(imageVersion(image));
};

/** Empty when the ClusterManager has these conditions. */
function conditionProblems(live: KubeObject, wanted: Readonly<Record<string, string>>): string[] {
  return Object.entries(wanted).flatMap(([type, good]) => {
    const [status, message = ''] = ['status', 'message'].map((key) => textAt(conditionOf(live, type), key));
    if (status === undefined || status === good) return [];
    return display(`ClusterManager ${live.metadata.name} reports ${type}=${status}: ${message.replaceAll('\n', ' ')}`);
  });
}

async function controllersOf(hub: KubeClient, { metadata, spec }: KubeObject): Promise<WantedDeployment[]> {
  const found: WantedDeployment[] = [];
  for (const { suffix, image, isOptional } of CONTROLLERS) {
    const name = `${metadata.name}-${suffix}`;
    if (isOptional && !(await hub.exists(ref('Deployment', name, CONTROLLERS_NAMESPACE)))) continue;
    found.push({ namespace: CONTROLLERS_NAMESPACE, name, image: textAt(spec, `${image}ImagePullSpec`) ?? '' });
  }
  return found;
}

/** A ready pod is not yet one that the API server reaches. Only a request shows that, so this makes a dry run. */
async function webhookProblems(hub: KubeClient): Promise<string[]> {
  if (!(await serves(hub, 'ManagedCluster'))) return ['the ManagedCluster CRD is not served'];
  try {
    await hub.apply({ ...ref('ManagedCluster', 'kfleet-dry-run'), spec: { hubAcceptsClient: false } }, { plan: true });
  } catch (error) {
    if (!(error instanceof KubeError) || error.status === undefined) throw error;
    // A refusal is an answer too.
    if (error.status >= 500) return [`its webhooks do not answer: ${error.message}`];
  }
  return [];
}

/** Empty when the hub runs the wanted images, and takes objects of its kinds. */
export async function whyNotServing(hub: KubeClient, { clusterManager, operator }: WantedHub): Promise<string[]> {
  const subject = `ClusterManager ${clusterManager.metadata.name}`;
  const live = await hub.get(clusterManager);
  if (!live) return [`${subject} does not exist`];
  if (live.metadata.deletionTimestamp) return [`${subject} is being deleted`];
  const { name, namespace = '' } = operator.metadata;
  const problems = await rolloutProblems(hub, { namespace, name, image: imagesOf(operator)[0] ?? '' });
  if (!isObserved(live) || !conditionOf(live, 'Applied')) return [...problems, `${subject} waits for its operator`];
  for (const each of await controllersOf(hub, clusterManager)) problems.push(...(await rolloutProblems(hub, each)));
  problems.push(...conditionProblems(live, SERVING));
  if (problems.length > 0) return problems;
  const missing = Object.keys(SERVING).filter((type) => !conditionOf(live, type));
  return missing.length > 0 ? [`${subject} does not report ${missing.join(', ')} yet`] : webhookProblems(hub);
}

/** @param steps of a dry run of `apply` */
export async function inspectHub(hub: KubeClient, wanted: WantedHub, steps: readonly Step[]): Promise<HubStatus> {
  const obstacles = await whyNotServing(hub, wanted);
  const live = await hub.get(wanted.clusterManager);
  const problems = [...obstacles, ...(live ? conditionProblems(live, { ValidFeatureGates: 'True' }) : [])];
  const drift = steps.filter(differs);
  return {
    wantedVersion: versionOf(wanted.clusterManager),
    version: versionOf(live),
    serving: obstacles.length === 0,
    healthy: problems.length + drift.length === 0,
    problems,
    drift,
  };
}
