import { listAt, textAt } from '../formats/values';
import type { Field } from '../inventory/field';
import type { UserObject } from '../inventory/manifests';
import type { Problems } from '../inventory/problems';
import type { ManagedClusterDocument } from '../inventory/schema/managed-cluster';
import type { Position } from '../inventory/source';
import { show } from '../inventory/wording';
import { suggest } from '../formats/nearest';
import { BUILT_IN_SETS, CLUSTER_SET_LABEL, hubKindOf } from '../ocm/hub-kinds';
import { groupOf } from '../ocm/kinds';

/** A place that names a ManagedClusterSet. */
export interface SetReference {
  readonly set: string;
  readonly place: Position;
  readonly cluster?: string;
}

function setsNamedBy({ value }: UserObject): unknown[] {
  const kind = hubKindOf({ group: groupOf(value.apiVersion), kind: value.kind })?.kind;
  if (kind === 'ManagedClusterSetBinding') return [textAt(value, 'spec', 'clusterSet')];
  return kind === 'Placement' ? listAt(value, 'spec', 'clusterSets') : [];
}

/** The sets that clusters' labels or these objects name, and that neither these objects nor the hub itself define. */
export function undefinedSets(
  clusters: readonly Field<ManagedClusterDocument>[],
  objects: readonly UserObject[],
): SetReference[] {
  const sets = objects.filter(({ value }) => value.kind === 'ManagedClusterSet');
  const defined = new Set([...BUILT_IN_SETS, ...sets.map(({ value }) => value.metadata?.name)]);
  const isUndefined = (set: unknown): set is string => typeof set === 'string' && set !== '' && !defined.has(set);
  const byLabel = clusters.flatMap((document) => {
    const { name: cluster, labels } = document.value.metadata;
    const set = labels?.[CLUSTER_SET_LABEL];
    if (!isUndefined(set) || !document.place) return [];
    return { set, cluster, place: document.place.descendant(['metadata', 'labels', CLUSTER_SET_LABEL]) };
  });
  const byObject = objects.flatMap((object) =>
    setsNamedBy(object)
      .filter(isUndefined)
      .map((set) => ({ set, place: object.place })),
  );
  return [...byLabel, ...byObject];
}

/** @param written all that the fleet's folder holds in the end */
export function warnOfUndefinedSets(
  references: readonly SetReference[],
  written: readonly { readonly kind: string; readonly name: string }[],
  problems: Problems,
): void {
  const sets = written.filter(({ kind }) => kind === 'ManagedClusterSet').map(({ name }) => name);
  const remedy = 'Add it to the inventory. Until the hub has it, no Placement finds a cluster through it.';
  for (const { set, place, cluster } of references.filter((each) => !sets.includes(each.set))) {
    const message = `The ManagedClusterSet ${show(set)} is defined nowhere.`;
    problems.add('warning', place, message, () => suggest(set, sets, remedy), cluster);
  }
}
