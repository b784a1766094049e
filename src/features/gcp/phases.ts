import { accounts } from './accounts';
import { dnsObjects } from './dns';
import { bootstrapSshRule, firewallRules } from './firewall';
import { bootstrapMachine, masterMachines } from './machines';
import { bucketName, cloudLabels } from './names';
import { gcpCluster } from './network';
import { connectorObject, type GcpObject } from './objects';
import type { GcpOpenShiftClusterProps } from './props';

function bootstrapBucket(props: GcpOpenShiftClusterProps): GcpObject {
  const spec = {
    location: props.region,
    uniformBucketLevelAccess: true,
    // The Ignition file holds the cluster's keys: it must never be public, nor linger after its deletion.
    publicAccessPrevention: 'enforced',
    softDeletePolicy: { retentionDurationSeconds: 0 },
  };
  return connectorObject(props, 'StorageBucket', bucketName(props.infraId), spec, {
    labels: cloudLabels(props),
    annotations: { 'cnrm.cloud.google.com/force-destroy': 'true' },
    isTemporary: true,
  });
}

/** What the last phase drops. The bucket comes before the machine, since the Ignition file must be in it by then. */
export const bootstrapObjects = (props: GcpOpenShiftClusterProps): GcpObject[] => [
  bootstrapSshRule(props),
  bootstrapBucket(props),
  ...(props.phase === 'infrastructure' ? [] : bootstrapMachine(props)),
];

/**
 * The objects of the cluster's phase but the Cluster, by file. All are in one sync wave: the controllers retry until
 * what they need is there, whereas a later wave would wait for a Cluster that is healthy only once it has machines.
 */
export const gcpObjects = (props: GcpOpenShiftClusterProps): Record<string, GcpObject[]> => ({
  '20-accounts': accounts(props),
  '30-network': [gcpCluster(props)],
  '40-firewall': firewallRules(props),
  '45-dns': dnsObjects(props),
  '50-bootstrap': props.phase === 'complete' ? [] : bootstrapObjects(props),
  '60-control-plane': props.phase === 'infrastructure' ? [] : masterMachines(props),
});
