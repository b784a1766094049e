import * as yaml from 'js-yaml';

export const KEY_IS_NOT_TEXT = 'a key that reads as a number, a boolean or null';

// 0123 is 83 to kubectl and 123 in YAML 1.2, so it stays the text that was typed.
const withoutLeadingZero = (tag: yaml.ScalarTagDefinition<number>): yaml.ScalarTagDefinition<number> => ({
  ...tag,
  resolve: (source, isExplicit, name) =>
    /^[-+]?0\d/.test(source) ? yaml.NOT_RESOLVED : tag.resolve(source, isExplicit, name),
});

const mapWithTextKeys: typeof yaml.mapTag = {
  ...yaml.mapTag,
  addPair: (map, key, value) => (typeof key === 'string' ? yaml.mapTag.addPair(map, key, value) : KEY_IS_NOT_TEXT),
};

export const YAML_SCHEMA = yaml.CORE_SCHEMA.withTags(
  yaml.mergeTag,
  mapWithTextKeys,
  withoutLeadingZero(yaml.intCoreTag),
  withoutLeadingZero(yaml.floatCoreTag),
);

/** For objects that users apply with kubectl elsewhere, where `defaultMode: 0440` is common. */
export const MANIFEST_SCHEMA = YAML_SCHEMA.withTags({
  ...yaml.intCoreTag,
  resolve: (source, isExplicit, name) =>
    /^0[0-7]+$/.test(source)
      ? parseInt(source, 8)
      : withoutLeadingZero(yaml.intCoreTag).resolve(source, isExplicit, name),
});
