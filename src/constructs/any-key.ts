import { type ApiObject, JsonPatch } from 'cdk8s';
import { isMap } from '../formats/text';

const KEY = 'constructor';
// Kubernetes allows no space in a key, so this one is always free.
const STAND_IN = `${KEY} `;

/**
 * Creates an object whose props hold maps with users' keys. `constructor` is a valid label, but cdk8s takes it for the
 * map's class and fails, so it passes through cdk8s under another name.
 */
export function withAnyKey<Props>(props: Props, create: (props: Props) => ApiObject): void {
  const patches: JsonPatch[] = [];
  const rename = (value: unknown, path: string): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => rename(item, `${path}/${index}`));
    if (!isMap(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
    if (Object.hasOwn(value, KEY)) patches.push(JsonPatch.move(`${path}/${STAND_IN}`, `${path}/${KEY}`));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key === KEY ? STAND_IN : key, rename(item, `${path}/${key}`)]),
    );
  };
  create(rename(props, '') as Props).addJsonPatch(...patches);
}
