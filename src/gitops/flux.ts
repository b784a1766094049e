import { posix } from 'node:path';
import type { ApiObjectProps } from 'cdk8s';
import { objectsFile } from '../constructs/manifest-file';
import { keptMetadata, prunableMetadata } from '../ocm/marks';
import { FOLDERS, pathOf } from '../output/folders';
import { FLUX_HEALTH_CHECKS } from './health';
import { onlyFoldersOf, shardSourceName, SOURCE_FILE_ID } from './shard-sources';
import type { Application, FluxSettings, Tool } from './types';

function referenceTo(revision: string): object {
  if (/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(revision)) return { commit: revision };
  return revision.startsWith('refs/') ? { name: revision } : { branch: revision };
}

function gitRepository(
  metadata: { name: string; namespace: string },
  { url, revision, secretName }: NonNullable<FluxSettings['repository']>,
  ignore?: string,
): ApiObjectProps {
  return {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'GitRepository',
    metadata: keptMetadata(metadata),
    spec: { url, ref: referenceTo(revision), interval: '1m0s', secretRef: secretName && { name: secretName }, ignore },
  };
}

function healthOf({ waitsFor, waitsOnlyFor, waitsForWork }: Application): object | undefined {
  if (!waitsFor) return undefined;
  const check = FLUX_HEALTH_CHECKS[waitsFor];
  if (!waitsOnlyFor) return { wait: true, healthCheckExprs: [check] };
  const watched = [
    { check, object: { name: waitsOnlyFor } },
    ...(waitsForWork ? [{ check: FLUX_HEALTH_CHECKS.ManifestWork, object: waitsForWork }] : []),
  ];
  return {
    healthChecks: watched.map(({ check: { apiVersion, kind }, object }) => ({ apiVersion, kind, ...object })),
    healthCheckExprs: watched.map((each) => each.check),
  };
}

/** There is no `dependsOn`: a cluster's two halves need each other, so each is simply tried again. */
function kustomization(settings: FluxSettings, application: Application): ApiObjectProps {
  const { name, location, target, waitsFor, decryptionSecret, shard } = application;
  const { source, repository } = settings;
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: prunableMetadata({ name, namespace: settings.namespace }),
    spec: {
      sourceRef: shard && repository?.isSharded ? { ...source, name: shardSourceName(source.name, shard) } : source,
      path: `./${posix.join(settings.path, pathOf(location))}`,
      interval: '10m0s',
      retryInterval: '1m0s',
      // A cluster that has not joined holds one of Flux's few workers for this long.
      timeout: waitsFor ? '1m0s' : '5m0s',
      prune: true,
      deletionPolicy: 'Orphan',
      // On another cluster, the kubeconfig says who applies. Flux would impersonate an account named here on it too.
      ...(target === undefined
        ? { serviceAccountName: settings.serviceAccountName }
        : { kubeConfig: { secretRef: { name: target, key: settings.kubeConfigKey } } }),
      ...(decryptionSecret !== undefined && {
        decryption: { provider: 'sops', secretRef: decryptionSecret ? { name: decryptionSecret } : undefined },
      }),
      ...healthOf(application),
    },
  };
}

export function flux(settings: FluxSettings): Tool {
  const { source, namespace, repository, path } = settings;
  return {
    root: { folder: FOLDERS.fluxRoot },
    foundation: repository
      ? [objectsFile(SOURCE_FILE_ID, gitRepository({ name: source.name, namespace }, repository))]
      : [],
    provisionFoundation: [],
    shardFoundation: (shard, hubName, clusters) => {
      if (!repository?.isSharded) return [];
      const metadata = { name: shardSourceName(source.name, shard), namespace };
      return [objectsFile(SOURCE_FILE_ID, gitRepository(metadata, repository, onlyFoldersOf(path, hubName, clusters)))];
    },
    application: (application) => kustomization(settings, application),
  };
}
