import { dirname, resolve } from 'node:path';
import { DEFAULT_HUB_NAMESPACE } from '../ocm/defaults';
import { collectDocuments, type Found } from './collect';
import { Field } from './field';
import { findFiles, readText, whyUnreadable } from './files';
import { Place } from './place';
import { type Problems, showPosition } from './problems';
import type { FleetDocument } from './schema/fleet';
import type { DocumentKind, DocumentKinds, DocumentOf, Kind } from './schema/kinds';
import { NO_SOURCE } from './source';
import { show } from './wording';
import { YamlSource } from './yaml/source';

/** The checked documents of each kind by name, or by `<namespace>/<name>` for ConfigMaps and Secrets. */
export type Documents = { readonly [K in Kind]: ReadonlyMap<string, Field<DocumentOf<K>>> };

export interface Inventory {
  readonly fleet: Field<FleetDocument>;
  readonly documents: Documents;
  /** The checked documents of a feature's kind, by name. */
  readonly documentsOf: <T>(kind: DocumentKind<T>) => ReadonlyMap<string, Field<T>>;
  /** The text of each file that the Fleet names, by the name as it was typed. */
  readonly files: ReadonlyMap<string, string>;
  /** False when a document could not be read, or its name is invalid. A name that is not found may then be in that one. */
  readonly isComplete: boolean;
}

interface Named {
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

function index(
  kind: string,
  list: readonly Field<unknown>[],
  keyOf: (document: Named) => string,
  problems: Problems,
): Map<string, Field<unknown>> {
  const byKey = new Map<string, Field<unknown>>();
  for (const document of list) {
    const key = keyOf(document.value as Named);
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

/** Lets the clusters be checked although the Fleet is missing. Errors about it are suppressed. */
function placeholderFleet(kinds: DocumentKinds): Field<unknown> {
  const place = new Place(NO_SOURCE);
  place.markBroken();
  return Field.at(kinds.get('Fleet')?.lenientSchema?.().parse({ kind: 'Fleet' }), place);
}

function readNamedFiles(fleet: Field<FleetDocument>, problems: Problems): Map<string, string> {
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
      files.set(value, readText(resolve(dirname(place.file), value)));
    } catch (error) {
      const cause = show(value).includes(value) ? `: ${whyUnreadable(error)}` : '';
      const remedy = "Give a path relative to the Fleet's file, or put the certificates under ca.";
      problems.add('error', place, `The caFile ${show(value)} cannot be read${cause}.`, remedy);
      place.markBroken();
    }
  }
  return files;
}

function assemble(kinds: DocumentKinds, found: Found, isRead: boolean, problems: Problems): Inventory {
  const given = found.get('Fleet')?.[0];
  const fleet = (given ?? placeholderFleet(kinds)) as Field<FleetDocument>;
  const hubNamespace = fleet.get('spec').get('hub').get('namespace').orDefault(DEFAULT_HUB_NAMESPACE);
  const keyOf = (kind: string, { metadata }: Named): string => {
    if (kind === 'ConfigMap' || kind === 'Secret')
      return `${metadata.namespace || hubNamespace.use()}/${metadata.name}`;
    return kind === 'Fleet' ? '' : metadata.name;
  };
  const byKind = Object.fromEntries(
    [...kinds.keys()].map((kind) => [kind, index(kind, found.get(kind) ?? [], (each) => keyOf(kind, each), problems)]),
  );
  // Each document has passed the schema of its kind.
  return {
    fleet,
    documents: byKind as unknown as Documents,
    documentsOf: <T>({ kind }: DocumentKind<T>) => byKind[kind] as Map<string, Field<T>>,
    files: readNamedFiles(fleet, problems),
    isComplete: isRead && !(given && hubNamespace.hasError),
  };
}

/** Reads and checks every document. What is wrong goes to `problems`, and the rest is returned. */
export function loadInventory(paths: readonly string[], kinds: DocumentKinds, problems: Problems): Inventory {
  const sources = findFiles(paths, problems).map((file) => new YamlSource(file));
  const { found, isComplete, hasFleet } = collectDocuments(sources, kinds, problems);
  if (isComplete && !hasFleet) {
    const remedy = 'Add one, with apiVersion: kfleet/v1, spec.hub and spec.secrets.';
    problems.add('error', { file: paths.join(', ') }, 'The inventory has no Fleet document.', remedy);
  }
  return assemble(kinds, found, isComplete, problems);
}
