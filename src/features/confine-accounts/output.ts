import { constructSpec } from '../../constructs/manifest-file';
import { CLUSTER_WIDE, kinds, PRUNABLE } from '../../ocm/kinds';
import { FOLDERS } from '../../output/folders';
import type { FeatureOutput } from '../feature';
import { BootstrapAccountPolicy } from './policy';

export const POLICY_OUTPUT: FeatureOutput = {
  folder: FOLDERS.fleet,
  kinds: kinds('admissionregistration.k8s.io', ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'], {
    ...CLUSTER_WIDE,
    ...PRUNABLE,
  }),
  files: () => [{ id: '05-confine-accounts', constructs: [constructSpec(BootstrapAccountPolicy, {})] }],
};
