import { besideFleet } from '../inventory/named-files';
import { CLUSTER_PLACEHOLDER } from '../ocm/names';
import { DEFAULT_REFRESH_INTERVAL } from '../ocm/defaults';
import type { ExternalSecretsProps } from '../secrets/external-secrets';
import { fleetName } from './credentials';
import type { AgentScope } from './scope';

export type SecretsPlan =
  | ({ readonly provider: 'external-secrets' } & ExternalSecretsProps)
  | { readonly provider: 'sops'; readonly decryptionSecret: string }
  | { readonly provider: 'sealed-secrets'; readonly certFile: string }
  | { readonly provider: 'hub' | 'none' | 'plain' };

export const storesCiphertext = ({ secrets }: { readonly secrets: SecretsPlan }): boolean =>
  secrets.provider === 'sops' || secrets.provider === 'sealed-secrets';

const READ_BY = {
  store: 'external-secrets',
  pushStore: 'external-secrets',
  keyPrefix: 'external-secrets',
  keyLayout: 'external-secrets',
  refreshInterval: 'external-secrets',
  decryptionSecret: 'sops',
  certFile: 'sealed-secrets',
} as const;

function planExternalSecrets(scope: AgentScope): SecretsPlan {
  const secrets = scope.fleet.get('secrets');
  const storeOf = (key: 'store' | 'pushStore'): ExternalSecretsProps['store'] => {
    const name = scope.take(`secrets.${key}.name`, secrets.get(key).get('name'));
    if (name === undefined) {
      const remedy = `Add secrets.${key}: { kind: ClusterSecretStore, name: <its name> }.`;
      scope.error(secrets.get(key), `The provider external-secrets needs secrets.${key}.name.`, remedy);
    }
    const kind = secrets.get(key).get('kind').orDefault('ClusterSecretStore');
    return { kind: scope.take(`secrets.${key}.kind`, kind), name: name ?? '' };
  };
  const keyPrefix = secrets.get('keyPrefix').orDefault(`kfleet/${fleetName(scope.shared.inventory)}`);
  return {
    provider: 'external-secrets',
    store: storeOf('store'),
    pushStore: secrets.value?.pushStore && storeOf('pushStore'),
    keyPrefix: scope.take('secrets.keyPrefix', keyPrefix),
    keyLayout: scope.take('secrets.keyLayout', secrets.get('keyLayout').orDefault('nested')),
    hubName: scope.hubName.value,
    refreshInterval: scope.take(
      'secrets.refreshInterval',
      secrets.get('refreshInterval').orDefault(DEFAULT_REFRESH_INTERVAL),
    ),
  };
}

function planSops(scope: AgentScope, runsOn: string): SecretsPlan {
  const secrets = scope.fleet.get('secrets');
  const tool = scope.shared.inventory.fleet.value.spec.gitops?.tool;
  if (tool === 'argocd') {
    const remedy = 'Choose the provider external-secrets or sealed-secrets, or gitops.tool: flux.';
    scope.error(
      secrets.get('provider'),
      'The provider sops does not go with argocd, which would apply the ciphertext as it is.',
      remedy,
    );
  }
  const name = secrets.get('decryptionSecret');
  scope.noteUnused(name, 'only Flux reads it');
  const pattern = tool === 'flux' ? scope.take('secrets.decryptionSecret', name.orDefault('sops-age')) : '';
  return { provider: 'sops', decryptionSecret: pattern.replaceAll(CLUSTER_PLACEHOLDER, runsOn) };
}

function planSealedSecrets(scope: AgentScope, runsOn: string): SecretsPlan {
  const field = scope.fleet.get('secrets').get('certFile');
  const pattern = scope.take('secrets.certFile', field);
  if (!pattern) {
    const remedy = `Name the file that kubeseal --fetch-cert wrote. With ${CLUSTER_PLACEHOLDER} in it, each cluster has its own.`;
    scope.error(field, 'The provider sealed-secrets needs secrets.certFile.', remedy);
  }
  const certFile = besideFleet(scope.shared.inventory.fleet, (pattern ?? '').replaceAll(CLUSTER_PLACEHOLDER, runsOn));
  return { provider: 'sealed-secrets', certFile };
}

/** @param runsOn the cluster that the agent runs on, whose key opens its Secrets */
export function planSecrets(scope: AgentScope, runsOn: string): SecretsPlan {
  const secrets = scope.fleet.get('secrets');
  const provider = scope.take('secrets.provider', secrets.get('provider')) ?? 'none';
  for (const key of Object.keys(READ_BY) as (keyof typeof READ_BY)[]) {
    if (READ_BY[key] !== provider) scope.noteUnused(secrets.get(key), `only the provider ${READ_BY[key]} reads it`);
  }
  if (provider === 'external-secrets') return planExternalSecrets(scope);
  if (provider === 'sops') return planSops(scope, runsOn);
  if (provider === 'sealed-secrets') return planSealedSecrets(scope, runsOn);
  if (provider === 'plain') {
    const message = 'The provider plain writes credentials into the output in plain text.';
    scope.warn(secrets.get('provider'), message, 'Use it only for tests and throw-away clusters.');
  }
  return { provider };
}
