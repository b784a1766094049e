import { dirname, resolve } from 'node:path';
import { DEFAULT_HUB_NAMESPACE } from '../ocm/defaults';
import { collectDocuments, type Found, nothingFound } from './collect';
import { Field } from './field';
import { decodeWithin, readBytes, whyUnreadable } from './files';
import { Budget, LimitError } from './limits';
import { Place } from './place';
import { SourceText } from './positions';
import { type Problems, showPosition } from './problems';
import { type FleetDocument, lenientFleetSchema } from './schema/fleet';
import type { DocumentOf, Kind } from './schema/kinds';
import { show } from './wording';

/** The checked documents of each kind by name, or by `<namespace>/<name>` for ConfigMaps and Secrets. */
export type Documents = { readonly [K in Kind]: ReadonlyMap<string, Field<DocumentOf<K>>> };

export interface Inventory {
  readonly fleet: Field<FleetDocument>;
  readonly documents: Documents;
  /** The text of each file that the Fleet names, by the name as it was typed. */
  readonly files: ReadonlyMap<string, string>;
  /** False when a document could not be read, or its name is in doubt. A name that is not found may then be in that one. */
  readonly isComplete: boolean;
}

function index<T>(
  kind: Kind,
  list: Field<T>[],
  keyOf: (document: T) => string,
  problems: Problems,
): Map<string, Field<T>> {
  const byKey = new Map<string, Field<T>>();
  for (const document of list) {
    const key = keyOf(document.value);
    const first = byKey.get(key)?.place;
    if (first && document.place) {
      const what = kind === 'Fleet' ? 'The inventory has another Fleet' : `${kind} ${key} is also defined`;
      problems.add('error', document.place, `${what} at ${showPosition(first)}.`, 'Keep one of them.');
    } else {
      byKey.set(key, document);
    }
  }
  return byKey;
}

/** Lets the clusters be checked although the Fleet is missing. Complaints about it are held back. */
function standInFleet(): Field<FleetDocument> {
  const place = new Place(new SourceText(''));
  place.markBroken();
  return Field.at(lenientFleetSchema().parse({ kind: 'Fleet' }), place);
}

function readNamedFiles(fleet: Field<FleetDocument>, budget: Budget, problems: Problems): Map<string, string> {
  const spec = fleet.get('spec');
  const hubs = [
    spec.get('hub'),
    ...spec
      .get('overrides')
      .items()
      .map((override) => override.get('hub')),
  ];
  const files = new Map<string, string>();
  for (const { value, place } of hubs.flatMap((hub: (typeof hubs)[1]) => [
    hub.get('caFile'),
    hub.get('grpc').get('caFile'),
  ])) {
    if (value === undefined || !place || files.has(value)) continue;
    try {
      const bytes = readBytes(resolve(dirname(place.file), value));
      budget.spend('totalBytes', bytes.length, place);
      files.set(value, decodeWithin(budget, bytes, place));
    } catch (error) {
      if (error instanceof LimitError) throw error;
      const cause = show(value).includes(value) ? `: ${whyUnreadable(error)}` : '';
      const remedy = "Give a path relative to the Fleet's file, or put the certificates under ca.";
      problems.add('error', place, `The caFile ${show(value)} cannot be read${cause}.`, remedy);
      place.markBroken();
    }
  }
  return files;
}

function assemble(found: Found, isRead: boolean, budget: Budget, problems: Problems): Inventory {
  const fleet = found.Fleet[0] ?? standInFleet();
  const hubNamespace = fleet.get('spec').get('hub').get('namespace').orDefault(DEFAULT_HUB_NAMESPACE);
  const isComplete = isRead && !(hubNamespace.hasError && found.Fleet.length > 0);
  const byName = ({ metadata }: { metadata: { name: string } }): string => metadata.name;
  const byNamespace = ({ metadata }: { metadata: { name: string; namespace?: string } }): string =>
    `${metadata.namespace || hubNamespace.use()}/${metadata.name}`;
  const documents: Documents = {
    Fleet: index('Fleet', found.Fleet, () => '', problems),
    ManagedCluster: index('ManagedCluster', found.ManagedCluster, byName, problems),
    KlusterletConfig: index('KlusterletConfig', found.KlusterletConfig, byName, problems),
    ConfigMap: index('ConfigMap', found.ConfigMap, byNamespace, problems),
    Secret: index('Secret', found.Secret, byNamespace, problems),
    OCNECluster: index('OCNECluster', found.OCNECluster, byName, problems),
    GCPOpenShiftCluster: index('GCPOpenShiftCluster', found.GCPOpenShiftCluster, byName, problems),
    JujuController: index('JujuController', found.JujuController, byName, problems),
  };
  return { fleet, documents, files: readNamedFiles(fleet, budget, problems), isComplete };
}

/** Reads and checks every document. What is wrong goes to `problems`, and the rest is returned. */
export function loadInventory(paths: readonly string[], problems: Problems, budget = new Budget()): Inventory {
  try {
    const { found, isComplete } = collectDocuments(paths, budget, problems);
    return assemble(found, isComplete, budget, problems);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    problems.add('error', error.position, error.message, error.remedy);
    // Planning what was read so far would take the time and the memory that the limit is there to save.
    return assemble(nothingFound(), false, budget, problems);
  }
}
