import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { suggest } from '../formats/nearest';
import { DNS_LABEL } from '../formats/syntax';
import { isMap } from '../formats/text';
import { DEFAULT_HUB_NAMESPACE } from '../ocm/defaults';
import { check, type Report } from './check';
import { type RawObject, readObjects } from './documents';
import { Field } from './field';
import { findFiles, readText, whyUnreadable } from './files';
import { Place } from './place';
import { SourceText } from './positions';
import { type Problems, showPosition } from './problems';
import { type FleetDocument, fleetRemains } from './schema/fleet';
import { type DocumentOf, type Kind, REMAINS, SCHEMAS } from './schema/kinds';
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

type Found = { [K in Kind]: Field<DocumentOf<K>>[] };

const KINDS = Object.keys(SCHEMAS) as Kind[];

function checkObject(kind: Kind, { value, place }: RawObject, found: Found, problems: Problems): boolean {
  const name = kind.endsWith('Cluster') && isMap(value.metadata) ? value.metadata.name : undefined;
  const cluster = typeof name === 'string' && DNS_LABEL.pattern.test(name) ? name : undefined;
  const schema: z.ZodType = SCHEMAS[kind];
  const report: Report = (at, message, remedy) => {
    problems.add('error', at, `${kind}: ${message}`, remedy, cluster);
  };
  const document = check(schema, value, place, report, REMAINS[kind]);
  if (document) (found[kind] as Field<unknown>[]).push(Field.at(document, place));
  return document !== undefined && !place.child('metadata').child('namespace').isTainted;
}

function reportKind({ value: { kind }, place }: RawObject, problems: Problems): void {
  const remedy = `An inventory holds only ${KINDS.join(', ')} and List.`;
  if (typeof kind !== 'string') problems.add('error', place, 'This document has no kind.', remedy);
  else problems.add('error', place.child('kind'), `The kind ${show(kind)} is unknown.`, suggest(kind, KINDS, remedy));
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
  return Field.at(fleetRemains.parse({ kind: 'Fleet' }), place);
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
    if (value === undefined || !place) continue;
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

/** Reads and checks every document. What is wrong goes to `problems`, and the rest is returned. */
export function loadInventory(paths: readonly string[], problems: Problems): Inventory {
  const found = Object.fromEntries(KINDS.map((kind) => [kind, []])) as unknown as Found;
  const objects = findFiles(paths, problems).flatMap((file) => [...readObjects(file, problems)]);
  let isComplete = !problems.hasErrors;
  for (const object of objects) {
    const kind = KINDS.find((known) => known === object.value.kind);
    if (!kind) reportKind(object, problems);
    const isUsable = kind !== undefined && checkObject(kind, object, found, problems);
    // Nothing else needs a cluster in order to be right.
    if (!isUsable && kind !== 'ManagedCluster' && kind !== 'Fleet') isComplete = false;
  }
  if (isComplete && !objects.some(({ value }) => value.kind === 'Fleet')) {
    const remedy = 'Add one, with apiVersion: kfleet/v1, spec.hub and spec.secrets.';
    problems.add('error', { file: paths.join(', ') }, 'The inventory has no Fleet document.', remedy);
  }

  const fleet = found.Fleet[0] ?? standInFleet();
  const hubNamespace = fleet.get('spec').get('hub').get('namespace').orDefault(DEFAULT_HUB_NAMESPACE);
  if (hubNamespace.isTainted && found.Fleet.length > 0) isComplete = false;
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
  return { fleet, documents, files: readNamedFiles(fleet, problems), isComplete };
}
