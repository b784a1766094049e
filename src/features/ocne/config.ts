import { canonicalDuration } from '../../formats/duration';
import type { TypedReference } from '../provision/cluster-api';
import type { OcneConfigSpec } from './config-schema';

// The braces are for cloud-init, which fills in the instance's id on the machine.
const ORACLE_CLOUD_ARGS = { 'cloud-provider': 'external', 'provider-id': 'oci://{{ ds["id"] }}' };

/** The config as it is written. It shares nothing with `given`. */
export function writtenConfig(
  role: 'control-plane' | 'worker',
  infrastructure: TypedReference,
  given: OcneConfigSpec = {},
): OcneConfigSpec {
  const config = JSON.parse(JSON.stringify(given)) as OcneConfigSpec;
  // With no cluster configuration and no init configuration, the first machine would never start.
  if (role === 'control-plane') config.clusterConfiguration ??= {};

  if (infrastructure.kind === 'OCICluster' && config.format !== 'ignition') {
    const steps = [
      (config.joinConfiguration ??= {}),
      ...(role === 'worker' ? [] : [(config.initConfiguration ??= {})]),
    ];
    for (const step of steps) {
      const node = (step.nodeRegistration ??= {});
      node.kubeletExtraArgs = { ...ORACLE_CLOUD_ARGS, ...node.kubeletExtraArgs };
    }
  }

  const { apiServer } = config.clusterConfiguration ?? {};
  if (apiServer?.timeoutForControlPlane) {
    apiServer.timeoutForControlPlane = canonicalDuration(apiServer.timeoutForControlPlane);
  }
  const { discovery } = config.joinConfiguration ?? {};
  if (discovery?.timeout) discovery.timeout = canonicalDuration(discovery.timeout);
  // The CRD requires the field, and the provider makes a token when it is empty.
  if (discovery?.bootstrapToken) Object.assign(discovery.bootstrapToken, { token: '' });
  return config;
}
