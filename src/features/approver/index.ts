import type { Field } from '../../inventory/field';
import { fields, objectName, text } from '../../inventory/schema/fields';
import { IMAGE } from '../../formats/syntax';
import type { Feature } from '../feature';
import type { ApproverProps } from './approver';
import type * as output from './output';

export const approver: Feature<ApproverProps> = {
  fleetFields: {
    hub: {
      approver: fields({ image: text(IMAGE), imagePullSecret: objectName.optional() })
        .optional()
        .describe('Runs kfleet accept --watch on the hub. Without it, a person runs kfleet accept.'),
    },
  },
  plan: ({ shared }) => {
    const hub: Field<object> = shared.inventory.fleet.get('spec').get('hub');
    return (hub as Field<{ approver?: ApproverProps }>).get('approver').use();
  },
  output: (props) => [(require('./output') as typeof output).approverOutput(props)],
};
