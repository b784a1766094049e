import type { Labels } from '../../formats/selector';
import type { GcpOpenShiftClusterProps } from './props';

type Props = GcpOpenShiftClusterProps;
export type NodeRole = 'master' | 'worker';

/** The installer's own text, so that the resources look as they would after `openshift-install`. */
export const DESCRIPTION = 'Created By OpenShift Installer';

export const accountId = (infraId: string, role: NodeRole): string => `${infraId}-${role.charAt(0)}`;
export const bucketName = (infraId: string): string => `${infraId}-bootstrap-ignition`;
export const instanceGroupName = (infraId: string, zone: string): string => `${infraId}-master-${zone}`;
export const ignitionSecretName = (infraId: string, role: 'bootstrap' | 'master'): string => `${infraId}-${role}`;

export const isExternal = ({ publish }: Props): boolean => publish !== 'Internal';
export const networkName = ({ network, infraId }: Props): string => network?.name ?? `${infraId}-network`;
export const networkProject = ({ network, project }: Props): string => network?.hostProject ?? project;

export const networkPath = (props: Props): string =>
  `projects/${networkProject(props)}/global/networks/${networkName(props)}`;

export const subnetName = ({ network, infraId }: Props, role: NodeRole): string =>
  (role === 'master' ? network?.controlPlaneSubnet : network?.computeSubnet) ?? `${infraId}-${role}-subnet`;

/** `openshift-install destroy` finds resources by the first of these. */
export const cloudLabels = ({ infraId, userLabels }: Props): Labels => ({
  ...userLabels,
  [`kubernetes-io-cluster-${infraId}`]: 'owned',
});
