import { listAt, textAt } from '../../formats/values';
import type { Difference } from '../../review/compare';
import { type Finding, ours, type Phrase, type RiskKind, say } from '../../review/finding';
import { isDowngrade } from '../../review/images';
import { annotationOf, type KubeObject, type Pair } from '../../review/objects';

const ANYWHERE = '0.0.0.0/0';

export const isProvisioned = ({ body }: KubeObject): boolean =>
  /(^|\.)(cluster\.x-k8s\.io|cnrm\.cloud\.google\.com)\//.test(textAt(body, 'apiVersion') ?? '');

export const isPrunable = (object: KubeObject): boolean =>
  annotationOf(object, 'kustomize.toolkit.fluxcd.io/prune') === undefined;

function added(label: Phrase, { kind, body }: KubeObject): Finding | undefined {
  if (kind === 'Cluster') return { phrase: say`${label} is added`, risks: ['new-cluster'] };
  if (kind === 'IAMPolicyMember')
    return { phrase: say`${label} grants ${textAt(body, 'spec', 'role')}`, risks: ['wider-rbac'] };
  if (kind === 'ComputeFirewall' && listAt(body, 'spec', 'sourceRanges').includes(ANYWHERE))
    return { phrase: say`${label} is added, open to any source`, risks: ['wider-rbac'] };
  return undefined;
}

function removed(label: Phrase, old: KubeObject): Finding {
  const isPruned = isPrunable(old);
  return {
    phrase: say`${label} is removed from Git, ${ours(isPruned ? 'and pruned' : 'but not deleted')}`,
    risks: isPruned && old.kind === 'Machine' ? ['machines'] : [],
  };
}

/** What it means that an object of Cluster API or Config Connector comes or goes, if that takes words of its own. */
export function lifecycleFinding(label: Phrase, { old, new: now }: Pair): Finding | undefined {
  if (!now) return old && isProvisioned(old) ? removed(label, old) : undefined;
  if (!isProvisioned(now)) return undefined;
  if (!old) return added(label, now);
  if (old.namespace === now.namespace) return undefined;
  return {
    phrase: say`${label} is made anew: namespace ${old.namespace} -> ${now.namespace}`,
    risks: now.kind === 'Cluster' ? ['new-cluster'] : [],
  };
}

/** Another management cluster knows nothing of the cluster that the first one made. */
export function changesManager({ kind, name }: KubeObject, { path }: Difference): boolean {
  if (!name.startsWith('provision-')) return false;
  if (kind === 'Application') return path[1] === 'destination';
  return kind === 'Kustomization' && path.join('.') === 'spec.kubeConfig.secretRef.name';
}

const MACHINE_GROUPS = ['OCNEControlPlane', 'MachineDeployment', 'MachinePool'];

/** Risks that depend on the direction of a change. */
export function provisionRisks(kind: string, { path, old, new: now }: Difference): RiskKind[] {
  const field = path.join('.');
  if (kind === 'ComputeFirewall' && field === 'spec.sourceRanges' && Array.isArray(old) && Array.isArray(now))
    return !old.includes(ANYWHERE) && now.some((range) => !old.includes(range)) ? ['wider-rbac'] : [];
  if (!MACHINE_GROUPS.includes(kind)) return [];
  if (field === 'spec.replicas' && typeof old === 'number' && typeof now === 'number' && now < old) return ['machines'];
  const isVersion = field === 'spec.version' || field === 'spec.template.spec.version';
  return isVersion && typeof old === 'string' && typeof now === 'string' && isDowngrade(old, now) ? ['downgrade'] : [];
}
