import { isEmpty } from '../inventory/field';
import type { KlusterletConfigSpec } from '../inventory/schema/klusterlet-config';

type Spec = KlusterletConfigSpec;

export const hasOlderHubsField = (spec: Spec): boolean =>
  !spec.multipleHubsConfig && !isEmpty(spec.bootstrapKubeConfigs);

/** Reads the `bootstrapKubeConfigs` of older hubs as what replaced it. */
export function withCurrentHubsField(spec: Spec): Spec {
  if (!hasOlderHubsField(spec)) return spec;
  const { bootstrapKubeConfigs, ...rest } = spec;
  return { ...rest, multipleHubsConfig: { genBootstrapKubeConfigStrategy: 'IncludeCurrentHub', bootstrapKubeConfigs } };
}

// Upstream holds these by value, so it cannot tell an empty one from none. Elsewhere `{}` and `[]` count as set.
const HELD_BY_VALUE = new Set(['pullSecret', 'hubKubeAPIServerProxyConfig']);

function isSet([key, value]: [string, unknown]): boolean {
  return HELD_BY_VALUE.has(key) ? !isEmpty(value) : value !== undefined && value !== '';
}

function ownThenNew<T>(key: keyof T, own?: T[], global?: T[]): T[] | undefined {
  if (!own || !global) return own ?? global;
  return [...own, ...global.filter((item) => !own.some((mine) => mine[key] === item[key]))];
}

function mergeServer(global: Spec, own: Spec, merged: Spec): Spec['hubKubeAPIServerConfig'] {
  const [under, over] = [global.hubKubeAPIServerConfig, own.hubKubeAPIServerConfig];
  if (!under && !over) return undefined;
  const { httpsProxy, httpProxy } = merged.hubKubeAPIServerProxyConfig ?? {};
  return {
    url: [over?.url, under?.url, merged.hubKubeAPIServerURL].find(Boolean),
    proxyURL: [over?.proxyURL, under?.proxyURL, httpsProxy, httpProxy].find(Boolean),
    serverVerificationStrategy: over?.serverVerificationStrategy ?? under?.serverVerificationStrategy,
    trustedCABundles: ownThenNew('name', over?.trustedCABundles, under?.trustedCABundles),
  };
}

/** The spec that applies to a cluster: its own KlusterletConfig laid over the one named `global`. */
export function mergeKlusterletConfigs(globalSpec: Spec | undefined, ownSpec: Spec | undefined): Spec {
  if (!globalSpec || !ownSpec) return withCurrentHubsField(ownSpec ?? globalSpec ?? {});
  const [global, own] = [withCurrentHubsField(globalSpec), withCurrentHubsField(ownSpec)];
  const merged: Spec = { ...global, ...Object.fromEntries(Object.entries(own).filter(isSet)) };
  const claims = (spec: Spec): number => spec.clusterClaimConfiguration?.maxCustomClusterClaims ?? 0;
  return {
    ...merged,
    hubKubeAPIServerConfig: mergeServer(global, own, merged),
    featureGates: ownThenNew('feature', own.featureGates, global.featureGates),
    clusterClaimConfiguration: (claims(global) > claims(own) ? global : merged).clusterClaimConfiguration,
  };
}
