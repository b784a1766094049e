import { ExternalSecrets } from '../../src';

const secrets = new ExternalSecrets({ store: { name: 'vault' } });
const source = { namespace: 'vault', name: 'backup' };
const clusterName = 'edge';
const edge = { clusterName, hub: { server: 'https://hub.example.com:6443' }, secrets };
const infrastructureRef = { apiVersion: 'example.com/v1', kind: 'Infrastructure', name: 'edge' };
const provisioned = { clusterName, namespace: 'clusters', infrastructureRef };

/** Props for each public construct, with which it makes as many of its objects as it can. */
export const SAMPLES = {
  AgentNamespace: {},
  AgentPriorityClass: {},
  BootstrapAccountPolicy: {},
  Approver: { image: 'example.com/kfleet:1' },
  BootstrapAccount: { clusterName },
  BootstrapSecret: edge,
  ClusterApiCluster: provisioned,
  ClusterManager: {},
  ClusterManagerCrd: {},
  ClusterManagerOperator: {},
  GcpOpenShiftCluster: {
    ...provisioned,
    infraId: 'edge-x7k2p',
    phase: 'bootstrap',
    project: 'acme-edge',
    region: 'us-east1',
    baseDomain: 'example.com',
    controlPlane: { zones: ['us-east1-b'], image: 'projects/rhcos-cloud/global/images/rhcos' },
    publicZone: { name: 'public' },
    addresses: { api: '203.0.113.7', apiInternal: '10.0.0.2' },
  },
  Hub: {},
  HubRegistration: { clusterName, secrets, tokenGeneration: 2 },
  JujuController: { clusterName, secrets, name: 'apps', image: 'example.com/juju:3.6' },
  Klusterlet: { clusterName },
  KlusterletAgent: {
    ...edge,
    otherHubs: [source],
    managedKubeconfig: source,
    operator: { namespace: 'operators', tlsProfileSyncImage: 'example.com/sync:1' },
  },
  KlusterletCrd: {},
  KlusterletOperator: {},
  KubeconfigSecret: { name: 'backup', source, secrets },
  ManagedCluster: { clusterName },
  OcneCluster: {
    ...provisioned,
    version: 'v1.26.6',
    controlPlane: { infrastructureRef },
    machineDeployments: [{ name: 'workers', infrastructureRef }],
    machinePools: [{ name: 'pool', infrastructureRef }],
  },
  OperatorRbac: { tlsProfileSync: true },
  PullSecret: { secrets },
};
