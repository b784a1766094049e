import {
  choice,
  int32,
  int64,
  keyedListOf,
  listOf,
  mapOf,
  object,
  record,
  string,
  strings,
  type Schema,
} from './openapi';

// Patterns must match the operator's own CRD character for character, or swapping one for the other shows as a change.
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const OCTET = '(?:25[0-5]|2[0-4][0-9]|[01]?[0-9][0-9]?)';
const DECIMAL = String.raw`(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))`;
const hostLabel = (alnum: string): string => String.raw`([${alnum}]|[${alnum}][${alnum}\-]*[${alnum}])`;

const duration = string({ pattern: '^([0-9]+(s|m|h))+$' });
const eksArn = string({
  minLength: 1,
  pattern: String.raw`^arn:aws:eks:([a-zA-Z0-9-]+):(\d{12}):cluster/([a-zA-Z0-9-]+)$`,
});
const stringMap = mapOf(string());
const quantities = mapOf({
  anyOf: [{ type: 'integer' }, { type: 'string' }],
  pattern: `^${DECIMAL}(([KMGTPE]i)|[numkMGTPE]|([eE]${DECIMAL}))?$`,
  'x-kubernetes-int-or-string': true,
});

const qps = int32({ default: 50 });
const burst = int32({ default: 100 });
const agentSettings = {
  featureGates: listOf(object({ mode: choice(['Enable', 'Disable'], { default: 'Disable' }) }, strings('feature'))),
  kubeAPIQPS: qps,
  kubeAPIBurst: burst,
};

const registrationConfiguration = object({
  ...agentSettings,
  addOnKubeClientRegistrationDriver: object({
    authType: choice(['csr', 'token']),
    token: object({ expirationSeconds: int64() }),
  }),
  bootstrapKubeConfigs: object(
    {
      localSecretsConfig: object(
        { hubConnectionTimeoutSeconds: int32({ default: 600, minimum: 180 }) },
        { kubeConfigSecrets: listOf(record(strings('name'))) },
      ),
    },
    { type: choice(['None', 'LocalSecrets'], { default: 'None' }) },
  ),
  clientCertExpirationSeconds: int32(),
  clusterAnnotations: stringMap,
  clusterLabels: stringMap,
  clusterClaimConfiguration: object(
    { reservedClusterClaimSuffixes: listOf(string({ minLength: 1, maxLength: 64 }), { maxItems: 10 }) },
    { maxCustomClusterClaims: int32({ default: 20 }) },
  ),
  registrationDriver: object(
    { awsIrsa: record({ hubClusterArn: eksArn, managedClusterArn: eksArn }) },
    { authType: choice(['csr', 'awsirsa', 'grpc'], { default: 'csr' }) },
  ),
});

const spec = object({
  ...strings('imagePullSpec', 'registrationImagePullSpec', 'workImagePullSpec', 'priorityClassName'),
  clusterName: string({ maxLength: 63, pattern: `^${DNS_LABEL}$` }),
  namespace: string({ maxLength: 57, pattern: '^open-cluster-management-[-a-z0-9]*[a-z0-9]$' }),
  deployOption: object(strings('mode')),
  externalServerURLs: listOf(object({ caBundle: string({ format: 'byte' }) }, strings('url'))),
  hubApiServerHostAlias: record({
    hostname: string({ pattern: String.raw`^(${hostLabel('a-zA-Z0-9')}\.)*${hostLabel('A-Za-z0-9')}$` }),
    ip: string({ pattern: String.raw`^(?:${OCTET}\.){3}${OCTET}$` }),
  }),
  nodePlacement: object({
    nodeSelector: stringMap,
    tolerations: listOf(object({ ...strings('key', 'operator', 'value', 'effect'), tolerationSeconds: int64() })),
  }),
  resourceRequirement: object({
    type: choice(['Default', 'BestEffort', 'ResourceRequirement'], { default: 'Default' }),
    resourceRequirements: object({
      claims: keyedListOf('name', object(strings('request'), strings('name'))),
      limits: quantities,
      requests: quantities,
    }),
  }),
  registrationConfiguration,
  workConfiguration: object({
    ...agentSettings,
    hubKubeAPIQPS: qps,
    hubKubeAPIBurst: burst,
    appliedManifestWorkEvictionGracePeriod: duration,
    statusSyncInterval: duration,
  }),
});

const condition = object(
  { observedGeneration: int64({ minimum: 0 }) },
  {
    type: string({
      maxLength: 316,
      pattern: String.raw`^(${DNS_LABEL}(\.${DNS_LABEL})*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$`,
    }),
    status: choice(['True', 'False', 'Unknown']),
    reason: string({ minLength: 1, maxLength: 1024, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' }),
    message: string({ maxLength: 32768 }),
    lastTransitionTime: string({ format: 'date-time' }),
  },
);

const reference = strings('group', 'version', 'resource', 'name');

const status = object({
  conditions: keyedListOf('type', condition),
  generations: listOf(object(strings('namespace'), { ...reference, lastGeneration: int64() })),
  observedGeneration: int64(),
  relatedResources: listOf(object(strings('namespace'), reference)),
});

/** The OpenAPI schema of `operator.open-cluster-management.io/v1` Klusterlet objects. */
export const klusterletSchema: Schema = object({
  ...strings('apiVersion', 'kind'),
  metadata: { type: 'object' },
  spec,
  status,
});
