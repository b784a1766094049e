import { DESCRIPTION, isExternal, networkPath, networkProject } from './names';
import { connectorObject, type GcpObject } from './objects';
import { GCP_DEFAULTS, type GcpOpenShiftClusterProps } from './props';

const ANYWHERE = '0.0.0.0/0';
const HEALTH_CHECKERS = ['35.191.0.0/16', '130.211.0.0/22'];
const PUBLIC_HEALTH_CHECKERS = ['209.85.152.0/22', '209.85.204.0/22'];

const tcp = (...ports: string[]) => ({ protocol: 'tcp', ports });
const udp = (...ports: string[]) => ({ protocol: 'udp', ports });
const SSH_AND_PING = [tcp('22'), { protocol: 'icmp' }];

const machineRange = ({ machineCidr = GCP_DEFAULTS.machineCidr }: GcpOpenShiftClusterProps): string => machineCidr;
const clientRange = (props: GcpOpenShiftClusterProps): string => (isExternal(props) ? ANYWHERE : machineRange(props));

function rule(props: GcpOpenShiftClusterProps, suffix: string, spec: object, isTemporary = false): GcpObject {
  const common = { description: DESCRIPTION, direction: 'INGRESS', networkRef: { external: networkPath(props) } };
  const options = { project: networkProject(props), isTemporary };
  return connectorObject(props, 'ComputeFirewall', `${props.infraId}-${suffix}`, { ...common, ...spec }, options);
}

/** The bootstrap machine has no tag of its own, so this opens the whole control plane. */
export function bootstrapSshRule(props: GcpOpenShiftClusterProps): GcpObject {
  const targetTags = [`${props.infraId}-control-plane`];
  return rule(props, 'bootstrap-in-ssh', { allow: SSH_AND_PING, sourceRanges: [clientRange(props)], targetTags }, true);
}

/** The installer's lasting rules. Cluster API Provider GCP owns two more, which start with `allow-`. */
export function firewallRules(props: GcpOpenShiftClusterProps): GcpObject[] {
  const masters = [`${props.infraId}-control-plane`];
  const nodes = [`${props.infraId}-worker`, ...masters];
  const rules = {
    'control-plane': { allow: [tcp('22623', '10257', '10259')], sourceTags: nodes, targetTags: masters },
    etcd: { allow: [tcp('2379-2380')], sourceTags: masters, targetTags: masters },
    'health-checks': {
      allow: [tcp('6080', '6443', '22624')],
      sourceRanges: [...HEALTH_CHECKERS, ...(isExternal(props) ? PUBLIC_HEALTH_CHECKERS : [])],
      targetTags: masters,
    },
    'internal-cluster': {
      allow: [
        tcp('30000-32767', '9000-9999', '10250'),
        udp('30000-32767', '9000-9999', '4789', '6081', '500', '4500'),
        { protocol: 'esp' },
      ],
      sourceTags: nodes,
      targetTags: nodes,
    },
    // The installer gives a public API no source, which means anywhere. A reviewer should see that.
    api: { allow: [tcp('6443')], sourceRanges: [clientRange(props)], targetTags: masters },
    'internal-network': { allow: SSH_AND_PING, sourceRanges: [machineRange(props)], targetTags: nodes },
  };
  return Object.entries(rules).map(([suffix, spec]) => rule(props, suffix, spec));
}
