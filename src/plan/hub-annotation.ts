import { suggest } from '../formats/nearest';
import { Field } from '../inventory/field';
import type { UserObject } from '../inventory/manifests';
import type { Problems } from '../inventory/problems';
import { show } from '../inventory/wording';
import { HUB_ANNOTATION } from '../ocm/annotations';
import { warnOfMisplacedAnnotations } from './misplaced-annotations';

const annotatedHub = ({ value }: UserObject): string | undefined => value.metadata?.annotations?.[HUB_ANNOTATION];

/** Of the objects for a hub as a whole, those that this hub gets. */
export const objectsOnHub = <T extends UserObject>(
  objects: readonly T[],
  hubName: string,
  hubNames: readonly string[],
): T[] => objects.filter((object) => hubNames.length === 1 || (annotatedHub(object) ?? hubName) === hubName);

/** An object of a cluster goes wherever the cluster is. */
export function warnOfIdleHubAnnotations(objects: readonly UserObject[], problems: Problems): void {
  for (const { value, place } of objects.filter((object) => annotatedHub(object) !== undefined)) {
    const message = `The annotation ${HUB_ANNOTATION} has no effect on this ${value.kind}, which goes with its cluster.`;
    problems.add('warning', place, message, 'Remove it.');
  }
}

/** In a Fleet without `hubs`, a wrong name is only a warning, and the one hub gets the object. */
export function checkHubAnnotations(
  objects: readonly UserObject[],
  hubNames: readonly string[],
  problems: Problems,
): void {
  for (const object of objects) {
    warnOfMisplacedAnnotations(Field.at(object.value.metadata), [HUB_ANNOTATION], (_, message, remedy) => {
      problems.add('warning', object.place, message, remedy);
    });
    const name = annotatedHub(object);
    if (name === undefined || hubNames.includes(name)) continue;
    const message = `The annotation ${HUB_ANNOTATION} of this ${object.value.kind} names ${show(name)}, which is not a hub of the Fleet.`;
    const remedy = suggest(name, hubNames, `Choose one of ${hubNames.join(', ')}.`);
    problems.add(hubNames.length > 1 ? 'error' : 'warning', object.place, message, remedy);
  }
}
