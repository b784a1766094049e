import { show } from '../inventory/wording';
import { isMap } from '../formats/text';
import { dig } from '../formats/values';
import { isFromOutput, isKept } from '../ocm/marks';
import type { Manifest } from './manifest';

/** Why a change of the user's is refused. The message follows a subject, such as "The patch". */
export interface Refusal {
  readonly message: string;
  readonly remedy: string;
}

const IDENTITY = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

const TEXT_MAPS = [['metadata'], ['spec', 'template', 'metadata']].flatMap((path) => [
  [...path, 'labels'],
  [...path, 'annotations'],
]);

const SECRET_DATA = [['data'], ['stringData']];

const EXTERNAL_SECRET_DATA = [
  ['spec', 'data'],
  ['spec', 'dataFrom'],
  ...['data', 'templateFrom'].map((field) => ['spec', 'target', 'template', field]),
];

/**
 * The fields of an object that hold a credential, or say which one it gets.
 * @param deliversSecret it is what a provider wrote for one of our Secrets
 */
export function credentialPaths({ kind }: Manifest, deliversSecret: boolean): readonly (readonly string[])[] {
  if (kind === 'Secret') return SECRET_DATA;
  return deliversSecret && kind === 'ExternalSecret' ? EXTERNAL_SECRET_DATA : [];
}

export const touchesCredential = (path: readonly string[]): Refusal => ({
  message: `touches ${path.join('.')}, which is a credential's data`,
  remedy: 'Only the Fleet and its KlusterletConfigs set that. Leave that field out, or choose other objects.',
});

/** What is wrong with what a patch or an extension has made of an object, apart from touching a credential. */
export function refuseChange(before: Manifest, after: unknown): Refusal | undefined {
  const changed = IDENTITY.find((path) => dig(before, ...path) !== dig(after, ...path));
  if (changed) {
    return {
      message: `changes ${changed.join('.')} to ${show(dig(after, ...changed))}`,
      remedy: 'An object keeps its apiVersion, kind, name and namespace. A patch chooses its objects with target.',
    };
  }
  for (const path of TEXT_MAPS) {
    const map = dig(after, ...path) ?? {};
    const wrong = isMap(map) ? Object.keys(map).find((key) => typeof map[key] !== 'string') : '';
    if (wrong === undefined) continue;
    const message = `gives ${path.join('.')} a value that is not text${wrong && `, under ${show(wrong)}`}`;
    return { message, remedy: 'It must be a map of texts. Put the value in quotes.' };
  }
  const { metadata } = after as Manifest;
  if ([isKept, isFromOutput].every((hasMarks) => hasMarks(metadata) || !hasMarks(before.metadata))) return undefined;
  return {
    message: 'removes annotations that keep Argo CD and Flux from deleting or rewriting it',
    remedy: 'Add annotations one by one. Sync options of your own go after Prune=false,Delete=false.',
  };
}
