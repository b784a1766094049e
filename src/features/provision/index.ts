import { DNS_LABEL } from '../../formats/syntax';
import type { Field } from '../../inventory/field';
import { fields, text } from '../../inventory/schema/fields';
import type { Feature } from '../feature';
import type * as cli from './cli/provision';
import type * as output from './output';
import type * as plan from './plan';
import { documentKindsOf, type Provisioner } from './provisioner';
import type * as review from './review';

/** What all provisioners share: the management cluster, the delivery of the agent, and `kfleet provision`. */
export function provision(provisioners: readonly Provisioner[]): Feature<plan.ProvisionPlan[]> {
  const feature: Feature<plan.ProvisionPlan[]> = {
    fleetFields: {
      spec: {
        provision: fields({ managementCluster: text(DNS_LABEL).optional() })
          .optional()
          .describe('Where Cluster API runs, if not on the hub.'),
      },
    },
    plan: (context) => {
      const { fleet, documentsOf } = context.shared.inventory;
      const spec: Field<object> = fleet.get('spec');
      const settings = (spec as Field<{ provision?: plan.ProvisionSettings }>).get('provision');
      if (settings.place) settings.place.unusedReason = `the inventory has no ${documentKindsOf(provisioners)}`;
      if (provisioners.every(({ document }) => documentsOf(document).size === 0)) return undefined;
      return (require('./plan') as typeof plan).planProvisioning(context, provisioners, settings);
    },
    output: (plans, fleet) => (require('./output') as typeof output).provisionOutputs(plans, provisioners, fleet),
    review: () => (require('./review') as typeof review).REVIEW_RULES,
    addCommands: (...args) => {
      (require('./cli/provision') as typeof cli).addProvision(feature, provisioners, ...args);
    },
  };
  return feature;
}
