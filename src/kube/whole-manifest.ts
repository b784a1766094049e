import type { ApplyOptions, ApplyResult, DeleteAndWaitOptions, KubeClient } from './client';
import { parseManifest } from './manifest';
import type { KubeObject, PlanOptions } from './objects';

/** Text is parsed in full before the first request. */
export type Manifest = string | readonly KubeObject[];

export interface ObjectResult<T> {
  object: KubeObject;
  result: T;
}

export interface Progress<T> {
  /** Called after each object, so that what was done before a failure is known. */
  onResult?: (done: ObjectResult<T>) => void;
}

const objectsOf = (manifest: Manifest) => (typeof manifest === 'string' ? parseManifest(manifest) : manifest);

/** One at a time. The first error ends the run, and nothing is rolled back. */
async function inTurn<T>(
  objects: readonly KubeObject[],
  { onResult }: Progress<T>,
  act: (object: KubeObject) => Promise<T>,
) {
  const results: ObjectResult<T>[] = [];
  for (const object of objects) {
    const done = { object, result: await act(object) };
    results.push(done);
    onResult?.(done);
  }
  return results;
}

export async function applyManifest(
  client: KubeClient,
  manifest: Manifest,
  options: ApplyOptions & Progress<ApplyResult> = {},
) {
  return inTurn(objectsOf(manifest), options, (object) => client.apply(object, options));
}

export async function createOrReplaceManifest(
  client: KubeClient,
  manifest: Manifest,
  options: PlanOptions & Progress<'created' | 'replaced'> = {},
) {
  return inTurn(objectsOf(manifest), options, (object) => client.createOrReplace(object, options));
}

/** Last object first, so that a controller is still there to finalize what came after it. */
export async function deleteManifest(
  client: KubeClient,
  manifest: Manifest,
  options: DeleteAndWaitOptions & Progress<boolean> = {},
) {
  return inTurn(objectsOf(manifest).toReversed(), options, (object) => client.deleteAndWait(object, options));
}

export async function manifestExists(client: KubeClient, manifest: Manifest) {
  return inTurn<boolean>(objectsOf(manifest), {}, (object) => client.exists(object));
}
