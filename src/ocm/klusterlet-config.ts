interface BootstrapKubeConfigs {
  type?: 'None' | 'LocalSecrets';
  localSecretsConfig?: { hubConnectionTimeoutSeconds?: number; kubeConfigSecrets?: { name: string }[] };
}

/** The `spec` of a KlusterletConfig. */
export interface KlusterletConfigSpec {
  hubKubeAPIServerConfig?: {
    url?: string;
    proxyURL?: string;
    serverVerificationStrategy?: 'UseAutoDetectedCABundle' | 'UseCustomCABundles' | 'UseSystemTruststore';
    trustedCABundles?: { name: string; caBundle: { namespace: string; name: string } }[];
  };
  /** From older hubs: use `hubKubeAPIServerConfig`. */
  hubKubeAPIServerURL?: string;
  /** From older hubs: use `hubKubeAPIServerConfig`. */
  hubKubeAPIServerCABundle?: string;
  /** From older hubs: use `hubKubeAPIServerConfig`. */
  hubKubeAPIServerProxyConfig?: { httpProxy?: string; httpsProxy?: string; caBundle?: string };
  registries?: { source?: string; mirror: string }[];
  pullSecret?: {
    name?: string;
    namespace?: string;
    apiVersion?: 'v1';
    kind?: 'Secret';
    fieldPath?: string;
    resourceVersion?: string;
    uid?: string;
  };
  nodePlacement?: {
    nodeSelector?: Record<string, string>;
    tolerations?: {
      key?: string;
      operator?: 'Equal' | 'Exists' | '';
      value?: string;
      effect?: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' | '';
      tolerationSeconds?: number;
    }[];
  };
  installMode?: { type?: 'default' | 'noOperator'; noOperator?: { postfix?: string } };
  appliedManifestWorkEvictionGracePeriod?: string;
  workStatusSyncInterval?: string;
  featureGates?: { feature: string; mode?: 'Enable' | 'Disable' }[];
  clusterClaimConfiguration?: { maxCustomClusterClaims?: number };
  registrationDriver?: {
    authType?: 'csr' | 'awsirsa' | 'grpc';
    awsIrsa?: { hubClusterArn: string; managedClusterArn: string };
  };
  addOnKubeClientRegistrationDriver?: { authType?: 'csr' | 'token'; token?: { expirationSeconds?: number } };
  multipleHubsConfig?: {
    genBootstrapKubeConfigStrategy?: 'Default' | 'IncludeCurrentHub';
    bootstrapKubeConfigs?: BootstrapKubeConfigs;
  };
  /** From older hubs: use `multipleHubsConfig`. */
  bootstrapKubeConfigs?: BootstrapKubeConfigs;
}
