import { createHash } from 'node:crypto';
import type { AgentSettings } from '../constructs/agent';
import { allow, MANAGE, RBAC_GROUP } from '../constructs/rbac';
import { compareText } from '../formats/text';
import { parseProxyUrl } from '../formats/urls';
import { distinctKinds, type WrittenKind } from '../ocm/kinds';
import { lastPrunableMetadata, type Metadata } from '../ocm/marks';
import { type AgentNaming, agentNames, REGISTRATION_SECRET } from '../ocm/names';
import type { ObjectReference } from '../ocm/types';
import {
  agentDeployments,
  DEPLOYMENT_FEEDBACK,
  KLUSTERLET_FEEDBACK,
  REVISION,
  WORK_TYPE,
  workMetadata,
  workOf,
  type WorkOwner,
  type WorkPart,
} from '../ocm/works';
import { resourceOf } from './kinds';

interface Carried {
  readonly metadata: Metadata;
}

/** How a work refers to one of its objects. */
export interface ResourceIdentifier {
  readonly group: string;
  readonly resource: string;
  readonly name: string;
  readonly namespace?: string;
}

/** A work without its objects. It is pruned when it leaves Git, or the agent would go on writing what it last said. */
export const emptyWork = (part: WorkPart, cluster: WorkOwner) => ({
  ...WORK_TYPE,
  metadata: lastPrunableMetadata(workMetadata(part, cluster)),
});

export function withRevision<T extends Carried>(object: T): T {
  const revision = createHash('sha256').update(JSON.stringify(object)).digest('hex').slice(0, 16);
  const annotations = { ...object.metadata.annotations, [REVISION]: revision };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

const rulesFor = (feedback: Record<string, string>): object[] => [
  { type: 'JSONPaths', jsonPaths: Object.entries(feedback).map(([name, path]) => ({ name, path })) },
];

const [DEPLOYMENT_RULES, KLUSTERLET_RULES] = [rulesFor(DEPLOYMENT_FEEDBACK), rulesFor(KLUSTERLET_FEEDBACK)];

const deploymentConfig = ({ name, namespace }: Omit<ResourceIdentifier, 'group' | 'resource'>) => ({
  resourceIdentifier: { group: 'apps', resource: 'deployments', name, namespace },
  feedbackRules: DEPLOYMENT_RULES,
});

/** What the agent's work asks to be told. */
export const feedbackConfigs = (agent: AgentNaming, operators: readonly Pick<Metadata, 'name' | 'namespace'>[]) => [
  ...operators.map(deploymentConfig),
  {
    resourceIdentifier: {
      group: 'operator.open-cluster-management.io',
      resource: 'klusterlets',
      name: agentNames(agent).klusterlet,
    },
    feedbackRules: KLUSTERLET_RULES,
  },
  ...agentDeployments(agent).map((each) => ({ ...deploymentConfig(each), updateStrategy: { type: 'ReadOnly' } })),
];

/** Stands for a Deployment that the operator owns. */
export const readOnlyDeployment = (metadata: ObjectReference) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
});

/**
 * Reports the kubeconfig that the agent has registered with, which tells whether it has followed a new address or CA.
 * That names its key only as a file. It would hold a proxy's password, and other drivers or several hubs tell nothing.
 */
export function registrationFeedback(agent: AgentSettings) {
  const { hub, otherHubs, registration } = agent;
  const hasPassword = hub?.proxyPassword !== undefined || parseProxyUrl(hub?.proxyUrl ?? '')?.password !== undefined;
  if (!hub || otherHubs || hasPassword || (registration?.driver?.authType ?? 'csr') !== 'csr')
    return { manifests: [], configs: [] };
  const metadata = { name: REGISTRATION_SECRET, namespace: agentNames(agent).agentNamespace };
  const config = {
    resourceIdentifier: { group: '', resource: 'secrets', ...metadata },
    feedbackRules: rulesFor({ kubeconfig: '.data.kubeconfig' }),
    updateStrategy: { type: 'ReadOnly' },
  };
  return { manifests: [{ apiVersion: 'v1', kind: 'Secret', metadata }], configs: [config] };
}

/** Lets the work agent write these kinds. It has little more than the role `admin` by itself. */
export const workRole = (part: WorkPart, cluster: WorkOwner, written: readonly WrittenKind[]) => ({
  apiVersion: `${RBAC_GROUP}/v1`,
  kind: 'ClusterRole',
  metadata: {
    name: `kfleet:work:${workOf(part, cluster).name}`,
    labels: { 'open-cluster-management.io/aggregate-to-work': 'true' },
  },
  rules: distinctKinds(written)
    .sort((a, b) => compareText(a.group, b.group) || compareText(a.kind, b.kind))
    .map((kind) => allow(kind.group, [resourceOf(kind)], MANAGE)),
});

/** Objects that leave the work are deleted, but for these. */
export const pruningAllBut = (orphaningRules: readonly ResourceIdentifier[]) => ({
  propagationPolicy: 'SelectivelyOrphan',
  selectivelyOrphans: { orphaningRules },
});
