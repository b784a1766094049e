import type { KubeClient } from '../../../kube';

/** How far the making of one cluster has come. */
export interface ProvisionReport {
  /** Nothing is waited for. */
  readonly isDone: boolean;
  /** For a person, one fact to a line. */
  readonly lines: readonly string[];
  /** The same facts, for JSON. */
  readonly details: object;
}

export interface ProvisionClients {
  readonly management: KubeClient;
  /** The new cluster itself, when the kubeconfig has its context. It may well not answer yet. */
  readonly cluster?: KubeClient;
}
