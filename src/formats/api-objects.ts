import { ApiObject, App, Chart, type GroupVersionKind, JsonPatch } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import { isMap } from './text';

/** `ApiObject` itself, or one of the typed `k8s` classes. */
interface ObjectClass<Props> {
  new (scope: Construct, id: string, props: Props): ApiObject;
  readonly GVK?: GroupVersionKind;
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

const DRAFT = 'cdk8s-klusterlet/draft';

/** Stands for an ApiObject in a draft. */
class FinalObject extends Construct {
  constructor(
    scope: Construct,
    id: string,
    readonly manifest: object,
  ) {
    super(scope, id);
  }
}

/**
 * Creates an object that nothing patches afterwards, and whose maps may have any key that Kubernetes allows. Its props
 * must have the names of its fields, which a typed class changes for acronyms (`nonResourceUrLs`).
 */
export function addObject<Props>(scope: Construct, id: string, type: ObjectClass<Props>, props: NoInfer<Props>): void {
  if (scope.node.tryGetContext(DRAFT) && isMap(props) && isFinal(props) && isFinalMetadata(props.metadata)) {
    new FinalObject(scope, id, type.GVK ? Object.assign({}, type.GVK, props) : props);
  } else {
    const patches: JsonPatch[] = [];
    new type(scope, id, withStandIns(props, '', patches) as Props).addJsonPatch(...patches);
  }
}

/**
 * Builds constructs only to read their objects. That gives what `Chart.toJson` would, but for the order of keys, without
 * its two costs: it validates the whole App on every call, and copies each value several times in search of tokens.
 */
export class Draft {
  private readonly chart = new Chart(new App(), 'draft');

  constructor() {
    this.chart.node.setContext(DRAFT, true);
  }

  /** @param build creates one construct, with this id */
  objectsOf(build: (scope: Construct, id: string) => void): object[] {
    const objects: object[] = [];
    const collect = (construct: IConstruct): void => {
      if (construct instanceof FinalObject) objects.push(construct.manifest);
      else if (construct instanceof ApiObject) objects.push(construct.toJson() as object);
      construct.node.children.forEach(collect);
    };
    try {
      build(this.chart, 'piece');
      collect(this.chart);
      return objects;
    } finally {
      this.chart.node.tryRemoveChild('piece');
    }
  }
}
