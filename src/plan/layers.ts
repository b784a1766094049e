import { remember } from '../formats/memo';
import { type Labels, matchesSelector } from '../formats/selector';
import { isMap } from '../formats/text';
import { Field } from '../inventory/field';
import type { Inventory } from '../inventory/load';
import { hubsIn } from '../inventory/named-files';
import type { FleetSettings } from '../inventory/schema/fleet';
import type { KlusterletConfigDocument, KlusterletConfigSpec } from '../inventory/schema/klusterlet-config';
import { DEFAULT_HUB } from '../ocm/defaults';
import { hasOlderHubsField, mergeKlusterletConfigs, withCurrentHubsField } from './merge-configs';

export const GLOBAL_CONFIG = 'global';

// An override replaces these, since merging them could give a combination that nobody wrote.
const REPLACED_WHOLE = new Set(['affinity', 'resources', 'resourceRequirement', 'pullSecret']);

function deepMerge(base: unknown, override: unknown): unknown {
  if (!isMap(base) || !isMap(override)) return override;
  const merged: Record<string, unknown> =
    'ca' in override || 'caFile' in override || override.systemTrust === true
      ? { ...base, ca: undefined, caFile: undefined, systemTrust: undefined }
      : { ...base };
  for (const [key, value] of Object.entries(override))
    merged[key] = REPLACED_WHOLE.has(key) ? value : deepMerge(base[key], value);
  return merged;
}

const laidOver = <T>(layers: readonly Field<T>[]): Field<T> =>
  new Field(
    layers.map(({ value }): unknown => value).reduce(deepMerge) as T,
    layers.toReversed().flatMap(({ origins }) => origins),
  );

/** A config's spec with the current field names, with places that still point at what was typed. */
export function specOf(config: Field<KlusterletConfigDocument>): Field<KlusterletConfigSpec> {
  const { value = {}, place } = config.get('spec');
  return Field.at(withCurrentHubsField(value), place);
}

/** What a cluster's settings were merged from: the Fleet's spec, and then each override that matches. */
export const layersOf = ({ origins }: Field<FleetSettings>): Field<FleetSettings>[] =>
  origins.map(({ value, place }) => Field.at(value as FleetSettings, place)).reverse();

/** The Fleet's settings and the KlusterletConfigs as each cluster sees them. Each distinct combination is merged once. */
export class Layers {
  private readonly fleets = new Map<string, Field<FleetSettings>>();
  private readonly configs = new Map<string | undefined, Field<KlusterletConfigSpec>>();
  private readonly overrides;

  constructor(private readonly inventory: Inventory) {
    // Without its invalid parts, a selector would match too many clusters.
    this.overrides = inventory.fleet
      .get('spec')
      .get('overrides')
      .items()
      .filter((override) => !override.get('selector').hasError);
    for (const config of inventory.documents.KlusterletConfig.values()) {
      const { value, place } = config.get('spec');
      if (!value || !hasOlderHubsField(value)) continue;
      place?.skipLevel('multipleHubsConfig');
      place?.child('multipleHubsConfig').child('genBootstrapKubeConfigStrategy').markUsed();
    }
  }

  fleetFor(labels: Labels): Field<FleetSettings> {
    const matches = this.overrides.map(({ value }) => matchesSelector(value.selector, labels));
    return remember(this.fleets, matches.join(), () => {
      const overrides = this.overrides.filter((_, index) => matches[index]);
      for (const override of overrides) override.get('selector').use();
      const settings = laidOver<FleetSettings>([this.inventory.fleet.get('spec'), ...overrides]);
      const hub = hubsIn(this.inventory.fleet).get(settings.value.useHub ?? DEFAULT_HUB);
      if (!hub) return settings;
      // A hub inherits nothing from the first.
      const changes = overrides.map((override) => override.get('hub')).filter(({ value }) => value);
      return settings.with('hub', laidOver<FleetSettings['hub']>([hub, ...changes]));
    });
  }

  /** The documents that apply to a cluster with this config: its own, then the global one. */
  configDocuments(name: string | undefined): Field<KlusterletConfigDocument>[] {
    return [...new Set([name ?? GLOBAL_CONFIG, GLOBAL_CONFIG])].flatMap(
      (each) => this.inventory.documents.KlusterletConfig.get(each) ?? [],
    );
  }

  configFor(name: string | undefined): Field<KlusterletConfigSpec> {
    return remember(this.configs, name, () => {
      const documents = this.configDocuments(name);
      for (const document of documents) document.get('metadata').get('name').use();
      const specs = documents.map(specOf);
      // Upstream merges a config that is named `global` with itself, which fills in from the deprecated fields.
      const global = specs[name === GLOBAL_CONFIG ? 0 : 1];
      return new Field(
        mergeKlusterletConfigs(global?.value, specs[0]?.value),
        specs.flatMap(({ origins }) => origins),
      );
    });
  }
}
