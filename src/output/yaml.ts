import * as yaml from 'js-yaml';
import { compareText } from '../formats/text';
import { goWouldMisread, YAML_11_LINE_BREAK } from '../formats/yaml-scalars';

const FIRST_KEYS = new Map(['apiVersion', 'kind', 'metadata', 'name', 'namespace'].map((key, rank) => [key, rank - 9]));

const byReviewOrder = (a: string, b: string): number =>
  (FIRST_KEYS.get(a) ?? 0) - (FIRST_KEYS.get(b) ?? 0) || compareText(a, b);

const quoteForGo: yaml.ScalarStyleRule = (layout) => {
  const { tag, value } = layout.node;
  if (tag === yaml.strTag.tagName && (goWouldMisread(value) || YAML_11_LINE_BREAK.test(value))) {
    layout.style = yaml.SCALAR_STYLE.DOUBLE_QUOTED;
  }
};

const OPTIONS: yaml.DumpOptions = {
  lineWidth: -1,
  noRefs: true,
  quoteStyle: 'double',
  sortKeys: byReviewOrder,
  scalarStyleRules: [quoteForGo, ...Object.values(yaml.DEFAULT_SCALAR_STYLE_RULES)],
};

/** Objects as YAML documents, each after its own `---`. Every string in them reaches kubectl as that string. */
export function toYaml(objects: readonly object[]): string {
  return objects.map((object) => `---\n${yaml.dump(object, OPTIONS)}`).join('');
}
