import { parse } from 'yaml';
import { formatProblem } from '../../src/inventory/problems';
import { cluster, config, fleet, token, USES_CONFIG } from './inventory';
import { refusal, render } from './workspace';

export const PLAIN = { provider: 'plain' };

export const base64 = (text) => Buffer.from(text).toString('base64');

export const bundle = (name, configMap = name) => ({ name, caBundle: { namespace: 'certs', name: configMap } });

export const localSecrets = (...names) => ({
  type: 'LocalSecrets',
  localSecretsConfig: { kubeConfigSecrets: names.map((name) => ({ name })) },
});

/** An inventory of the cluster `edge`, with the specs of its `own` and the `global` KlusterletConfig. */
export function edge(options) {
  const { settings, own, ownAnnotations, global, globalAnnotations, annotations, more = [], ...rest } = options;
  return [
    fleet(settings),
    cluster('edge', { ...rest, annotations: { ...(own && { [USES_CONFIG]: 'own' }), ...annotations } }),
    ...(own ? [config('own', own, ownAnnotations)] : []),
    ...(global ? [config('global', global, globalAnnotations)] : []),
    ...more,
  ];
}

/** What that cluster gets. */
export function agent(options = {}) {
  const { files, objects, find, warnings } = render(edge(options));
  const klusterlet = find('clusters/edge', 'Klusterlet');
  return {
    files,
    klusterlet,
    spec: klusterlet.spec,
    objects: objects('clusters/edge'),
    names: (kind) =>
      objects('clusters/edge')
        .filter((each) => each.kind === kind)
        .map(({ metadata }) => metadata.name),
    find: (kind, name = undefined) => find('clusters/edge', kind, name),
    onHub: (kind) => find('hub/edge', kind),
    warnings: warnings.map(formatProblem).join('\n'),
  };
}

export const secretText = (secret, key) =>
  secret.stringData?.[key] ?? Buffer.from(secret.data[key], 'base64').toString();

/** The same under the provider `plain`, with what the bootstrap kubeconfig says. */
export function plainAgent({ settings = {}, more = [], ...options } = {}) {
  const result = agent({ ...options, settings: { secrets: PLAIN, ...settings }, more: [token('edge'), ...more] });
  const bootstrap = result.find('Secret', 'bootstrap-hub-kubeconfig');
  const hub = bootstrap ? parse(secretText(bootstrap, 'kubeconfig')).clusters[0].cluster : {};
  const ca = hub['certificate-authority-data'];
  return {
    ...result,
    bootstrap,
    connection: {
      server: hub.server,
      proxy: hub['proxy-url'],
      ca: ca && Buffer.from(ca, 'base64').toString(),
      caFile: hub['certificate-authority'],
    },
  };
}

/** Each error of a refused inventory, as it is printed. */
export const errorsOf = (documents) =>
  refusal(documents)
    .problems.filter(({ severity }) => severity === 'error')
    .map(formatProblem);

export const warningsOf = (documents) => render(documents).warnings.map(formatProblem);
