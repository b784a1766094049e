import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';

const certificate = (name) => readFileSync(join(__dirname, 'certificates', `${name}.crt`), 'utf8');

export const CA = {
  hub: certificate('hub'),
  corp: certificate('corp'),
  proxy: certificate('proxy'),
  next: certificate('next'),
};

export const ESO = { provider: 'external-secrets', store: { kind: 'ClusterSecretStore', name: 'vault' } };

export const USES_CONFIG = 'agent.open-cluster-management.io/klusterlet-config';

/** A Fleet under external-secrets. `hub` is merged into a working one, and the other fields replace. */
export const fleet = ({ hub = {}, ...spec } = {}) => ({
  apiVersion: 'kfleet/v1',
  kind: 'Fleet',
  metadata: { name: 'test' },
  spec: { hub: { server: 'https://hub.example.com:6443', ca: CA.hub, ...hub }, secrets: ESO, ...spec },
});

export const cluster = (name, { labels = undefined, annotations = undefined, ...rest } = {}) => ({
  apiVersion: 'cluster.open-cluster-management.io/v1',
  kind: 'ManagedCluster',
  metadata: { name, labels, annotations },
  ...rest,
});

export const hostedOn = (host, mode = 'Hosted') => ({
  'import.open-cluster-management.io/klusterlet-deploy-mode': mode,
  'import.open-cluster-management.io/hosting-cluster-name': host,
});

export const config = (name, spec, annotations = undefined) => ({
  apiVersion: 'config.open-cluster-management.io/v1alpha1',
  kind: 'KlusterletConfig',
  metadata: { name, annotations },
  spec,
});

export const configMap = (namespace, name, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});

export const secret = (namespace, name, stringData, type = undefined) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace },
  type,
  stringData,
});

export const token = (name, value = `test-token-of-${name}`) =>
  secret(name, `${name.slice(0, 50)}-bootstrap-sa-token-1`, { token: value }, 'kubernetes.io/service-account-token');

/** Documents as one file. A string stands as it is. */
export const inventoryText = (documents) =>
  documents
    .map((document) =>
      typeof document === 'string' ? document : stringify(document, { compat: 'yaml-1.1', lineWidth: 0 }),
    )
    .join('---\n');
