import { type ApiObject, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import { isMap } from './text';

/** `ApiObject` itself, or one of the typed `k8s` classes. */
interface ObjectClass<Props> {
  new (scope: Construct, id: string, props: Props): ApiObject;
  readonly manifest?: (props: NoInfer<Props>) => unknown;
}

// `constructor` is a valid label, but cdk8s takes it for the map's class and fails.
const KEY = 'constructor';
// Kubernetes allows no space in a key, so this one is always free.
const STAND_IN = `${KEY} `;

const isLiteral = (value: unknown): value is Record<string, unknown> =>
  isMap(value) && Object.getPrototypeOf(value) === Object.prototype;

function withStandIns(value: unknown, path: string, patches: JsonPatch[]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => withStandIns(item, `${path}/${index}`, patches));
  if (!isLiteral(value)) return value;
  if (Object.hasOwn(value, KEY)) patches.push(JsonPatch.move(`${path}/${STAND_IN}`, `${path}/${KEY}`));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key === KEY ? STAND_IN : key,
      withStandIns(item, `${path}/${key}`, patches),
    ]),
  );
}

/** Whether cdk8s would find nothing in it to resolve, drop or stumble over. */
function isFinal(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value !== 'function';
  if (Array.isArray(value)) return value.every(isFinal);
  if (!isLiteral(value)) return false;
  for (const key in value) if (key === KEY || !isFinal(value[key])) return false;
  return true;
}

/** cdk8s makes up a name that is missing, and drops empty maps and lists from the metadata. */
const isFinalMetadata = (metadata: unknown): boolean =>
  isMap(metadata) &&
  metadata.name !== undefined &&
  Object.values(metadata).every(
    (field) => typeof field !== 'object' || !field || Object.values(field).some((item) => item !== undefined),
  );

const finalManifests = new WeakMap<ApiObject, () => unknown>();

/** Creates an object that nothing patches afterwards, and whose maps may have any key that Kubernetes allows. */
export function addObject<Props>(
  scope: Construct,
  id: string,
  type: ObjectClass<Props>,
  props: NoInfer<Props>,
): void {
  if (isMap(props) && isFinal(props) && isFinalMetadata(props.metadata)) {
    finalManifests.set(new type(scope, id, props), () => type.manifest?.(props) ?? props);
  } else {
    const patches: JsonPatch[] = [];
    new type(scope, id, withStandIns(props, '', patches) as Props).addJsonPatch(...patches);
  }
}

/**
 * What `toJson` gives in a Chart without a namespace, labels or resolvers, but for the order of keys and keys without a
 * value. `toJson` copies each value several times in search of tokens, which would be a quarter of a fleet's run.
 */
export function manifestOf(object: ApiObject): object {
  return (finalManifests.get(object)?.() ?? object.toJson()) as object;
}
