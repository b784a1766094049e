/**
 * Flux unpacks a source's whole artifact on each reconcile, so a large fleet gives each shard a source with only the
 * folders of its clusters. They are chosen with `ignore`, because `sparseCheckout` and `include` fail the whole source
 * when one listed folder is missing, as it is whenever a cluster has just been removed.
 */

import { posix } from 'node:path';
import { compareText } from '../formats/text';
import { hashOf } from './layout';

export const SOURCE_FILE_ID = '20-source';

export const shardSourceName = (source: string, shard: string): string => `${source}-shard-${shard}`;

const EVERYTHING = '/*';

/**
 * A value for `ignore`. One line admits all of a cluster's folders, so that no edit of the cluster changes it, and a
 * folder is in the artifact whole or not at all. The lines are in the order of the names' hashes: two pull requests that
 * add store-401 and store-402 then write far apart, and do not conflict.
 */
export function onlyFoldersOf(path: string, clusters: readonly string[]): string {
  const parent = posix.join('/', path.replace(/[?[]/g, '\\$&'), '*');
  const lines = clusters
    .map((name) => ({ hash: hashOf(name), line: `!${parent}/${name}/` }))
    .sort((one, other) => compareText(one.hash, other.hash))
    .map(({ line }) => line);
  return `${[EVERYTHING, ...lines].join('\n')}\n`;
}

/** Whether `ignore` is what `onlyFoldersOf` gives for these clusters, under whichever path. */
export function admitsOnly(ignore: string, clusters: readonly string[]): boolean {
  const path = /^!\/(.*?)\*\//m.exec(ignore)?.[1] ?? '';
  return ignore === onlyFoldersOf(path.replaceAll('\\', ''), clusters);
}
