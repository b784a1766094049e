import { dig, listAt, textAt } from '../formats/values';
import { resourceOf } from '../gitops/kinds';
import { applicationName, OWN_SERVER, shardOf } from '../gitops/layout';
import { groupOf } from '../ocm/kinds';
import type { GroupKind } from '../ocm/known-kinds';
import { refusesPruning } from '../ocm/marks';
import { FOLDERS, type Location, locateFile, pathOf, wiringFileId } from '../output/folders';
import { type Finding, say } from './finding';
import { labelOf } from './object-findings';
import type { KubeObject, ObjectReader } from './objects';
import type { Snapshot } from './snapshot';

const ROOTS = [FOLDERS.argoRoot.path, FOLDERS.fluxRoot.path];

/** What becomes of a user's object that leaves Git. That depends on the wiring, which the same merge may narrow. */
export class Pruning {
  private folders?: ReadonlySet<string>;

  constructor(
    private readonly old: Snapshot,
    private readonly now: Snapshot,
    private readonly reader: ObjectReader,
  ) {}

  /** @param path of a file in the object's folder */
  findingFor(object: KubeObject, path: string): Finding {
    const removed = say`${labelOf(object)} is removed from Git`;
    if (refusesPruning(object.body.metadata as object)) return { phrase: say`${removed}, but not deleted` };
    const location = locateFile(path) ?? { folder: FOLDERS.fleet };
    this.folders ??= new Set([...this.now.files.keys()].map((each) => each.slice(0, each.lastIndexOf('/'))));
    if (!this.folders.has(pathOf(location)))
      return { phrase: say`${removed}, along with the folder whose sync would prune it`, risks: ['not-pruned'] };
    const type = { group: groupOf(textAt(object.body, 'apiVersion') ?? ''), kind: object.kind };
    if (!this.projectPermits(type) || this.accountLoses(type, location))
      return { phrase: say`${removed}, along with the tool's right to prune its kind`, risks: ['not-pruned'] };
    return { phrase: say`${removed}, and pruned`, risks: ['pruned'] };
  }

  private projectPermits({ group, kind }: GroupKind): boolean {
    return this.reader
      .read(this.now, `${FOLDERS.argoRoot.path}/20-project.yaml`)
      .every(({ body }) =>
        ['clusterResourceWhitelist', 'namespaceResourceWhitelist']
          .flatMap((list) => listAt(body, 'spec', list))
          .some((each) => textAt(each, 'group') === group && textAt(each, 'kind') === kind),
      );
  }

  private accountLoses(type: GroupKind, location: Location): boolean {
    const deletable = (snapshot: Snapshot): string[] =>
      this.roleFiles(location)
        .flatMap((path) => this.reader.read(snapshot, path))
        .filter(({ kind }) => kind === 'ClusterRole')
        .flatMap(({ body }) => listAt(body, 'rules'))
        .filter((rule) => listAt(rule, 'verbs').includes('delete') && listAt(rule, 'apiGroups').includes(type.group))
        .flatMap((rule) => listAt(rule, 'resources').map(String));
    const [before, after] = [deletable(this.old), deletable(this.now)];
    // Only its CRD knows an irregular plural, so any that the group has lost may be the one.
    const candidates = before.includes(resourceOf(type)) ? [resourceOf(type)] : before;
    return candidates.some((resource) => !after.includes(resource));
  }

  /** Where the restricted account's role for a folder is, if the output has one. */
  private roleFiles({ folder, name = '' }: Location): string[] {
    if (folder !== FOLDERS.cluster) return ROOTS.map((root) => `${root}/10-applier.yaml`);
    const shard = pathOf({ folder: FOLDERS.shard, name: shardOf(name) });
    const application = this.reader
      .read(this.now, `${shard}/${wiringFileId(name)}.yaml`)
      .find((each) => each.name === applicationName('klusterlet', name));
    if (!application) return [`${pathOf({ folder: FOLDERS.entryPoint, name })}/10-applier.yaml`];
    const { spec } = application.body;
    const isOnHub = dig(spec, 'serviceAccountName') !== undefined || dig(spec, 'destination', 'server') === OWN_SERVER;
    return isOnHub ? ROOTS.map((root) => `${root}/11-agent-applier.yaml`) : [];
  }
}
