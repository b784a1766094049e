import { resourceOf } from '../gitops/kinds';
import {
  emptyWork,
  feedbackConfigs,
  pruningAllBut,
  readOnlyDeployment,
  registrationFeedback,
  withRevision,
  workRole,
} from '../gitops/works';
import { providerKinds } from '../ocm/kinds';
import { refusesPruning } from '../ocm/marks';
import { agentDeployments } from '../ocm/works';
import type { ClusterPlan } from '../plan/cluster';
import type { AddedKinds } from './added-kinds';
import type { RenderedFile } from './fleet-files';
import { HEADER } from './header';
import { idOf, type Manifest } from './manifest';
import { toYaml } from './yaml';

export const AGENT_WORK_FILE = '60-agent-work';
export const MANIFESTS_WORK_FILE = '65-manifests-work';

/** Puts the files of a cluster's own folder into ManifestWorks. */
export class Works {
  constructor(private readonly kinds: AddedKinds) {}

  /** @param added what features, `manifests` and the extension add to the agent's files */
  of(cluster: ClusterPlan, agent: readonly RenderedFile[], added: readonly RenderedFile[]): RenderedFile[] {
    const [own, others] = [agent.flatMap((file) => file.objects), added.flatMap((file) => file.objects)];
    return [this.agentWork(cluster, own), ...(others.length > 0 ? [this.manifestsWork(cluster, others)] : [])];
  }

  private agentWork(cluster: ClusterPlan, objects: readonly Manifest[]): RenderedFile {
    const operators = objects.filter(({ kind }) => kind === 'Deployment').map(({ metadata }) => metadata);
    const delivered = providerKinds([cluster.secrets.provider]);
    const registration = registrationFeedback(cluster.agent);
    const spec = {
      deleteOption: { propagationPolicy: 'Orphan' },
      manifestConfigs: [...feedbackConfigs(cluster.agent, operators), ...registration.configs],
    };
    return this.file(AGENT_WORK_FILE, { ...emptyWork('agent', cluster), spec }, [
      ...(delivered.length > 0 ? [workRole('agent', cluster, delivered)] : []),
      ...objects.map((object) => (['Deployment', 'Klusterlet'].includes(object.kind) ? withRevision(object) : object)),
      ...agentDeployments(cluster.agent).map(readOnlyDeployment),
      ...registration.manifests,
    ]);
  }

  private manifestsWork(cluster: ClusterPlan, objects: readonly Manifest[]): RenderedFile {
    const kindOf = (object: Manifest) => this.kinds.kindOf(idOf(object));
    const role = workRole('manifests', cluster, objects.map(kindOf));
    const kept = [role, ...objects.filter(({ metadata }) => refusesPruning(metadata))].map((object) => {
      const { group, name, namespace } = idOf(object);
      return { group, resource: resourceOf(kindOf(object)), name, namespace };
    });
    const work = { ...emptyWork('manifests', cluster), spec: { deleteOption: pruningAllBut(kept) } };
    return this.file(MANIFESTS_WORK_FILE, work, [role, ...objects]);
  }

  private file(id: string, head: Manifest & { spec: object }, manifests: readonly Manifest[]): RenderedFile {
    const work = { ...head, spec: { ...head.spec, workload: { manifests } } };
    return { id, text: toYaml([work], HEADER), objects: [work], ids: [idOf(work)], problems: [] };
  }
}
