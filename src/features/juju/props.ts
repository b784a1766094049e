export type JujuValue = string | number | boolean | readonly string[];

/** Juju's own keys and values. */
export type JujuSettings = Readonly<Record<string, JujuValue>>;

export interface JujuBootstrap {
  /**
   * How long the client waits for the controller, in seconds.
   * @default 1200
   */
  readonly timeout?: number;
  /**
   * Seconds between two attempts to connect.
   * @default 5
   */
  readonly retryDelay?: number;
  /**
   * Seconds between two looks for the controller's addresses.
   * @default 10
   */
  readonly addressesDelay?: number;
  /** @default - Juju chooses by the cloud that the cluster runs on */
  readonly serviceType?: 'cluster' | 'loadbalancer' | 'external';
  readonly externalName?: string;
  readonly externalIPs?: readonly string[];
}

export interface JujuStoragePool {
  readonly name: string;
  readonly type: string;
  readonly attributes?: Readonly<Record<string, string>>;
}

export interface JujuControllerSettings {
  /** The controller's name. Juju puts it into the namespace `controller-<name>`. */
  readonly name: string;
  /** An image with `sh`, `juju` and `kubectl` on its path. */
  readonly image: string;
  /** @default - the version of the client in the image */
  readonly agentVersion?: string;
  readonly bootstrap?: JujuBootstrap;
  readonly controllerConfig?: JujuSettings;
  /** For the model `controller`. */
  readonly modelConfig?: JujuSettings;
  /** For every model. */
  readonly modelDefaults?: JujuSettings;
  /** For the models, such as `mem=2G`. */
  readonly constraints?: string;
  /** For the controller's own pod, such as `mem=4G root-disk=40G`. */
  readonly bootstrapConstraints?: string;
  /** @default - Juju picks one of the cluster's storage classes */
  readonly storageClass?: string;
  /** Juju takes at most one while it bootstraps. */
  readonly storagePools?: readonly JujuStoragePool[];
}
