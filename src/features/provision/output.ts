import { agentSecrets } from '../../constructs/agent';
import { type ManifestFile, constructSpec } from '../../constructs/manifest-file';
import type { ClusterPlan } from '../../plan/cluster';
import { gcpFiles } from '../gcp/cluster';
import { ocneFiles } from '../ocne/cluster';
import { AgentResourceSet, describeSourceSecret, type ResourceSetSource } from './resource-set';
import type { SecretsProvider } from '../../secrets/provider';
import { hasHole, type SecretDescription } from '../../secrets/secret';
import { HEADER } from '../../output/header';
import type { Renderer } from '../../output/renderer';

/** The Secrets on the management cluster that carry the agent's credentials, by the id of the file that each stands for. */
export function sourceSecrets({ provision, agent, host }: ClusterPlan): Map<string, SecretDescription> {
  // A hosted agent does not run on the new cluster, and under `none` it is `kfleet apply` that brings the credentials.
  if (!provision || host !== undefined || provision.secrets.provider === 'none') return new Map();
  const secrets = [...agentSecrets(agent)].filter(([, secret]) => hasHole(secret));
  return new Map(secrets.map(([id, secret]) => [id, describeSourceSecret(provision.props, id, secret)]));
}

/** The objects that make a cluster, and the set that gives it the very manifests of its own folder. */
export function provisionFiles(
  cluster: ClusterPlan,
  agent: readonly ManifestFile[],
  provider: SecretsProvider,
  renderer: Renderer,
): ManifestFile[] {
  const { provision, host } = cluster;
  if (!provision) return [];
  const blueprint = provision.kind === 'OCNECluster' ? ocneFiles(provision.props) : gcpFiles(provision.props);
  if (host !== undefined) return blueprint;
  const secrets = sourceSecrets(cluster);
  const sources = agent.flatMap((file): ResourceSetSource[] => {
    if ('secret' in file && hasHole(file.secret)) return secrets.has(file.id) ? [{ id: file.id }] : [];
    return [{ id: file.id, manifests: renderer.render(file)?.slice(HEADER.length) }];
  });
  const { clusterName, namespace } = provision.props;
  return [
    ...blueprint,
    ...[...secrets].map(([id, secret]) => ({ id: `70-agent-${id.replace(/^\d+-/, '')}`, secret, provider })),
    { id: '80-agent', constructs: [constructSpec(AgentResourceSet, { clusterName, namespace, sources })] },
  ];
}
