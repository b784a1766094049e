import type { AgentSettings } from '../constructs/agent';
import { suggest } from '../formats/nearest';
import type { Labels } from '../formats/selector';
import { type Field, isEmpty, type Origin } from '../inventory/field';
import type { Inventory } from '../inventory/load';
import type { Problems, Remedy, Severity } from '../inventory/problems';
import type { FleetSettings } from '../inventory/schema/fleet';
import type { DocumentOf } from '../inventory/schema/kinds';
import type { KlusterletConfigDocument, KlusterletConfigSpec } from '../inventory/schema/klusterlet-config';
import type { ManagedClusterDocument } from '../inventory/schema/managed-cluster';
import { show, showPath } from '../inventory/wording';
import { CLUSTER_ANNOTATIONS } from '../ocm/annotations';
import type { AgentNaming } from '../ocm/names';
import type { Layers } from './layers';

/** A choice that the rules made for a cluster. */
export interface Setting {
  readonly name: string;
  readonly value: unknown;
  /** The one that won, then those that it overrode. */
  readonly origins: readonly Origin[];
}

export type SharedSettings = Omit<AgentSettings, keyof AgentNaming>;

/** What all the clusters of one run share. */
export interface FleetScope {
  readonly inventory: Inventory;
  readonly layers: Layers;
  readonly problems: Problems;
  readonly secretsByNamespace: ReadonlyMap<string, readonly Field<DocumentOf<'Secret'>>[]>;
  /** By the Fleet's settings, and then by what the rules read of a cluster. */
  readonly agentSettings: Map<Field<FleetSettings>, Map<string, SharedSettings>>;
  /** Under the provider `plain`: the values that some cluster needs, by `credentialId`. */
  readonly credentials: Map<string, string>;
  /** Is told of the choices that hold for every cluster. */
  readonly record?: (setting: Setting) => void;
}

export const nameOf = (field: Field<unknown>): string => showPath(field.place?.path() ?? []);

/** All that the rules know while they plan one cluster, and their way to report on it. */
export class ClusterScope {
  readonly name: string;
  readonly labels: Labels;
  readonly fleet: Field<FleetSettings>;
  readonly config: Field<KlusterletConfigSpec>;
  /** The cluster's own KlusterletConfig, then the global one. */
  readonly configDocuments: readonly Field<KlusterletConfigDocument>[];
  /** How often a rule has objected, whether that was shown or not. */
  reports = 0;

  constructor(
    readonly shared: FleetScope,
    readonly cluster: Field<ManagedClusterDocument>,
    private readonly record?: (setting: Setting) => void,
  ) {
    this.name = cluster.value.metadata.name;
    this.labels = cluster.value.metadata.labels ?? {};
    this.fleet = shared.layers.fleetFor(this.labels);
    const chosen = this.annotation('config');
    const name = this.take('config', chosen) || undefined;
    if (name !== undefined) this.find('KlusterletConfig', shared.inventory.documents.KlusterletConfig, name, chosen);
    this.config = shared.layers.configFor(name);
    this.configDocuments = shared.layers.configDocuments(name);
  }

  annotation(name: keyof typeof CLUSTER_ANNOTATIONS): Field<string | undefined> {
    return this.cluster.get('metadata').get('annotations').get(CLUSTER_ANNOTATIONS[name]);
  }

  label(key: string): Field<string | undefined> {
    return this.cluster.get('metadata').get('labels').get(key);
  }

  /** Whether the cluster's KlusterletConfigs were all found and read whole, so that what they lack is really absent. */
  get knowsConfig(): boolean {
    const chosen = this.annotation('config');
    const { isComplete, documents } = this.shared.inventory;
    const isFound = !chosen.value || documents.KlusterletConfig.has(chosen.value);
    return isComplete && isFound && !chosen.hasError && !this.config.hasError;
  }

  get isExplained(): boolean {
    return this.record !== undefined;
  }

  /** Makes a field's value the cluster's setting of this name. */
  take<T>(name: string, field: Field<T>): T {
    this.record?.({ name, value: field.value, origins: field.origins });
    return field.use();
  }

  /** The document that `reference` names. Its absence is reported. */
  find<T>(kind: string, documents: ReadonlyMap<string, T>, name: string, reference: Field<unknown>): T | undefined {
    const found = documents.get(name);
    if (found === undefined && this.shared.inventory.isComplete) {
      const remedy = (): string => suggest(name, documents.keys(), `Add it, or correct ${nameOf(reference)}.`);
      this.error(reference, `${kind} ${show(name)} is not in the inventory.`, remedy);
    }
    return found;
  }

  report(severity: Severity, field: Field<unknown>, message: string, remedy: Remedy): void {
    this.reports++;
    const { place = this.cluster.place } = field;
    if (place && !field.hasError) this.shared.problems.add(severity, place, message, remedy, this.name);
  }

  error(field: Field<unknown>, message: string, remedy: Remedy): void {
    this.report('error', field, message, remedy);
  }

  warn(field: Field<unknown>, message: string, remedy: string): void {
    this.report('warning', field, message, remedy);
  }

  /** For a value that is not what it must be. */
  refuse(field: Field<unknown>, mustBe: string, remedy = 'Correct the value.'): void {
    this.error(field, `${nameOf(field)} is ${show(field.value)}, but must be ${mustBe}.`, remedy);
  }

  /** Warns that a value, if there is one, has no effect on this cluster. */
  ignore(field: Field<unknown>, because: string, remedy = 'Remove it.'): void {
    if (!isEmpty(field.use())) this.warn(field, `${nameOf(field)} is ignored, because ${because}.`, remedy);
  }

  /** Like `ignore`, for what is normal in a mixed fleet: it is told only if the value has no effect on any cluster. */
  noteUnused(field: Field<unknown>, because: string): void {
    if (field.place && field.value !== undefined) field.place.unusedReason = because;
  }
}
