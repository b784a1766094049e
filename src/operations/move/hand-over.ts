import { listSome } from '../../formats/text';
import { dig } from '../../formats/values';
import type { KubeClient, KubeObject, ObjectRef } from '../../kube';
import { WORK_TYPE, workMetadata } from '../../ocm/works';
import type { ClusterPlan } from '../../plan/cluster';
import { adoptionAnnotations, credentialId, fillData, hasHole, type SecretDescription } from '../../secrets/secret';
import { readSource, readSources } from '../delivery/deliver';
import { credentialsWorkOf, deliveredTexts, secretManifest } from '../delivery/work';
import type { FleetApplier } from '../fleet-applier';
import { obtainToken, tokenOf } from '../tokens';
import { manifestsOf, workRef } from '../work-state';

export const handOverWorkOf = (plan: ClusterPlan): ObjectRef => workRef('move', plan);

/** The bootstrap Secret as its provider would write it. Undefined where only the provider has all that goes into it. */
async function fillSecret(
  hub: KubeClient,
  plan: ClusterPlan,
  secret: SecretDescription,
  signal?: AbortSignal,
): Promise<KubeObject | undefined> {
  const { provider } = plan.secrets;
  const delivered = provider === 'hub' && deliveredTexts(await hub.get(credentialsWorkOf(plan)), secret);
  if (delivered) return secretManifest(secret, delivered);
  const { values, missing } = await readSources([secret], (source) => readSource(hub, source));
  if (missing.length > 0) {
    if (provider !== 'none') return undefined;
    throw new Error(`The new hub does not have ${listSome(missing)}. Create it there.`);
  }
  values.set(credentialId({ kind: 'token', clusterName: plan.name }), await obtainToken(hub, tokenOf(plan), signal));
  const annotations = { ...secret.metadata.annotations, ...adoptionAnnotations(provider) };
  return secretManifest({ ...secret, metadata: { ...secret.metadata, annotations } }, fillData(secret, values));
}

/** The agent stops as soon as its bootstrap Secret changes, so that comes last, after what may make it. */
const rankOf = ({ kind }: KubeObject): number => ['ExternalSecret', 'SealedSecret', 'Secret'].indexOf(kind);

/**
 * A work that points the agent at its new hub. It has the new bootstrap Secret and all of the new `kfleet-agent`, because
 * the Klusterlet may name the hub too, and the provider's old objects would bring the old Secret back.
 */
export async function handOverWork(
  newHub: KubeClient,
  applier: FleetApplier,
  plan: ClusterPlan,
  signal?: AbortSignal,
): Promise<KubeObject> {
  const agentWork = applier.agentWork(plan);
  const file = applier.filesOf(plan).cluster.find(({ secret }) => secret && hasHole(secret, 'token'));
  const bootstrap =
    plan.secrets.provider === 'plain'
      ? file?.objects?.[0]
      : file?.secret && (await fillSecret(newHub, plan, file.secret, signal));
  const others = manifestsOf(agentWork)
    .filter(({ kind, metadata }) => kind !== 'Secret' || metadata.name !== bootstrap?.metadata.name)
    .sort((a, b) => rankOf(a) - rankOf(b));
  return {
    ...WORK_TYPE,
    metadata: workMetadata('move', plan),
    spec: {
      deleteOption: { propagationPolicy: 'Orphan' },
      manifestConfigs: dig(agentWork, 'spec', 'manifestConfigs'),
      workload: { manifests: [...others, ...(bootstrap ? [bootstrap] : [])] },
    },
  };
}
