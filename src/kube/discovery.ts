import { dig } from '../formats/values';
import { unlessAbsent } from './errors';
import { mapsAt, textOrEmpty } from './objects';
import type { Transport } from './transport';

export interface Resource {
  plural: string;
  namespaced: boolean;
}

export const apiPath = (apiVersion: string): string =>
  `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion.split('/').map(encodeURIComponent).join('/')}`;

/** Asks only about the group versions in use, so that a broken aggregated API elsewhere does no harm. */
export class Discovery {
  private readonly known = new Map<string, Map<string, Resource>>();
  private readonly pending = new Map<string, Promise<Map<string, Resource>>>();

  constructor(private readonly transport: Transport) {}

  /** A miss is never cached, since a CRD may have arrived since. */
  async find(apiVersion: string, kind: string, action?: string): Promise<Resource | undefined> {
    const resource = this.known.get(apiVersion)?.get(kind);
    if (resource) return resource;
    const pending =
      this.pending.get(apiVersion) ?? this.load(apiVersion, action).finally(() => this.pending.delete(apiVersion));
    this.pending.set(apiVersion, pending);
    return (await pending).get(kind);
  }

  forget(): void {
    this.known.clear();
  }

  private async load(apiVersion: string, action = `discover ${apiVersion}`): Promise<Map<string, Resource>> {
    const answer = await unlessAbsent(this.transport.request('GET', apiPath(apiVersion), { action }));
    // Every API server has v1. Taking its absence, or a login page, for "not served" would make all objects look gone.
    if (answer === undefined ? apiVersion === 'v1' : dig(answer, 'resources') === undefined) {
      throw this.transport.error(action, 'the answer is not that of a Kubernetes API server');
    }
    // For the same reason, a missing group is believed only of a server that has v1.
    if (answer === undefined) await this.find('v1', 'Namespace', action);
    const kinds = new Map<string, Resource>();
    for (const resource of mapsAt(answer, 'resources')) {
      const plural = textOrEmpty(resource, 'name');
      const namespaced = resource.namespaced === true;
      if (!plural.includes('/')) kinds.set(textOrEmpty(resource, 'kind'), { plural, namespaced });
    }
    this.known.set(apiVersion, kinds);
    return kinds;
  }
}
