import { CORE_SCHEMA, loadAll, YAMLException } from 'js-yaml-4';
import { printable } from '../formats/display';
import { remember } from '../formats/memo';
import { isMap } from '../formats/text';
import { dig, listAt, textAt } from '../formats/values';
import { addedToOf } from '../ocm/marks';
import { isRevoked, TOKEN_TYPE } from '../ocm/tokens';
import { hasHeader } from '../output/header';
import type { Snapshot } from './snapshot';

export interface KubeObject {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: Record<string, unknown>;
}

/** The kind under which a file that holds no manifests is compared, as a whole and unseen. */
export const OTHER_FILE = 'File';

export const annotationOf = (object: KubeObject | undefined, key: string): string | undefined =>
  textAt(object?.body, 'metadata', 'annotations', key);

/** Whether it comes from the user's manifests or extension. */
export const isAdded = (object: KubeObject | undefined): boolean =>
  addedToOf(object?.body.metadata as object | undefined) !== undefined;

function toObjects(document: unknown): (KubeObject | undefined)[] {
  if (document === null || document === undefined) return [];
  const [kind, name] = [textAt(document, 'kind'), textAt(document, 'metadata', 'name')];
  if (kind?.endsWith('List') && Array.isArray(dig(document, 'items')))
    return listAt(document, 'items').flatMap(toObjects);
  if (!isMap(document) || kind === undefined || name === undefined) return [undefined];
  return [{ kind, name, namespace: textAt(document, 'metadata', 'namespace'), body: document }];
}

function parse(text: string, file: string): KubeObject[] | undefined {
  try {
    const objects = loadAll(text, undefined, { schema: CORE_SCHEMA }).flatMap(toObjects);
    // Aliases could expand without bound, and we write none.
    const hasAliases = !hasHeader(text) && /(^|[\s[{,])\*[^\s,\]}]/.test(text);
    return objects.every((object) => object !== undefined) && !hasAliases ? objects : undefined;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (!hasHeader(text)) return undefined;
    // eslint-disable-next-line preserve-caught-error -- the parser's error quotes the file, credentials and all
    throw new Error(`${printable(file)}:${error.mark.line + 1}: This is not valid YAML. Run synth to write it again.`);
  }
}

/**
 * Keeps the objects of a text from its second reading on, and gives the very same ones, so that later work on them can
 * be kept too. Most texts are one cluster's alone, and keeping those would hold the whole fleet in memory.
 */
export class ObjectReader {
  private readonly seen = new Set<string>();
  private readonly parsed = new Map<string, KubeObject[] | undefined>();
  private readonly kept = new Set<KubeObject>();

  read({ files, prefix }: Snapshot, path: string): KubeObject[] {
    const text = files.get(path);
    if (text === undefined) return [];
    const parseAndKeep = (): KubeObject[] | undefined => {
      const objects = parse(text, prefix + path);
      for (const object of objects ?? []) this.kept.add(object);
      return objects;
    };
    const objects = this.seen.has(text) ? remember(this.parsed, text, parseAndKeep) : parse(text, prefix + path);
    this.seen.add(text);
    return objects ?? [{ kind: OTHER_FILE, name: path, body: { text: text.replaceAll('\r\n', '\n') } }];
  }

  /** Whether the same pair can come again. */
  keeps({ old, new: now, replaced }: Pair): boolean {
    return !replaced && [old, now].every((object) => object === undefined || this.kept.has(object));
  }
}

export interface Pair {
  readonly old?: KubeObject;
  readonly new?: KubeObject;
  /** For a new Job: one that leaves at the same time. A Job cannot be changed, so each change gives it a new name. */
  readonly replaced?: KubeObject;
}

export const isTokenSecret = (object: KubeObject): boolean =>
  object.body.type === TOKEN_TYPE && !isRevoked(object.body) && !isAdded(object);

/** A revoked token's Secret keeps its name, but it is the next generation that takes its place. */
const exactKey = ({ kind, namespace = '', name, body }: KubeObject): string =>
  `${kind} ${namespace} ${name} ${String(isRevoked(body))}`;

/** The same object, although it moved to another namespace or, where a folder has only one, has a new name. */
function looseKey(object: KubeObject): string {
  if (isAdded(object)) return exactKey(object);
  if (isTokenSecret(object)) return 'token';
  return object.kind === 'Klusterlet' ? object.kind : `${object.kind} ${object.name}`;
}

/** Pairs each object with its earlier self. */
export function pairObjects(before: readonly KubeObject[], after: readonly KubeObject[]): Pair[] {
  const pairs: { old?: KubeObject; new?: KubeObject }[] = after.map((object) => ({ new: object }));
  let unpaired = before;
  for (const keyOf of [exactKey, looseKey]) {
    const open = new Map<string, typeof pairs>();
    for (const pair of pairs) if (pair.new && !pair.old) remember(open, keyOf(pair.new), () => []).push(pair);
    unpaired = unpaired.filter((old) => {
      const pair = open.get(keyOf(old))?.shift();
      if (pair) pair.old = old;
      return !pair;
    });
  }
  const withReplaced = (pair: Pair): Pair =>
    pair.old ? pair : { ...pair, replaced: unpaired.find(({ kind }) => kind === 'Job' && kind === pair.new?.kind) };
  return [...pairs.map(withReplaced), ...unpaired.map((old) => ({ old }))];
}
