import { buildBootstrapKubeconfig } from '../../src/secrets/kubeconfig';
import { CA, cluster, config, ESO, fleet, hostedOn, secret, token, USES_CONFIG } from './inventory';

const NAMESPACE = 'open-cluster-management';

export const PROVIDERS = { 'external-secrets': ESO, none: { provider: 'none' }, plain: { provider: 'plain' } };

export const CREDENTIALS = {
  token: 'canary-bootstrap-token',
  pullSecret: 'canary-registry-login',
  proxyPassword: "canary p@ss/w+rd:!*'é",
  otherHub: 'canary-other-hub-token',
  hosted: 'canary-hosted-admin-token',
};

export const PRIVATE_KEY = Buffer.from('canary-private-key-of-the-hub').toString('base64');

export const pemKey = `-----BEGIN PRIVATE KEY-----\n${PRIVATE_KEY}\n-----END PRIVATE KEY-----\n`;

const kubeconfig = (value) => ({
  kubeconfig: buildBootstrapKubeconfig({ server: 'https://other.example.com', token: value }),
});

const CLUSTERS = {
  local: { labels: { 'local-cluster': 'true' } },
  basic: {},
  canary: { labels: { ring: 'canary', vendor: 'OpenShift' } },
  old: { status: { version: { kubernetes: 'v1.15.0' } } },
  proxied: { annotations: { [USES_CONFIG]: 'proxied' } },
  roaming: { annotations: { [USES_CONFIG]: 'roaming' } },
  grpc: { annotations: { [USES_CONFIG]: 'grpc' } },
  hosted: { annotations: { ...hostedOn('local'), 'kfleet/external-managed-kubeconfig': 'hosted/admin' } },
};

export const CLUSTER_NAMES = Object.keys(CLUSTERS);

/** A fleet with every kind of credential in it, and clusters that share some objects and differ in others. */
export const mixedFleet = (provider = 'external-secrets', hub = {}) => [
  fleet({
    hub: { ca: CA.hub + pemKey, grpc: { server: 'grpc.example.com:443', ca: pemKey + CA.corp }, ...hub },
    secrets: PROVIDERS[provider],
    overrides: [
      {
        selector: { matchLabels: { ring: 'canary' } },
        klusterlet: {
          version: 'v9.0.0',
          operatorNamespace: NAMESPACE,
          images: { tlsProfileSync: 'example.com/sync:v1' },
          externalServerURLs: [{ url: 'https://api.example.com', caBundle: btoa(CA.next + pemKey) }],
        },
      },
    ],
  }),
  ...Object.entries(CLUSTERS).flatMap(([name, rest]) => [
    cluster(name, rest),
    token(name, `${CREDENTIALS.token}-${name}`),
  ]),
  config(
    'proxied',
    {
      hubKubeAPIServerConfig: { proxyURL: 'http://edge@proxy.example.com:3128' },
      pullSecret: { namespace: NAMESPACE, name: 'pull' },
    },
    { 'kfleet/proxy-password': `${NAMESPACE}/proxy` },
  ),
  config('roaming', {
    multipleHubsConfig: {
      genBootstrapKubeConfigStrategy: 'IncludeCurrentHub',
      bootstrapKubeConfigs: { type: 'LocalSecrets', localSecretsConfig: { kubeConfigSecrets: [{ name: 'backup' }] } },
    },
  }),
  config('grpc', { registrationDriver: { authType: 'grpc' } }),
  secret(NAMESPACE, 'proxy', { password: CREDENTIALS.proxyPassword }),
  secret(
    NAMESPACE,
    'pull',
    { '.dockerconfigjson': JSON.stringify({ auths: { 'example.com': { auth: btoa(CREDENTIALS.pullSecret) } } }) },
    'kubernetes.io/dockerconfigjson',
  ),
  secret(NAMESPACE, 'backup', kubeconfig(CREDENTIALS.otherHub)),
  secret('hosted', 'admin', kubeconfig(CREDENTIALS.hosted)),
];
