import { cloudLabels, DESCRIPTION, isExternal, networkPath } from './names';
import { connectorObject, type GcpObject } from './objects';
import type { GcpAddresses, GcpExistingZone, GcpOpenShiftClusterProps } from './props';

const TTL_SECONDS = 60;

export interface ApiRecord {
  readonly objectName: string;
  readonly dnsName: string;
  readonly address: keyof GcpAddresses;
  /** Absent for the private zone that is made here. */
  readonly zone?: GcpExistingZone;
}

const domainOf = ({ clusterName, baseDomain }: GcpOpenShiftClusterProps): string => `${clusterName}.${baseDomain}.`;

function apiRecords(props: GcpOpenShiftClusterProps): ApiRecord[] {
  if (props.userProvisionedDns) return [];
  const record = (suffix: string, host: string, address: keyof GcpAddresses, zone?: GcpExistingZone): ApiRecord => ({
    objectName: `${props.infraId}-${suffix}`,
    dnsName: `${host}.${domainOf(props)}`,
    address,
    zone,
  });
  return [
    record('api-int', 'api-int', 'apiInternal', props.privateZone),
    record('api-private', 'api', 'apiInternal', props.privateZone),
    ...(isExternal(props) ? [record('api-public', 'api', 'api', props.publicZone)] : []),
  ];
}

/** The records that are left out, because their address is not known yet. */
export const waitingRecords = (props: GcpOpenShiftClusterProps): ApiRecord[] =>
  apiRecords(props).filter(({ address }) => !props.addresses?.[address]);

/** The private zone, and the records whose address is known. */
export function dnsObjects(props: GcpOpenShiftClusterProps): GcpObject[] {
  const ownZone = `${props.infraId}-private-zone`;
  const records = apiRecords(props).flatMap(({ objectName, dnsName, address, zone }) => {
    const ip = props.addresses?.[address];
    if (!ip) return [];
    const project = zone?.project ?? props.project;
    // The bare name: Config Connector is reported not to find a zone by the path that its CRD describes.
    const managedZoneRef = zone ? { external: zone.name } : { name: ownZone };
    const spec = { name: dnsName, type: 'A', ttl: TTL_SECONDS, managedZoneRef, rrdatasRefs: [{ external: ip }] };
    return connectorObject(props, 'DNSRecordSet', objectName, spec, { project });
  });
  if (props.userProvisionedDns || props.privateZone) return records;
  const spec = {
    description: DESCRIPTION,
    dnsName: domainOf(props),
    visibility: 'private',
    // Cloud DNS takes only a network's full URL.
    privateVisibilityConfig: {
      networks: [{ networkRef: { external: `https://www.googleapis.com/compute/v1/${networkPath(props)}` } }],
    },
  };
  return [connectorObject(props, 'DNSManagedZone', ownZone, spec, { labels: cloudLabels(props) }), ...records];
}
