import { CA, USES_CONFIG } from './inventory';
import { pemKey } from './mixed-fleet';

export const MODE = 'annotations import.open-cluster-management.io/klusterlet-deploy-mode';
export const PROVIDER = 'fleet secrets provider';
export const PROXY = 'config hubKubeAPIServerConfig proxyURL';
export const DRIVER = 'config registrationDriver';
export const OTHER_HUBS = 'config multipleHubsConfig';
export const DESTINATION = 'annotations kfleet/destination';
export const CONFIG_NAME = `annotations ${USES_CONFIG}`;

/** A login that only `plain` accepts in a URL. */
export const PROXY_LOGIN = 'edge:marked-url-password@';

const TEXTS = ['no', '0X1F', '', ' a: b #c', 'two\nlines\n\n', '"é日😀\\', '${HOME} {{ .x }}', "$& $1 '"];
const ARN = 'arn:aws:eks:eu-west-1:123456789012:cluster';
const tolerations = [[{ key: 'on', operator: 'Exists' }], [{ key: 'on', value: '1e3', effect: 'NoSchedule' }]];
const mirrors = [[{ source: 'quay.io', mirror: 'mirror.example.com' }], [{ source: '', mirror: 'all.example.com/x' }]];
const bundle = (name) => ({ name, caBundle: { namespace: 'trust', name } });
const hubs = (strategy, names, hubConnectionTimeoutSeconds = undefined) => ({
  genBootstrapKubeConfigStrategy: strategy,
  bootstrapKubeConfigs: {
    type: 'LocalSecrets',
    localSecretsConfig: { hubConnectionTimeoutSeconds, kubeConfigSecrets: names.map((name) => ({ name })) },
  },
});
const onNodes = (values) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'In', values }] }],
    },
  },
});

/**
 * All that can differ between two clusters, with some values for each. A name is a path: into the Fleet or an override,
 * into a KlusterletConfig, or into the ManagedCluster. Values often differ only deep down, or only in their order,
 * since that is what a cache would miss.
 */
export const SETTINGS = {
  'fleet hub server': ['https://other.example.com', 'https://[2001:db8::1]:6443/path'],
  'fleet hub ca': [CA.next, CA.hub + CA.next, pemKey + CA.corp],
  'fleet hub id': ['0123', '"a"#{{b}}'],
  'fleet hub namespace': ['vault'],
  'fleet hub kind': ['acm'],
  'fleet hub grpc server': ['grpc.example.com:8443'],
  'fleet klusterlet version': ['v1.3.2', '4.10'],
  'fleet klusterlet registry': ['registry.example.com:5000/ocm'],
  'fleet klusterlet images operator': ['quay.io/x/operator:1', `quay.io/x/operator@sha256:${'0a'.repeat(32)}`],
  'fleet klusterlet images registration': ['quay.io/x/registration:1'],
  'fleet klusterlet images work': ['quay.io/x/work:1'],
  'fleet klusterlet images tlsProfileSync': ['quay.io/x/sync:2'],
  'fleet klusterlet pullSecret': [false, { name: 'pull' }, { name: 'legacy', namespace: 'vault' }],
  'fleet klusterlet priorityClassName': ['', 'system-node-critical', 'null'],
  'fleet klusterlet networkPolicies': [true],
  'fleet klusterlet operatorNamespace': ['open-cluster-management', 'operators'],
  'fleet klusterlet replicaCount': [0, 3],
  'fleet klusterlet resources': [{ requests: { cpu: 0.5 } }, { limits: { cpu: 0.5 } }],
  'fleet klusterlet affinity': [onNodes(['a', 'b']), onNodes(['b', 'a'])],
  'fleet klusterlet imagePullPolicy': ['Always'],
  'fleet klusterlet enableSyncLabels': [true],
  'fleet klusterlet externalServerURLs': [
    [{ url: 'https://api.example.com' }],
    [{ url: 'https://api.example.com', caBundle: btoa(CA.next + pemKey) }],
  ],
  'fleet klusterlet resourceRequirement': [
    { type: 'BestEffort' },
    { type: 'ResourceRequirement', resourceRequirements: { limits: { memory: '1Gi' } } },
  ],
  'fleet klusterlet clientCertExpirationSeconds': [600],
  [PROVIDER]: ['external-secrets', 'plain', 'none', 'sops', 'sealed-secrets'],
  'fleet secrets store name': ['other'],
  'fleet secrets store kind': ['SecretStore'],
  'fleet secrets pushStore': [{ name: 'writer' }],
  'fleet secrets keyPrefix': ['a/b@c'],
  'fleet secrets keyLayout': ['flat'],
  'fleet secrets refreshInterval': ['90s'],
  'fleet secrets decryptionSecret': ['', '{cluster}-age'],

  'config hubKubeAPIServerConfig url': ['https://near.example.com'],
  [PROXY]: [
    'http://proxy.example.com:3128',
    'https://edge@proxy.example.com',
    `socks5://${PROXY_LOGIN}proxy.example.com`,
  ],
  'config hubKubeAPIServerConfig serverVerificationStrategy': ['UseCustomCABundles', 'UseSystemTruststore'],
  'config hubKubeAPIServerConfig trustedCABundles': [
    [bundle('corp'), bundle('proxy')],
    [bundle('proxy'), bundle('corp')],
  ],
  'config hubKubeAPIServerURL': ['https://old.example.com'],
  'config hubKubeAPIServerCABundle': [btoa(CA.corp + pemKey)],
  'config hubKubeAPIServerProxyConfig': [{ httpsProxy: 'https://old-proxy.example.com', caBundle: btoa(CA.proxy) }],
  'config registries': mirrors,
  'config pullSecret': [{ name: 'pull', namespace: 'vault' }],
  'config nodePlacement nodeSelector': [{ pool: 'y' }, { y: 'pool' }],
  'config nodePlacement tolerations': tolerations,
  'config installMode': [{ type: 'noOperator' }, { type: 'noOperator', noOperator: { postfix: 'two' } }],
  'config appliedManifestWorkEvictionGracePeriod': ['INFINITE', '10m'],
  'config workStatusSyncInterval': ['30s'],
  'config featureGates': [
    [{ feature: 'ClusterProperty', mode: 'Enable' }],
    [{ feature: 'ClusterProperty' }, { feature: 'RawFeedbackJsonString', mode: 'Enable' }],
  ],
  'config clusterClaimConfiguration maxCustomClusterClaims': [20],
  [DRIVER]: [
    { authType: 'grpc' },
    { authType: 'awsirsa', awsIrsa: { hubClusterArn: `${ARN}/hub`, managedClusterArn: `${ARN}/edge` } },
  ],
  'config addOnKubeClientRegistrationDriver': [{ authType: 'token', token: { expirationSeconds: 3600 } }],
  [OTHER_HUBS]: [
    hubs('Default', ['east', 'west']),
    hubs('Default', ['west', 'east']),
    hubs('IncludeCurrentHub', ['east'], 180),
  ],

  [MODE]: ['Default', 'Hosted', 'singletonhosted'],
  'annotations import.open-cluster-management.io/klusterlet-namespace': ['open-cluster-management-mine'],
  'annotations open-cluster-management/nodeSelector': ['{"zone": "0123"}'],
  'annotations open-cluster-management/tolerations': ['[]', JSON.stringify(tolerations[0])],
  'annotations open-cluster-management.io/image-registries': [
    JSON.stringify({ registries: mirrors[0] }),
    JSON.stringify({ registries: mirrors[0], pullSecret: 'vault.legacy' }),
  ],
  'annotations agent.open-cluster-management.io/site': TEXTS,
  'annotations note': TEXTS,
  'annotations kfleet/token-generation': ['2'],
  'annotations kfleet/pending': ['true'],
  [DESTINATION]: ['known-as'],
  'labels ring': ['canary', 'y', ''],
  'labels vendor': ['OpenShift'],
  'spec hubAcceptsClient': [false],
  'spec leaseDurationSeconds': [120],
  'status version kubernetes': ['v1.13.0', 'v1.15.0'],
};
