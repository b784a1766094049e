/**
 * Flux unpacks a source's whole artifact on each reconcile, so a large fleet gives each shard a source with only the
 * folders of its clusters. They are chosen with `ignore`, because `sparseCheckout` and `include` fail the whole source
 * when one listed folder is missing, as it is whenever a cluster has just been removed.
 */

import { posix } from 'node:path';
import { compareText } from '../formats/text';
import { FOLDERS, pathOf } from '../output/folders';
import { hashOf } from './layout';

export const SOURCE_FILE_ID = '20-source';

export const shardSourceName = (source: string, shard: string): string => `${source}-shard-${shard}`;

const CLUSTER_FOLDERS = [FOLDERS.hub, FOLDERS.cluster, FOLDERS.provision];

/**
 * A value for `ignore` that drops everything, and then admits the clusters' folders, each whole. It lists all that a
 * cluster can have, so that editing the cluster does not change it. The order is that of the names' hashes: two pull
 * requests that add store-401 and store-402 then write far apart, and do not conflict.
 */
export function onlyFoldersOf(path: string, hubName: string | undefined, clusters: readonly string[]): string {
  const escaped = path.replace(/[?[]/g, '\\$&');
  const lines = clusters
    .map((name) => ({ name, hash: hashOf(name) }))
    .sort((one, other) => compareText(one.hash, other.hash))
    .flatMap(({ name }) => CLUSTER_FOLDERS.map((folder) => pathOf({ folder, name, hubName })))
    .map((folder) => `!${posix.join('/', escaped, folder)}/\n`);
  return `/*\n${lines.join('')}`;
}

/** Whether `ignore` is what `onlyFoldersOf` gives for these clusters, under whichever path. */
export function admitsOnly(ignore: string, hubName: string | undefined, clusters: readonly string[]): boolean {
  const path = /^!(.*)\/clusters\/[^/\n]+\/$/m.exec(ignore)?.[1] ?? '';
  return ignore === onlyFoldersOf(path.replaceAll('\\', ''), hubName, clusters);
}
