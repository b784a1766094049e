import { agentSecrets } from '../constructs/agent';
import { type Part, piece } from '../constructs/part';
import type { ClusterPlan } from '../plan/cluster';
import { gcpParts } from '../provision/gcp/cluster';
import { ocneParts } from '../provision/ocne/cluster';
import { AgentResourceSet, describeSourceSecret, type ResourceSetSource } from '../provision/resource-set';
import type { SecretsProvider } from '../secrets/provider';
import { hasHole, type SecretDescription } from '../secrets/secret';
import { HEADER } from './header';
import type { Renderer } from './renderer';

/** The Secrets on the management cluster that carry the agent's credentials, by the id of the part that each stands for. */
export function sourceSecrets({ provision, agent, host }: ClusterPlan): Map<string, SecretDescription> {
  // A hosted agent does not run on the new cluster, and under `none` it is `kfleet apply` that brings the credentials.
  if (!provision || host !== undefined || provision.secrets.provider === 'none') return new Map();
  const secrets = [...agentSecrets(agent)].filter(([, secret]) => hasHole(secret));
  return new Map(secrets.map(([id, secret]) => [id, describeSourceSecret(provision.props, id, secret)]));
}

/** The objects that make a cluster, and the set that gives it the very manifests of its own folder. */
export function provisionParts(
  cluster: ClusterPlan,
  agent: readonly Part[],
  provider: SecretsProvider,
  renderer: Renderer,
): Part[] {
  const { provision, host } = cluster;
  if (!provision) return [];
  const blueprint = provision.kind === 'OCNECluster' ? ocneParts(provision.props) : gcpParts(provision.props);
  if (host !== undefined) return blueprint;
  const secrets = sourceSecrets(cluster);
  const sources = agent.flatMap((part): ResourceSetSource[] => {
    if ('secret' in part && hasHole(part.secret)) return secrets.has(part.id) ? [{ id: part.id }] : [];
    return [{ id: part.id, manifests: renderer.render(part)?.slice(HEADER.length) }];
  });
  const { clusterName, namespace } = provision.props;
  return [
    ...blueprint,
    ...[...secrets].map(([id, secret]) => ({ id: `70-agent-${id.replace(/^\d+-/, '')}`, secret, provider })),
    { id: '80-agent', pieces: [piece(AgentResourceSet, { clusterName, namespace, sources })] },
  ];
}
