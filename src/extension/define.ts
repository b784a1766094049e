import type { Chart } from 'cdk8s';
import type { KlusterletAgent } from '../constructs/agent';
import type { HubRegistration } from '../constructs/hub-registration';

/** One cluster of the inventory. */
export interface ExtensionCluster {
  readonly name: string;
  /** The hub that it joins: `default`, or one of the Fleet's `hubs`. */
  readonly hub?: string;
  /** Those of its ManagedCluster. */
  readonly labels: Readonly<Record<string, string>>;
  /** Those of its ManagedCluster, as they go to the hub. */
  readonly annotations: Readonly<Record<string, string>>;
  /** In the hosted modes: the cluster that runs the agent, and to which the cluster's own folder is applied. */
  readonly host?: string;
  /** Only its folder on the hub is written. */
  readonly isPending: boolean;
}

export interface ClusterContext extends ExtensionCluster {
  /** Becomes `dist/clusters/<name>`. */
  readonly chart: Chart;
  /** Becomes `dist/hub/<name>`. */
  readonly hubChart: Chart;
  /** Our objects in `chart`. Their credentials are hidden, and stored ciphertext is left out. */
  readonly agent: KlusterletAgent;
  /** Our objects in `hubChart`. */
  readonly registration: HubRegistration;
}

export interface FleetContext {
  /** Goes into `dist/fleet`. */
  readonly chart: Chart;
  /** The hub that gets `chart`: `default`, or one of the Fleet's `hubs`. */
  readonly hub?: string;
  /** Those of that hub, in the order of their names. */
  readonly clusters: readonly ExtensionCluster[];
}

/** Both hooks are synchronous. They may be called more than once, and for only some of the clusters. */
export interface Extension {
  /** Adds to the objects of one cluster, or changes them. */
  cluster?(context: ClusterContext): void;
  /** Adds objects that a hub has once. It is called for each hub. */
  fleet?(context: FleetContext): void;
}

/** Gives types to the default export of the module that a Fleet names in `extension`. */
export function defineExtension(extension: Extension): Extension {
  return extension;
}
