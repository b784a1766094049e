import { remember } from '../formats/memo';
import type { Labels } from '../formats/selector';
import { dig, textAt } from '../formats/values';
import { imageVersion } from '../ocm/images';
import { FOLDERS, pathOf } from '../output/folders';
import type { ObjectReader } from './objects';
import type { Snapshot } from './snapshot';

/** What one output says of a cluster. */
export interface ClusterFacts {
  /** Those of its ManagedCluster. */
  readonly labels: Labels;
  /** The tag of its agent's image, with any digest after an `@`. Undefined where the output holds no agent. */
  readonly version: string | undefined;
}

export class Facts {
  private readonly known = new Map<string, ClusterFacts>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly reader: ObjectReader,
  ) {}

  of(name: string): ClusterFacts {
    return remember(this.known, name, () => {
      const [cluster] = this.reader.read(
        this.snapshot,
        `${pathOf({ folder: FOLDERS.hub, name })}/50-managed-cluster.yaml`,
      );
      const [klusterlet] = this.reader.read(
        this.snapshot,
        `${pathOf({ folder: FOLDERS.cluster, name })}/50-klusterlet.yaml`,
      );
      const image = textAt(klusterlet?.body, 'spec', 'imagePullSpec');
      return {
        labels: (dig(cluster?.body, 'metadata', 'labels') ?? {}) as Labels,
        version: image && imageVersion(image),
      };
    });
  }
}
