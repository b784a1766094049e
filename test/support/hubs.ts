import { CA, cluster, fleet } from './inventory';

export const US = { server: 'https://us.example.com:6443', ca: CA.corp, context: 'us' };
export const IN_US = { matchLabels: { region: 'us' } };

/** A Fleet with a second hub, `us`, for the clusters with the label `region: us`. */
export const twoHubs = ({ us = {}, overrides = [], ...spec } = {}) =>
  fleet({ hubs: { us: { ...US, ...us } }, overrides: [{ selector: IN_US, useHub: 'us' }, ...overrides], ...spec });

export const usCluster = (name, { labels = {}, ...rest } = {}) =>
  cluster(name, { labels: { region: 'us', ...labels }, ...rest });
