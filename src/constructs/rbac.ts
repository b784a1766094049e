import { k8s } from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import { addObject } from '../formats/api-objects';
import type { ObjectReference } from '../ocm/types';
import { keptMetadata } from '../ocm/marks';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const READ = ['get', 'list', 'watch'];
export const WRITE = [...READ, 'create', 'update', 'patch'];
export const MANAGE = [...WRITE, 'delete'];

export function allow(group: string, resources: string[], verbs: string[], resourceNames?: string[]): k8s.PolicyRule {
  return { apiGroups: [group], resources, verbs, resourceNames };
}

/** A ClusterRole, and a binding of the same name that gives it to one ServiceAccount. */
export function grant(
  scope: Construct,
  id: string,
  name: string,
  account: ObjectReference,
  rules: k8s.PolicyRule[],
): void {
  const metadata = keptMetadata({ name });
  addObject(scope, `${id}Role`, k8s.KubeClusterRole, { metadata, rules });
  addObject(scope, `${id}Binding`, k8s.KubeClusterRoleBinding, {
    metadata,
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name: account.name, namespace: account.namespace }],
  });
}
