import { suggest } from '../formats/nearest';
import type { Field } from '../inventory/field';
import { show } from '../inventory/wording';
import { PROXY_PASSWORD_ANNOTATION } from '../ocm/annotations';
import { findProxyPasswords } from './connection';
import type { FleetScope } from './scope';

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
    const isPlain = inventory.fleet.value.spec.secrets.provider === 'plain';
    if (!isPlain && !config.place?.partlyUsed && !inventory.fleet.place?.isTainted)
      findProxyPasswords(config.get('spec'), error);
  }
}
