import { isMap } from '../formats/text';
import type { Report } from './check';
import type { Place } from './place';
import { SET_BY_SERVER } from './schema/fields';

/** One object of the inventory, not yet checked. */
export interface RawObject {
  readonly value: Record<string, unknown>;
  readonly place: Place;
}

type Fields = Record<string, unknown>;

/** Calls `visit` for each object of a document, with lists flattened. */
export function eachObject(value: unknown, place: Place, report: Report, visit: (object: RawObject) => void): void {
  const walk = (node: unknown, at: Place, type?: Fields): void => {
    if (node === null) return;
    if (Array.isArray(node)) {
      node.forEach((item: unknown, index) => {
        if (item !== null) walk(type && isMap(item) ? typed(item, type) : item, at.child(index));
      });
    } else if (!isMap(node)) {
      report(at, 'This document is not an object.', 'Each one needs apiVersion, kind and metadata.');
    } else if (typeof node.kind === 'string' && node.kind.endsWith('List') && (node.items ?? null) !== null) {
      // The API leaves the type out of the items of a typed list, such as a SecretList.
      const { apiVersion, kind } = node;
      walk(node.items, at.child('items'), kind === 'List' ? undefined : { apiVersion, kind: kind.slice(0, -4) });
    } else if (node.kind === 'List') {
      report(at, 'This List has no items.', 'Put its objects under items, or write items: [].');
    } else {
      at.isObject = true;
      visit({ value: node, place: at });
    }
  };
  walk(value, place);
}

function typed(item: Fields, { apiVersion, kind }: Fields): Fields {
  return { ...item, apiVersion: item.apiVersion ?? apiVersion, kind: item.kind ?? kind };
}

const TEXT_MAPS = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'data', 'stringData']);

/** What a server fills in is most of an export, and nothing reads it. */
function isUnread(kind: unknown, section: string, key: string): boolean {
  if (section === 'metadata') return SET_BY_SERVER.has(key);
  if (section === 'status') return key !== 'version';
  return section === 'spec' && key === 'managedClusterClientConfigs' && kind === 'ManagedCluster';
}

export interface Normalized {
  readonly value: Fields;
  /** It stops counting, and copying, soon after `mostValues`. */
  readonly values: number;
  readonly characters: number;
}

/** A copy without shared parts, without what a server fills in, and without nulls, which Kubernetes reads as absent. */
export function normalize(object: Fields, mostValues: number): Normalized {
  let values = 0;
  let characters = 0;
  const copy = (value: unknown, name: string, depth: number): unknown => {
    if (++values > mostValues) return undefined;
    if (typeof value === 'string') characters += value.length;
    if (Array.isArray(value)) return value.map((item) => copy(item, '', depth + 1));
    return isMap(value) ? copyMap(value, name, depth) : value;
  };
  const copyMap = (map: Fields, name: string, depth: number): Fields => {
    const result: Fields = {};
    for (const key in map) {
      const item = map[key];
      if ((item === null && !TEXT_MAPS.has(name)) || (depth === 1 && isUnread(object.kind, name, key))) continue;
      characters += key.length;
      const value = copy(item, key, depth + 1);
      if (values > mostValues) break;
      if (key !== '__proto__') result[key] = value;
      else Object.defineProperty(result, key, { value, enumerable: true, configurable: true, writable: true });
    }
    return result;
  };
  return { value: copyMap(object, '', 0), values, characters };
}
