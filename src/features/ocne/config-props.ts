// A field of the type `never` would hold a credential, and is refused.

interface TypeMeta {
  apiVersion?: string;
  kind?: string;
}

interface ImageMeta {
  imageRepository?: string;
  imageTag?: string;
}

interface ControlPlaneComponent {
  extraArgs?: Record<string, string>;
  extraVolumes?: { name: string; hostPath: string; mountPath: string; pathType?: string; readOnly?: boolean }[];
}

interface ClusterConfiguration extends TypeMeta {
  apiServer?: ControlPlaneComponent & { certSANs?: string[]; timeoutForControlPlane?: string };
  controllerManager?: ControlPlaneComponent;
  scheduler?: ControlPlaneComponent;
  etcd?: {
    local?: ImageMeta & {
      dataDir?: string;
      extraArgs?: Record<string, string>;
      peerCertSANs?: string[];
      serverCertSANs?: string[];
    };
    external?: { endpoints: string[]; caFile: string; certFile: string; keyFile: string };
  };
  dns?: ImageMeta;
  networking?: { dnsDomain?: string; podSubnet?: string; serviceSubnet?: string };
  certificatesDir?: string;
  clusterName?: string;
  controlPlaneEndpoint?: string;
  featureGates?: Record<string, boolean>;
  imageRepository?: string;
  kubernetesVersion?: string;
}

interface NodeConfiguration extends TypeMeta {
  nodeRegistration?: {
    name?: string;
    criSocket?: string;
    ignorePreflightErrors?: string[];
    kubeletExtraArgs?: Record<string, string>;
    taints?: {
      key: string;
      value?: string;
      effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
      timeAdded?: string;
    }[];
  };
  patches?: { directory?: string };
  skipPhases?: string[];
}

interface ApiEndpoint {
  advertiseAddress?: string;
  bindPort?: number;
}

interface JoinConfiguration extends NodeConfiguration {
  caCertPath?: string;
  controlPlane?: { localAPIEndpoint?: ApiEndpoint };
  discovery?: {
    bootstrapToken?: {
      apiServerEndpoint?: string;
      caCertHashes?: string[];
      unsafeSkipCAVerification?: boolean;
      token?: never;
    };
    file?: { kubeConfigPath: string };
    timeout?: string;
    tlsBootstrapToken?: never;
  };
}

interface SecretSource {
  secret: { name: string; key: string };
}

/** The `spec` of an OCNEConfig, without the fields that hold credentials. */
export interface OcneConfigSpec {
  clusterConfiguration?: ClusterConfiguration;
  initConfiguration?: NodeConfiguration & { localAPIEndpoint?: ApiEndpoint; bootstrapTokens?: never };
  joinConfiguration?: JoinConfiguration;
  files?: {
    path: string;
    content?: string;
    contentFrom?: SecretSource;
    encoding?: 'base64' | 'gzip' | 'gzip+base64';
    owner?: string;
    permissions?: string;
    append?: boolean;
  }[];
  users?: {
    name: string;
    gecos?: string;
    groups?: string;
    homeDir?: string;
    inactive?: boolean;
    lockPassword?: boolean;
    passwd?: never;
    passwdFrom?: SecretSource;
    primaryGroup?: string;
    shell?: string;
    sshAuthorizedKeys?: string[];
    sudo?: string;
  }[];
  ntp?: { enabled?: boolean; servers?: string[] };
  diskSetup?: {
    partitions?: { device: string; layout: boolean; overwrite?: boolean; tableType?: 'mbr' | 'gpt' }[];
    filesystems?: {
      device: string;
      filesystem: string;
      label: string;
      extraOpts?: string[];
      overwrite?: boolean;
      partition?: string;
      replaceFS?: string;
    }[];
  };
  mounts?: string[][];
  preOCNECommands?: string[];
  postOCNECommands?: string[];
  verbosity?: number;
  useExperimentalRetryJoin?: boolean;
  format?: 'cloud-config' | 'ignition';
  ignition?: { containerLinuxConfig?: { additionalConfig?: string; strict?: boolean } };
  imageConfiguration?: {
    proxy?: { httpProxy?: string; httpsProxy?: string; noProxy?: string };
    dependencies?: { skipInstall?: boolean };
  };
}
