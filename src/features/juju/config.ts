import { embeddedYaml } from '../../formats/embedded-yaml';
import type { JujuBootstrap, JujuControllerSettings, JujuSettings } from './props';
import { BOOTSTRAP_SCRIPT } from './script';

export const CONFIG_FOLDER = '/etc/juju-bootstrap';

export const DEFAULT_TIMINGS = { timeout: 1200, retryDelay: 5, addressesDelay: 10 };

/** The bootstrap attributes under Juju's names, with their defaults. */
function bootstrapAttributes(bootstrap: JujuBootstrap = {}): JujuSettings {
  const { timeout, retryDelay, addressesDelay, serviceType, externalName, externalIPs } = bootstrap;
  return {
    'bootstrap-timeout': timeout ?? DEFAULT_TIMINGS.timeout,
    'bootstrap-retry-delay': retryDelay ?? DEFAULT_TIMINGS.retryDelay,
    'bootstrap-addresses-delay': addressesDelay ?? DEFAULT_TIMINGS.addressesDelay,
    ...(serviceType && { 'controller-service-type': serviceType }),
    ...(externalName && { 'controller-external-name': externalName }),
    ...(externalIPs?.length && { 'controller-external-ips': externalIPs }),
  };
}

const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Juju copies the address into the controller, which reaches the API server under the same name. */
const KUBECONFIG = {
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [
    {
      name: 'here',
      cluster: { server: 'https://kubernetes.default.svc', 'certificate-authority': `${ACCOUNT_FOLDER}/ca.crt` },
    },
  ],
  users: [{ name: 'here', user: { tokenFile: `${ACCOUNT_FOLDER}/token` } }],
  contexts: [{ name: 'here', context: { cluster: 'here', user: 'here' } }],
  'current-context': 'here',
};

/** The files that the Job mounts at `CONFIG_FOLDER`, and the options of `juju bootstrap`. */
export function bootstrapInput(settings: JujuControllerSettings): { files: Record<string, string>; options: string[] } {
  const { modelDefaults = {}, storagePools: [pool] = [] } = settings;
  const documents = Object.entries({
    config: { ...settings.modelConfig, ...settings.controllerConfig, ...bootstrapAttributes(settings.bootstrap) },
    'model-default': modelDefaults,
    'storage-pool': pool ? { ...pool.attributes, name: pool.name, type: pool.type } : {},
  }).filter(([, document]) => Object.keys(document).length > 0);
  const values = Object.entries({
    'agent-version': settings.agentVersion,
    constraints: settings.constraints,
    'bootstrap-constraints': settings.bootstrapConstraints,
  });
  return {
    files: {
      ...Object.fromEntries(documents.map(([flag, document]) => [`${flag}.yaml`, embeddedYaml(document)])),
      kubeconfig: embeddedYaml(KUBECONFIG),
      'bootstrap.sh': BOOTSTRAP_SCRIPT,
    },
    options: [
      ...documents.map(([flag]) => `--${flag}=${CONFIG_FOLDER}/${flag}.yaml`),
      ...values.flatMap(([flag, value]) => (value ? `--${flag}=${value}` : [])),
    ],
  };
}
