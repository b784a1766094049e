import { isIPv4 } from 'node:net';
import { overlap, parseCidr } from '../cidr';
import { accountId, bucketName, instanceGroupName } from './names';
import { LONGEST_PREFIX } from './network';
import { GCP_DEFAULTS } from './props';
import type { GcpClusterSpec } from './schema';
import { ACCOUNT_ID, isZoneOf, REGION, RESOURCE_NAME } from './syntax';

type Path = (string | number)[];
type Breach = (path: Path, says: string, remedy: string) => void;

const PLATFORM = ['platform', 'gcp'];
const LONGEST_DNS_NAME = 253;
const NEW_ID = 'Give the cluster another name in install-config.yaml, and copy infraID from the new metadata.json.';

// The accounts' IDs are the tightest limit: an infraID that suits them leaves room for every other suffix but a zone.
function checkNames(clusterName: string, { infraID, baseDomain }: GcpClusterSpec, breach: Breach): void {
  const account = accountId(infraID, 'master');
  if (!ACCOUNT_ID.pattern.test(account) || infraID.endsWith('-')) {
    const says = `is $value, but it and the service account's ID made of it must be ${ACCOUNT_ID.description}`;
    breach(['infraID'], `${says}, with -m at the ID's end`, NEW_ID);
  } else if (/^goog|g[o0]{2}gle/.test(infraID)) {
    breach(['infraID'], `gives the bucket the name ${bucketName(infraID)}, which Google keeps for itself`, NEW_ID);
  }
  if (baseDomain.split('.').some((label) => label.length > 63)) {
    breach(['baseDomain'], 'has a part of more than 63 characters', 'Correct the domain.');
  } else if (`api-int.${clusterName}.${baseDomain}`.length > LONGEST_DNS_NAME) {
    breach(['baseDomain'], `makes the name of api-int longer than ${LONGEST_DNS_NAME} characters`, 'Shorten it.');
  }
}

function checkZones({ infraID, platform, controlPlane, compute = [] }: GcpClusterSpec, breach: Breach): void {
  const { region } = platform.gcp;
  if (!REGION.pattern.test(region)) return;
  const checkPool = (pool: Path, zones: readonly string[] = []): void => {
    zones.forEach((zone, index) => {
      const path = [...pool, ...PLATFORM, 'zones', index];
      if (!isZoneOf(region, zone)) {
        breach(path, `is $value, which is not a zone of ${region}`, `Use one such as ${region}-b.`);
      } else if (zones.indexOf(zone) < index) {
        breach(path, 'repeats $value', 'Keep one of the entries.');
      } else if (
        ACCOUNT_ID.pattern.test(accountId(infraID, 'master')) &&
        !RESOURCE_NAME.pattern.test(instanceGroupName(infraID, zone))
      ) {
        breach(path, `makes the name ${instanceGroupName(infraID, zone)} longer than 63 characters`, NEW_ID);
      }
    });
  };
  checkPool(['controlPlane'], controlPlane.platform.gcp.zones);
  compute.forEach((pool, index) => {
    checkPool(['compute', index], pool.platform?.gcp.zones);
  });
}

function checkRanges({ networking, platform, addresses }: GcpClusterSpec, breach: Breach): void {
  const given = networking?.machineNetwork ?? [];
  const texts = given.length ? given.map(({ cidr }) => cidr) : [GCP_DEFAULTS.machineCidr];
  const ranges = texts.map(parseCidr);
  const isNew = platform.gcp.network === undefined;
  ranges.forEach((range, index) => {
    if (!range) return;
    const path = ['networking', 'machineNetwork', index, 'cidr'];
    if (index === 0 && range.family !== 4) {
      breach(path, 'is $value, but the first machine network must be IPv4', 'Put an IPv4 range first.');
    } else if (index === 0 && isNew && range.prefixLength > LONGEST_PREFIX) {
      breach(path, 'is $value, which is too small for two subnets', `Use a /${LONGEST_PREFIX} or a larger range.`);
    } else if (ranges.slice(0, index).some((other) => other && overlap(range, other))) {
      breach(path, 'is $value, which overlaps an earlier machine network', 'Keep one of the entries.');
    }
  });
  const { api, apiInternal = '' } = addresses ?? {};
  const internal = isIPv4(apiInternal) && parseCidr(`${apiInternal}/32`);
  if (!internal || ranges[0]?.family !== 4) return;
  if (!ranges.some((range) => !range || overlap(range, internal))) {
    const says = `is $value, which is outside the machine network ${texts.join(', ')}`;
    breach(['addresses', 'apiInternal'], says, "Give the internal load balancer's IP.");
  } else if (api === apiInternal) {
    breach(['addresses', 'api'], 'is the same as apiInternal', "Give the public load balancer's IP.");
  }
}

function checkNetwork({ platform: { gcp } }: GcpClusterSpec, breach: Breach): void {
  const subnets = ['controlPlaneSubnet', 'computeSubnet'] as const;
  const missing = subnets.filter((key) => gcp[key] === undefined);
  if (gcp.network === undefined) {
    for (const key of ['networkProjectID', ...subnets] as const) {
      if (gcp[key] !== undefined) breach([...PLATFORM, key], 'needs an existing network', 'Add network, or remove it.');
    }
  } else if (missing.length) {
    breach([...PLATFORM, 'network'], `is an existing one, so it needs ${missing.join(' and ')}`, 'Name both subnets.');
  }
  if (gcp.networkProjectID === gcp.projectID) {
    breach([...PLATFORM, 'networkProjectID'], 'is the same as projectID, so the VPC is not shared', 'Remove it.');
  }
}

function checkDns({ publish, platform: { gcp } }: GcpClusterSpec, breach: Breach): void {
  if (gcp.userProvisionedDNS === 'Enabled') return;
  if (publish !== 'Internal' && !gcp.dns?.publicZone) {
    const remedy = 'Name the zone of baseDomain there, or set publish: Internal or userProvisionedDNS: Enabled.';
    breach(PLATFORM, 'has no dns.publicZone, which External publishing needs', remedy);
  }
  if (gcp.dns?.privateZone && gcp.networkProjectID === undefined) {
    breach([...PLATFORM, 'dns', 'privateZone'], 'is only for a shared VPC', 'Remove it, or add networkProjectID.');
  }
}

/** The rules that span fields. Paths start in `spec`. */
export function checkGcpCluster(clusterName: string, spec: GcpClusterSpec, breach: Breach): void {
  checkNames(clusterName, spec, breach);
  for (const check of [checkZones, checkRanges, checkNetwork, checkDns]) check(spec, breach);
}
