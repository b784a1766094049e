import { suggest } from '../formats/nearest';
import { parseProxyUrl } from '../formats/urls';
import type { Field } from '../inventory/field';
import type { KlusterletConfigSpec } from '../inventory/schema/klusterlet-config';
import { show } from '../inventory/wording';
import { PROXY_PASSWORD_ANNOTATION } from '../ocm/annotations';
import { providerOf } from './credentials';
import { type ClusterScope, type FleetScope, nameOf } from './scope';

/** Calls `report` for each proxy URL of a config that has a password in it, in use or not. */
function findProxyPasswords(
  config: Field<KlusterletConfigSpec | undefined>,
  report: (url: Field<unknown>, message: string, remedy: string) => void,
): void {
  const deprecated = config.get('hubKubeAPIServerProxyConfig');
  const urls = [
    config.get('hubKubeAPIServerConfig').get('proxyURL'),
    deprecated.get('httpsProxy'),
    deprecated.get('httpProxy'),
  ];
  for (const url of urls.filter(({ value }) => value && parseProxyUrl(value)?.password)) {
    report(
      url,
      `${nameOf(url)} is ${show(url.value)}, and has a password in it.`,
      `Keep only the user there, and name a Secret with the key password in the annotation ${PROXY_PASSWORD_ANNOTATION}.`,
    );
  }
}

/** Only the provider `plain` takes a password from the inventory. */
export function checkProxyPasswords(scope: ClusterScope): void {
  if ((providerOf(scope) ?? 'plain') === 'plain') return;
  for (const document of scope.configDocuments) findProxyPasswords(document.get('spec'), scope.error.bind(scope));
}

/** Mistakes in a KlusterletConfig that are mistakes whether a cluster uses it or not. */
export function checkConfigs({ inventory, problems }: FleetScope): void {
  for (const config of inventory.documents.KlusterletConfig.values()) {
    const error = ({ place }: Field<unknown>, message: string, remedy: string): void => {
      if (place) problems.add('error', place, message, remedy);
    };
    const annotations = config.get('metadata').get('annotations');
    for (const key of Object.keys(annotations.value ?? {})) {
      if (!key.startsWith('kfleet/') || key === PROXY_PASSWORD_ANNOTATION) continue;
      const remedy = suggest(key, [PROXY_PASSWORD_ANNOTATION], 'Remove it.');
      error(annotations.get(key), `The annotation ${show(key)} is unknown on a KlusterletConfig.`, remedy);
    }
    const provider = inventory.fleet.get('spec').get('secrets').get('provider');
    if (provider.value !== 'plain' && !provider.hasError && !config.place?.partlyUsed)
      findProxyPasswords(config.get('spec'), error);
  }
}
