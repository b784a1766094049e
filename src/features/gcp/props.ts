import type { Labels } from '../../formats/selector';
import type { ProvisionedClusterProps } from '../provision/cluster-api';

/** In order. Each waits for something that only a person or the installer can do after the one before. */
export const GCP_PHASES = ['infrastructure', 'bootstrap', 'complete'] as const;
export type GcpPhase = (typeof GCP_PHASES)[number];

export const GCP_DEFAULTS = {
  publish: 'External',
  machineCidr: '10.0.0.0/16',
  replicas: 3,
  instanceType: 'n2-standard-4',
  diskSizeGb: 128,
  diskType: 'pd-ssd',
} as const;

/** A VPC that exists already, with both of its subnets. */
export interface GcpExistingNetwork {
  readonly name: string;
  readonly controlPlaneSubnet: string;
  readonly computeSubnet: string;
  /** Makes it a shared VPC. */
  readonly hostProject?: string;
}

/** A Cloud DNS zone that exists already. */
export interface GcpExistingZone {
  readonly name: string;
  /** @default - the cluster's project */
  readonly project?: string;
}

export interface GcpControlPlane {
  /** The machines take these in turn, in sorted order. */
  readonly zones: readonly string[];
  /** The RHCOS image, as `projects/<project>/global/images/<name>`. */
  readonly image: string;
  /** @default 3 */
  readonly replicas?: number;
  /** @default n2-standard-4 */
  readonly instanceType?: string;
  /** @default 128 */
  readonly diskSizeGb?: number;
  /** @default pd-ssd */
  readonly diskType?: string;
  /** More network tags. */
  readonly tags?: readonly string[];
  /**
   * The email of an account that has its roles already.
   * @default - one is made
   */
  readonly serviceAccount?: string;
}

/** The new cluster makes its workers itself, from the installer's MachineSets. This is what they need of the cloud. */
export interface GcpCompute {
  readonly zones?: readonly string[];
  /**
   * Every pool brings an account, so none is made.
   * @default false
   */
  readonly hasOwnAccounts?: boolean;
}

/** The IPs that the load balancers got. A record is left out until its IP is given. */
export interface GcpAddresses {
  /** Of the public balancer, which only External publishing has. */
  readonly api?: string;
  readonly apiInternal?: string;
}

export interface GcpOpenShiftClusterProps extends ProvisionedClusterProps {
  /** The installer's infrastructure ID. It names the Cluster, and starts the name of everything else. */
  readonly infraId: string;
  /** `infrastructure` has no machines yet. `complete` no longer has the bootstrap machine, bucket and SSH rule. */
  readonly phase: GcpPhase;
  readonly project: string;
  readonly region: string;
  /** The API is at `api.<clusterName>.<baseDomain>`. */
  readonly baseDomain: string;
  /** @default External */
  readonly publish?: 'External' | 'Internal';
  /**
   * An IPv4 range. In a new network, the control plane gets its lower half and the workers its upper.
   * @default 10.0.0.0/16
   */
  readonly machineCidr?: string;
  /** @default - one is made */
  readonly network?: GcpExistingNetwork;
  readonly controlPlane: GcpControlPlane;
  readonly compute?: GcpCompute;
  /** Labels in the cloud, besides those that mark the cluster as the owner. */
  readonly userLabels?: Labels;
  /**
   * No zone and no records are made.
   * @default false
   */
  readonly userProvisionedDns?: boolean;
  /** The zone of `baseDomain`. External publishing needs it, unless DNS is the user's. */
  readonly publicZone?: GcpExistingZone;
  /** @default - one is made */
  readonly privateZone?: GcpExistingZone;
  readonly addresses?: GcpAddresses;
}
