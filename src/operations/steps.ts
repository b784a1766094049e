import { describeObject, type KubeClient, KubeError, type KubeObject, type ObjectRef } from '../kube';

/** What happened to one object or, in a plan, would. */
export interface Step {
  readonly side: 'hub' | 'cluster';
  readonly object: string;
  readonly outcome: 'created' | 'changed' | 'deleted' | 'unchanged' | 'skipped' | 'conflict';
  /** Field paths or a reason; never a value. */
  readonly detail?: string;
}

export interface ApplyMode {
  /** Writes nothing. */
  readonly plan: boolean;
  /** Takes over fields that another manager owns. */
  readonly force: boolean;
}

export const differs = ({ outcome }: Step): boolean => outcome !== 'unchanged' && outcome !== 'skipped';

const PROVIDER_KINDS = ['ExternalSecret', 'PushSecret', 'SealedSecret'];

/** Applies objects to one side, and keeps the list of what it did. */
export class Applier {
  constructor(
    readonly client: KubeClient,
    private readonly side: Step['side'],
    readonly mode: ApplyMode,
    private readonly steps: Step[],
  ) {}

  note(object: ObjectRef, outcome: Step['outcome'], detail?: string): void {
    this.steps.push({ side: this.side, object: describeObject(object), outcome, detail });
  }

  /** What applying `object` comes to, without noting it. */
  async attempt(object: KubeObject): Promise<Pick<Step, 'outcome' | 'detail'>> {
    if (PROVIDER_KINDS.includes(object.kind) && !(await this.client.serves(object.apiVersion, object.kind))) {
      return { outcome: 'skipped', detail: 'its CRD is not installed' };
    }
    try {
      const { outcome, fields } = await this.client.apply(object, this.mode);
      return { outcome, detail: outcome === 'changed' ? fields.join(', ') : undefined };
    } catch (error) {
      if (!(error instanceof KubeError) || error.conflicts.length === 0) throw error;
      return {
        outcome: 'conflict',
        detail: error.conflicts.map(({ field, manager }) => `${field} belongs to ${manager}`).join(', '),
      };
    }
  }

  async apply(object: KubeObject): Promise<void> {
    const { outcome, detail } = await this.attempt(object);
    this.note(object, outcome, detail);
  }

  async remove(object: KubeObject, reason: string): Promise<void> {
    if (!this.mode.plan) await this.client.delete(object, { uid: object.metadata.uid });
    this.note(object, 'deleted', reason);
  }
}
