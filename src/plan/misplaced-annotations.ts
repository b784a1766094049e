import { nearest } from '../formats/nearest';
import type { Labels } from '../formats/selector';
import type { Field } from '../inventory/field';
import { show } from '../inventory/wording';

type Metadata = Field<{ labels?: Labels; annotations?: Labels } | undefined>;

/** Such as `kfleet.io/`, `kfleet.example.com/`, `k-fleet/` and `kfleet.`. */
const LIKE_OUR_PREFIX = /^(?:[\w.-]*\.)?(?:k-?fleet|cdk8s-klusterlet)(?:[\w.-]*\/|[-._])/i;

/**
 * Warns of each of the `known` annotations that is given as a label, or under a prefix that only looks like ours.
 * Kubernetes takes both, and neither sets anything.
 */
export function warnOfMisplacedAnnotations(
  metadata: Metadata,
  known: readonly string[],
  warn: (field: Field<unknown>, message: string, remedy: string) => void,
): void {
  const meantBy = (key: string): string | undefined => {
    if (known.includes(key)) return key;
    return LIKE_OUR_PREFIX.test(key) ? nearest(key.replace(LIKE_OUR_PREFIX, 'kfleet/'), known, 2) : undefined;
  };
  const { labels = {}, annotations = {} } = metadata.value ?? {};
  for (const key of Object.keys(labels)) {
    const meant = meantBy(key);
    if (meant === undefined || annotations[meant] !== undefined) continue;
    warn(metadata.get('labels').get(key), `The label ${show(key)} sets nothing.`, `Make it the annotation ${meant}.`);
  }
  for (const key of Object.keys(annotations)) {
    if (key.startsWith('kfleet/') || !LIKE_OUR_PREFIX.test(key)) continue;
    const meant = meantBy(key);
    const remedy = meant ? `Did you mean "${meant}"?` : 'The annotations of kfleet start with kfleet/.';
    warn(metadata.get('annotations').get(key), `The annotation ${show(key)} sets nothing.`, remedy);
  }
}
