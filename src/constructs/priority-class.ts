import { k8s } from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { DEFAULT_PRIORITY_CLASS } from '../ocm/defaults';
import { keptMetadata } from '../ocm/marks';

export interface AgentPriorityClassProps {
  /** @default 'klusterlet-critical' */
  readonly name?: string;
}

/** Keeps the operator and the agent running on a full cluster. */
export class AgentPriorityClass extends Construct {
  constructor(scope: Construct, id: string, props: AgentPriorityClassProps = {}) {
    super(scope, id);
    new k8s.KubePriorityClass(this, 'Resource', {
      metadata: keptMetadata({ name: props.name ?? DEFAULT_PRIORITY_CLASS }),
      description: 'Keeps the Open Cluster Management agent running on a full cluster.',
      value: 1_000_000,
      globalDefault: false,
      preemptionPolicy: 'PreemptLowerPriority',
    });
  }
}
