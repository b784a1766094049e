import * as yaml from 'js-yaml';

export const KEY_IS_NOT_TEXT = 'a key that reads as a number, a boolean or null';

// 0123 is 83 to kubectl and 123 in YAML 1.2, so it stays the text that was typed.
const withoutLeadingZero = (tag: yaml.ScalarTagDefinition<number>): yaml.ScalarTagDefinition<number> => ({
  ...tag,
  resolve: (source, isExplicit, name) =>
    /^[-+]?0\d/.test(source) ? yaml.NOT_RESOLVED : tag.resolve(source, isExplicit, name),
});

/** How YAML becomes values. `onMerge` is told how many keys each `<<` goes through. */
export function yamlSchema(onMerge: (keys: number) => void): yaml.Schema {
  const { addPair } = yaml.mapTag;
  const textKeys: typeof yaml.mapTag = {
    ...yaml.mapTag,
    addPair: (map, key, value) => (typeof key === 'string' ? addPair(map, key, value) : KEY_IS_NOT_TEXT),
    keys: (map) => {
      const keys = Object.keys(map);
      onMerge(keys.length);
      return keys;
    },
  };
  return yaml.CORE_SCHEMA.withTags(
    yaml.mergeTag,
    textKeys,
    withoutLeadingZero(yaml.intCoreTag),
    withoutLeadingZero(yaml.floatCoreTag),
  );
}
