import { suggest } from '../formats/nearest';
import { DNS_LABEL } from '../formats/syntax';
import { isMap } from '../formats/text';
import { CLUSTER_ANNOTATIONS } from '../ocm/annotations';
import { check, type Report } from './check';
import { DocumentReader } from './documents';
import { Field } from './field';
import { findFiles } from './files';
import { type Budget, LIMITS, showSize } from './limits';
import type { RawObject } from './objects';
import type { Place, Position } from './place';
import type { Problems } from './problems';
import type { DocumentKinds } from './schema/kinds';
import { show, showPath } from './wording';

/** By kind. */
export type Found = ReadonlyMap<string, Field<unknown>[]>;

/** The name of the cluster that a document is about, if it is fit to be shown. */
function clusterOf(kind: string, { metadata }: RawObject['value']): string | undefined {
  const name = kind.endsWith('Cluster') && isMap(metadata) ? metadata.name : undefined;
  return typeof name === 'string' && DNS_LABEL.pattern.test(name) ? name : undefined;
}

/** The annotations that the rules parse. Their values are not counted with those of the document. */
const JSON_ANNOTATIONS = [
  CLUSTER_ANNOTATIONS.nodeSelector,
  CLUSTER_ANNOTATIONS.tolerations,
  CLUSTER_ANNOTATIONS.registries,
];

function dropHugeAnnotations({ value: { metadata }, place }: RawObject, report: Report): void {
  const annotations = isMap(metadata) ? metadata.annotations : undefined;
  if (!isMap(annotations)) return;
  for (const key of JSON_ANNOTATIONS) {
    const json = annotations[key];
    if (typeof json !== 'string' || json.length <= LIMITS.jsonAnnotationLength) continue;
    const at = place.child('metadata').child('annotations').child(key);
    report(at, `${showPath(at.path())} is larger than ${showSize(LIMITS.jsonAnnotationLength)}.`, 'Make it smaller.');
    at.markBroken();
    Reflect.deleteProperty(annotations, key);
  }
}

const namespaceOf = (top: Place): Place => top.child('metadata').child('namespace');

function reportKind({ value: { kind }, place }: RawObject, known: readonly string[], report: Report): void {
  const remedy = `An inventory holds only ${known.join(', ')} and List.`;
  if (typeof kind !== 'string') report(place, 'This document has no kind.', remedy);
  else report(place.child('kind'), `The kind ${show(kind)} is unknown.`, suggest(kind, known, remedy));
}

/** Checks each object of the files against the schema of its kind. */
export function collectDocuments(
  paths: readonly string[],
  kinds: DocumentKinds,
  budget: Budget,
  problems: Problems,
): { found: Found; isComplete: boolean } {
  const found = new Map([...kinds.keys()].map((kind): [string, Field<unknown>[]] => [kind, []]));
  const files = findFiles(paths, problems);
  const state = { isComplete: !problems.hasErrors, hasFleet: false };
  const error = (position: Position, message: string, remedy: string, cluster?: string): void => {
    budget.spend('errors', 1, position);
    problems.add('error', position, message, remedy, cluster);
  };
  const reader = new DocumentReader(budget, error, (object) => {
    const { value, place } = object;
    const known = typeof value.kind === 'string' ? kinds.get(value.kind) : undefined;
    if (!known) {
      reportKind(object, [...kinds.keys()], error);
      state.isComplete = false;
      return;
    }
    const { kind } = known;
    const report: Report = (at, message, remedy) => {
      error(at, `${kind}: ${message}`, remedy, clusterOf(kind, value));
    };
    state.hasFleet ||= kind === 'Fleet';
    if (kind === 'ManagedCluster') {
      budget.spend('clusters', 1, place);
      dropHugeAnnotations(object, report);
    }
    // Checking takes the wrong parts out of the value.
    const identity = known.identity?.safeParse(value).data;
    const document = check(known.schema(), value, place, report, known.lenientSchema) ?? identity;
    if (document) found.get(kind)?.push(Field.at(document, place));
    const isNameInDoubt = !identity && (!document || (place.hasError && namespaceOf(place).hasError));
    // Nothing else needs a cluster in order to be right.
    if (isNameInDoubt && kind !== 'ManagedCluster' && kind !== 'Fleet') state.isComplete = false;
  });
  for (const { path, size } of files) budget.spend('totalBytes', size, { file: path });
  for (const file of files) reader.read(file);
  const isComplete = state.isComplete && reader.isComplete;
  if (isComplete && !state.hasFleet) {
    const remedy = 'Add one, with apiVersion: kfleet/v1, spec.hub and spec.secrets.';
    problems.add('error', { file: paths.join(', ') }, 'The inventory has no Fleet document.', remedy);
  }
  return { found, isComplete };
}
