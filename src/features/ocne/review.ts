import type { Meaning, ReviewRules } from '../../review/rules';
import { machineGroupRisks, REPLACES_MACHINES } from '../provision/review';

const CONFIG = 'OCNEControlPlane spec.controlPlaneConfig';
const IMMUTABLE: Meaning = { risks: ['immutable'] };

export const REVIEW_RULES: ReviewRules = {
  fields: {
    'OCNEControlPlane spec.version': REPLACES_MACHINES,
    'OCNEControlPlane spec.machineTemplate.infrastructureRef': REPLACES_MACHINES,
    [CONFIG]: REPLACES_MACHINES,
    [`${CONFIG}.imageConfiguration`]: IMMUTABLE,
    [`${CONFIG}.mounts`]: IMMUTABLE,
    [`${CONFIG}.format`]: IMMUTABLE,
    [`${CONFIG}.clusterConfiguration.networking`]: IMMUTABLE,
  },
  risksOf: (kind, difference) => {
    if (kind.startsWith('OCNE') && difference.path.at(-1) === 'imageRepository') return ['image-source'];
    return kind === 'OCNEControlPlane' ? machineGroupRisks(difference) : [];
  },
};
