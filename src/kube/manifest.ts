import { isMap } from '../formats/text';
import { readDocuments } from './documents';
import { KubeError } from './errors';
import { type KubeObject, textOrEmpty } from './objects';

/** Puts `---` between the parts, on a line of its own. Nothing is parsed. */
export function joinManifests(...parts: string[]): string {
  return parts
    .map((part, index) => (index === parts.length - 1 || part === '' || part.endsWith('\n') ? part : `${part}\n`))
    .join('---\n');
}

/** The objects of a YAML or JSON stream, in order, with lists flattened. */
export function parseManifest(text: string): KubeObject[] {
  return readDocuments(text, 'The manifest').flatMap((document, index) => flatten(document, `Document ${index + 1}`));
}

/** The only object of a manifest. */
export function parseObject(text: string): KubeObject {
  const objects = parseManifest(text);
  const [only] = objects;
  if (!only || objects.length > 1) throw new KubeError(`Expected one object, but the manifest has ${objects.length}`);
  return only;
}

/** The object itself, or the members of a list, to any depth. `place` names the value in errors. */
export function flatten(value: unknown, place = 'The value'): KubeObject[] {
  if (!isMap(value)) throw new KubeError(`${place} is not a Kubernetes object`);
  const kind = textOrEmpty(value, 'kind');
  // A custom kind may end in "List" too; it has a name, which a list has not.
  if (
    kind.endsWith('List') &&
    (Array.isArray(value.items) || (!value.items && !textOrEmpty(value, 'metadata', 'name')))
  ) {
    // The server leaves the type out of the members of a typed list.
    const type = kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: kind.slice(0, -'List'.length) };
    return (Array.isArray(value.items) ? value.items : []).flatMap((item: unknown, index) =>
      flatten(isMap(item) ? { ...type, ...item } : item, `${place}, item ${index + 1}`),
    );
  }
  const missing = ['apiVersion', 'kind', 'metadata.name'].find((path) => !textOrEmpty(value, ...path.split('.')));
  if (missing) throw new KubeError(`${place} has no ${missing}`);
  return [value as KubeObject];
}
