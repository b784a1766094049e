import { readFileSync } from 'node:fs';
import { Testing } from 'cdk8s';
import { parse } from 'yaml';
import { KlusterletCrd, type KlusterletCrdProps } from '../../src/constructs/klusterlet-crd';
import { startControlPlane, type ControlPlane } from './support/control-plane';
import { eventually } from './support/sandbox';
import { sharedPath } from './support/tools';

function synth(props?: KlusterletCrdProps) {
  const chart = Testing.chart();
  new KlusterletCrd(chart, 'crd', props);
  return chart.toJson()[0];
}

/** Upstream's CRD without prose, and without the keys that match `omit`. */
function upstream(omit?: RegExp) {
  return parse(readFileSync(sharedPath('crds/ocm/klusterlets.yaml'), 'utf8'), (key, value) =>
    (key === 'description' && typeof value === 'string') || omit?.test(String(key)) ? undefined : value,
  );
}

const asInput = (object: unknown) => ({ input: JSON.stringify(object) });

const klusterlet = (spec = {}) => ({
  apiVersion: 'operator.open-cluster-management.io/v1',
  kind: 'Klusterlet',
  metadata: { name: 'klusterlet' },
  spec: {
    clusterName: 'edge-1',
    namespace: 'open-cluster-management-agent',
    deployOption: { mode: 'Singleton' },
    imagePullSpec: 'registry.example.com/operator:v1',
    externalServerURLs: [{ url: 'https://edge-1.example.com:6443' }],
    nodePlacement: { tolerations: [{ key: 'infra', operator: 'Exists', effect: 'NoSchedule' }] },
    registrationConfiguration: { featureGates: [{ feature: 'ClusterClaim', mode: 'Enable' }] },
    resourceRequirement: { type: 'ResourceRequirement', resourceRequirements: { limits: { cpu: 1, memory: '2Gi' } } },
    ...spec,
  },
});

describe("beside upstream's CRD", () => {
  test('v1 is the default, and equal apart from prose', () => {
    const { apiVersion, kind, metadata, spec } = upstream(/^preserveUnknownFields$/);
    expect(synth()).toEqual({ apiVersion, kind, metadata: expect.objectContaining(metadata), spec });
  });

  test('v1beta1 lacks only defaults and extensions', () => {
    const crd = synth({ apiVersion: 'v1beta1' });
    expect(crd.apiVersion).toBe('apiextensions.k8s.io/v1beta1');
    expect(crd.spec.validation).toEqual(upstream(/^(default$|x-kubernetes-)/).spec.versions[0].schema);
  });
});

describe.each([
  { apiVersion: 'v1', version: 'current', flags: ['--server-side', '--validate=strict'], defaultQps: 50 },
  { apiVersion: 'v1beta1', version: '1.20', flags: [], defaultQps: undefined },
] as const)('$apiVersion on the $version server', ({ apiVersion, version, flags, defaultQps }) => {
  const crd = synth({ apiVersion });
  const apply = ['apply', ...flags, '-f', '-'];
  let plane: ControlPlane;

  beforeAll(async () => {
    plane = await startControlPlane({ version, controllerManager: false });
    plane.kubectl(apply, asInput(crd));
    await eventually(() => plane.get(['klusterlets']));
  });
  afterAll(() => plane?.stop());

  test('the live object holds what we wrote', () => {
    const live = plane.get([`customresourcedefinitions.${apiVersion}.apiextensions.k8s.io`, crd.metadata.name]);
    expect(live).toMatchObject(crd);
  });

  test('takes a Klusterlet', () => {
    plane.kubectl(apply, asInput(klusterlet()));
    const live = plane.get(['klusterlet', 'klusterlet']);
    expect(live).toMatchObject(klusterlet());
    expect(live.spec.registrationConfiguration.kubeAPIQPS).toBe(defaultQps);
  });

  test('refuses a Klusterlet that breaks the schema', () => {
    const { status, stderr } = plane.tryKubectl(apply, asInput(klusterlet({ namespace: 'elsewhere' })));
    expect(status).toBe(1);
    expect(stderr).toContain('spec.namespace');
  });
});
