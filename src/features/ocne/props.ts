import type { Labels } from '../../formats/selector';
import type { ClusterApiClusterProps, ProvisionedClusterProps, TypedReference } from '../provision/cluster-api';
import type { OcneConfigSpec } from './config-props';

/** What the control plane and the workers have in common. Timeouts are Go durations. */
export interface OcneMachinesProps {
  /** The infrastructure provider's machine template or, for a pool, its machine pool. */
  readonly infrastructureRef: TypedReference;
  /** How each machine is set up. It is written as plain text, so credentials belong in its `...From` fields. */
  readonly config?: OcneConfigSpec;
  /** For each Machine. */
  readonly machineMetadata?: { readonly labels?: Labels; readonly annotations?: Labels };
  readonly nodeDrainTimeout?: string;
  readonly nodeDeletionTimeout?: string;
  readonly nodeVolumeDetachTimeout?: string;
}

/** An operator that the provider installs on the new cluster. */
export interface OcneOperatorProps {
  readonly enabled?: boolean;
  readonly image?: { readonly repository?: string; readonly tag?: string; readonly pullPolicy?: string };
  readonly imagePullSecrets?: readonly { readonly name: string }[];
}

export interface OcneControlPlaneProps extends OcneMachinesProps {
  /**
   * An odd number, since each machine runs etcd.
   * @default 1
   */
  readonly replicas?: number;
  /** @default - one machine more during a rollout */
  readonly rolloutStrategy?: {
    readonly type?: 'RollingUpdate';
    readonly rollingUpdate?: { readonly maxSurge?: 0 | 1 };
  };
  /** Replaces a machine this many days, at least 7, before its certificates expire. */
  readonly rolloutBefore?: { readonly certificatesExpiryDays: number };
  /** Replaces the machines that are older than this time, once it has come. */
  readonly rolloutAfter?: string;
  readonly moduleOperator?: OcneOperatorProps;
  readonly verrazzanoPlatformOperator?: OcneOperatorProps & {
    readonly privateRegistry?: { readonly enabled?: boolean };
  };
}

export interface OcneWorkersProps extends OcneMachinesProps {
  /** Its objects are named `<clusterName>-<name>`. */
  readonly name: string;
  /** @default - not written, so that an autoscaler can own it */
  readonly replicas?: number;
  /** @default - that of the control plane */
  readonly version?: string;
  readonly minReadySeconds?: number;
}

export interface OcneMachineDeploymentProps extends OcneWorkersProps {
  readonly failureDomain?: string;
  /** @default - a rolling update */
  readonly strategy?: {
    readonly type?: 'RollingUpdate' | 'OnDelete';
    readonly rollingUpdate?: {
      readonly maxSurge?: number | string;
      readonly maxUnavailable?: number | string;
      readonly deletePolicy?: 'Random' | 'Newest' | 'Oldest';
    };
  };
}

export interface OcneMachinePoolProps extends OcneWorkersProps {
  readonly failureDomains?: readonly string[];
}

export interface OcneClusterProps extends ProvisionedClusterProps {
  /** Of Kubernetes, such as v1.26.6. */
  readonly version: string;
  /** The infrastructure provider's cluster. With an OCICluster, the kubelets get the arguments for Oracle Cloud. */
  readonly infrastructureRef: TypedReference;
  /** For the Cluster, by which a ClusterResourceSet can select it. */
  readonly clusterLabels?: Labels;
  readonly clusterNetwork?: ClusterApiClusterProps['clusterNetwork'];
  readonly controlPlane: OcneControlPlaneProps;
  readonly machineDeployments?: readonly OcneMachineDeploymentProps[];
  /** They need the provider's feature gate MachinePool. */
  readonly machinePools?: readonly OcneMachinePoolProps[];
}
