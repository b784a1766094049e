import { accountId, type NodeRole } from './names';
import { connectorObject, type GcpObject } from './objects';
import type { GcpOpenShiftClusterProps } from './props';

const ROLES = {
  master: ['compute.instanceAdmin', 'compute.networkAdmin', 'compute.securityAdmin', 'storage.admin'],
  worker: ['compute.viewer', 'storage.admin', 'artifactregistry.reader'],
};

const HOST_PROJECT_ROLES = ['compute.networkAdmin', 'compute.securityAdmin'];

export const masterEmail = ({ controlPlane, infraId, project }: GcpOpenShiftClusterProps): string =>
  controlPlane.serviceAccount ?? `${accountId(infraId, 'master')}@${project}.iam.gserviceaccount.com`;

function account(props: GcpOpenShiftClusterProps, node: NodeRole): GcpObject[] {
  const name = accountId(props.infraId, node);
  // An IAMPolicy would own the project's whole policy, and remove everybody else from it.
  const grant = (prefix: string, project: string, role: string): GcpObject =>
    connectorObject(
      props,
      'IAMPolicyMember',
      `${prefix}-${role.replace(/\.|(?=[A-Z])/g, '-').toLowerCase()}`,
      {
        role: `roles/${role}`,
        memberFrom: { serviceAccountRef: { name } },
        resourceRef: {
          apiVersion: 'resourcemanager.cnrm.cloud.google.com/v1beta1',
          kind: 'Project',
          external: `projects/${project}`,
        },
      },
      { project },
    );
  const host = node === 'master' ? props.network?.hostProject : undefined;
  return [
    connectorObject(props, 'IAMServiceAccount', name, { displayName: `${props.infraId}-${node}-node` }),
    ...ROLES[node].map((role) => grant(name, props.project, role)),
    ...(host ? HOST_PROJECT_ROLES.map((role) => grant(`${name}-host`, host, role)) : []),
  ];
}

/** The nodes' service accounts and their roles. An account of the user's is granted nothing. */
export const accounts = (props: GcpOpenShiftClusterProps): GcpObject[] => [
  ...(props.controlPlane.serviceAccount ? [] : account(props, 'master')),
  ...(props.compute?.hasOwnAccounts ? [] : account(props, 'worker')),
];
