import { DEFAULT_HUB } from './defaults';

const labelOf =
  (part: string) =>
  (hubName = DEFAULT_HUB): string =>
    hubName === DEFAULT_HUB ? `(${part})` : `(${part} ${hubName})`;

/** Stands in a report where a cluster's name would, for what a hub needs as a whole. */
export const wholeFleet = labelOf('fleet');
/** Likewise for a hub's own operator and ClusterManager. */
export const hubItself = labelOf('hub');
