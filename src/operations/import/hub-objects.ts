import { compareText, count, isMap } from '../../formats/text';
import { textAt } from '../../formats/values';
import type { KubeClient, KubeObject } from '../../kube';
import { HUB_KINDS, type HubKind, isGenerated, placedAddOns } from '../../ocm/hub-kinds';
import { holdsCredential, leftOutOf, usersOwn } from './documents';
import type { Note } from './fleet';

async function listKind(hub: KubeClient, { group, kind, versions }: HubKind): Promise<KubeObject[]> {
  for (const apiVersion of versions.map((version) => `${group}/${version}`))
    if (await hub.serves(apiVersion, kind)) return hub.list(apiVersion, kind);
  return [];
}

/** Policies, templates and replica sets carry whole objects, also as text, and add-on configs carry variables. */
function mayHoldCredential(value: unknown): boolean {
  if (typeof value === 'string') return holdsCredential(value) || /\bkind"?: *["']?Secret\b/.test(value);
  if (Array.isArray(value)) return value.some(mayHoldCredential);
  if (!isMap(value)) return false;
  if (value.kind === 'Secret' && (value.data ?? value.stringData)) return true;
  if (textAt(value, 'value') && /(password|token|secret|key)$/i.test(textAt(value, 'name') ?? '')) return true;
  return Object.values(value).some(mayHoldCredential);
}

function importObject(object: KubeObject, tell: Note): object | undefined {
  const { apiVersion, kind, metadata, ...content } = { ...object, status: undefined };
  const { name, namespace, labels, annotations } = metadata;
  const note = leftOutOf(object, tell);
  const release = annotations?.['meta.helm.sh/release-name'];
  if (release) note(`It belongs to the Helm release ${release}.`);
  else if (mayHoldCredential(content)) note('It seems to hold a credential.');
  else {
    const own = { name, namespace, labels: usersOwn(labels, note), annotations: usersOwn(annotations, note) };
    return { apiVersion, kind, metadata: own, ...content };
  }
  return undefined;
}

const placeOf = ({ metadata }: KubeObject): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/** The sets, Placements, add-ons and the like that people have made on a hub. */
export async function importHubObjects(hub: KubeClient, note: Note): Promise<object[]> {
  const all: KubeObject[] = [];
  for (const kind of HUB_KINDS)
    all.push(...(await listKind(hub, kind)).sort((a, b) => compareText(placeOf(a), placeOf(b))));
  const placed = placedAddOns(all);
  const written = all.filter((object) => !object.metadata.deletionTimestamp && !isGenerated(object, placed));
  // A cluster's agent may rewrite the works in its namespace, so they cannot be trusted to say what was meant.
  const works = written.filter(({ kind }) => kind === 'ManifestWork');
  if (works.length > 0)
    note(
      `Left out: ${count(works.length, 'ManifestWork')}, since agents can rewrite those. Add yours from their source.`,
    );
  return written.filter(({ kind }) => kind !== 'ManifestWork').flatMap((object) => importObject(object, note) ?? []);
}
