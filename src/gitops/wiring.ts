import type { ApiObjectProps } from 'cdk8s';
import { type ConstructClass, type ManifestFile, constructSpec } from '../constructs/manifest-file';
import { prunableMetadata } from '../ocm/marks';
import { agentNames, type AgentNaming } from '../ocm/names';
import { AgentApplierRole, ApplierAccount, type ApplierProps, HubApplierRole, ProvisionApplierRole } from './applier';
import { argoCd } from './argocd';
import { flux } from './flux';
import { applicationName, shardOf, SHARDS } from './layout';
import { objectsFile } from './objects';
import type { Destination, GitOpsSettings } from './types';

interface WiredSecrets {
  readonly provider: string;
  readonly decryptionSecret?: string;
}

export interface WiredCluster {
  readonly name: string;
  readonly destination?: Destination;
  /** It has no folder of its own yet. */
  readonly isPending: boolean;
  readonly secrets: WiredSecrets;
  readonly agent: AgentNaming;
  readonly jujuControllers: readonly unknown[];
  readonly provision?: { readonly target?: string; readonly secrets: WiredSecrets };
}

type Folder = [path: string, files: ManifestFile[]];

const shardFolder = (shard: string): string => `gitops/shards/${shard}`;
const entryFolder = (cluster: string): string => `gitops/pull/${cluster}`;

/** The folders under `gitops/`. A folder may come more than once, with more files each time. */
export function* wiringFolders(
  settings: GitOpsSettings,
  clusters: readonly WiredCluster[],
  hasFleetFolder: boolean,
): Generator<Folder> {
  const { fleetName, namespace, serviceAccountName } = settings;
  const tool = settings.tool === 'argocd' ? argoCd(settings) : flux(settings);
  const jujuSites = clusters.flatMap(({ destination, jujuControllers }) =>
    jujuControllers.length > 0 ? (destination ?? []) : [],
  );
  const applier = (id: string, types: ConstructClass<ApplierProps>[], hasJuju = false): ManifestFile[] =>
    serviceAccountName
      ? [
          {
            id,
            constructs: types.map((type) =>
              constructSpec(type, { settings: { ...settings, hasJuju }, name: serviceAccountName }),
            ),
          },
        ]
      : [];
  const entryPoint = (folder: string, role: ConstructClass<ApplierProps>, hasJuju = false): Folder => [
    folder,
    [
      ...applier('10-applier', [ApplierAccount, role], hasJuju),
      ...tool.foundation,
      objectsFile('40-root', tool.application({ name: applicationName('kfleet', fleetName), folder })),
    ],
  ];

  yield entryPoint(tool.rootFolder, HubApplierRole);
  if (hasFleetFolder) {
    const common = tool.application({ name: applicationName('kfleet-common', fleetName), folder: 'fleet' });
    yield [tool.rootFolder, [objectsFile('45-common', common)]];
  }
  const shardName = (shard: string): string => applicationName(`kfleet-shard-${shard}`, fleetName);
  const shards = SHARDS.map((shard) => tool.application({ name: shardName(shard), folder: shardFolder(shard) }));
  yield [tool.rootFolder, [objectsFile('50-shards', ...shards)]];
  for (const shard of SHARDS) {
    // A folder that left Git along with its last cluster could not prune that cluster's applications any more.
    const metadata = prunableMetadata({ name: shardName(shard), namespace });
    const data = { purpose: 'Keeps this folder in Git while it has no cluster.' };
    yield [shardFolder(shard), [objectsFile('00-shard', { apiVersion: 'v1', kind: 'ConfigMap', metadata, data })]];
  }

  if (clusters.some(({ destination }) => destination?.kind === 'hub')) {
    // Only an account that applies a Juju controller may bind cluster-admin.
    const hasJuju = jujuSites.some(({ kind }) => kind === 'hub');
    yield [tool.rootFolder, applier('11-agent-applier', [AgentApplierRole], hasJuju)];
  }
  const provisions = clusters.flatMap(({ provision, isPending }) => (isPending ? [] : (provision ?? [])));
  if (provisions.length > 0) yield [tool.rootFolder, [...tool.provisionFoundation]];
  if (provisions.some(({ target }) => target === undefined))
    yield [tool.rootFolder, applier('12-provision-applier', [ProvisionApplierRole])];
  const pullers = new Set(
    clusters.flatMap(({ destination }) => (destination?.kind === 'pull' ? destination.cluster : [])),
  );
  const jujuPullers = new Set(jujuSites.flatMap((site) => (site.kind === 'pull' ? site.cluster : [])));
  for (const cluster of pullers) yield entryPoint(entryFolder(cluster), AgentApplierRole, jujuPullers.has(cluster));

  for (const { name, destination, isPending, secrets, provision, agent: naming, jujuControllers } of clusters) {
    const onHub: ApiObjectProps[] = [
      tool.application({ name: applicationName('hub', name), folder: `hub/${name}`, waitsFor: 'ManagedCluster' }),
    ];
    if (destination && !isPending) {
      const target = destination.kind === 'push' ? destination.target : undefined;
      const agent = tool.application({
        name: applicationName('klusterlet', name),
        folder: `clusters/${name}`,
        target,
        decryptionSecret: secrets.decryptionSecret,
        waitsFor: 'Klusterlet',
        onlyKlusterlet: jujuControllers.length > 0 ? agentNames(naming).klusterlet : undefined,
      });
      if (destination.kind === 'pull')
        yield [entryFolder(destination.cluster), [objectsFile(`cluster-${name}`, agent)]];
      else onHub.push(agent);
    }
    if (provision && !isPending) {
      const {
        target,
        secrets: { decryptionSecret },
      } = provision;
      onHub.push(
        tool.application({
          name: applicationName('provision', name),
          folder: `provision/${name}`,
          target,
          decryptionSecret,
          provisions: true,
        }),
      );
    }
    yield [shardFolder(shardOf(name)), [objectsFile(`cluster-${name}`, ...onHub)]];
  }
}
