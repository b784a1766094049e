import { isIPv4 } from 'node:net';
import { parseDocument } from 'yaml';
import { fromBase64, parseCertificates, toBase64 } from '../../formats/certificates';
import { isMap } from '../../formats/text';
import { jsonOrNothing, listAt, textAt } from '../../formats/values';
import type { GcpAddresses } from './props';

// The inputs here are credentials. Parsers quote what they fail on, so their errors are never passed on.

const INFRASTRUCTURE_FILE = '/opt/openshift/manifests/cluster-infrastructure-02-config.yml';
const DATA_URL = 'data:text/plain;charset=utf-8;base64,';
const BALANCER_CONFIG = ['status', 'platformStatus', 'gcp', 'cloudLoadBalancerConfig'];

export interface EditedIgnition {
  readonly text: string;
  /** Set when the text was left as it was given. */
  readonly unchangedBecause?: string;
}

function parseIgnition(text: string): unknown {
  const config = jsonOrNothing(text);
  if (config === undefined)
    throw new Error('The Ignition file is not JSON. Give the bootstrap.ign that openshift-install wrote.');
  if (textAt(config, 'ignition', 'version')) return config;
  throw new Error('The Ignition file has no ignition.version. Give the bootstrap.ign that openshift-install wrote.');
}

/** Tells a cluster that serves its own DNS where its load balancers are. */
export function withLoadBalancerIps(text: string, { api, apiInternal }: GcpAddresses): EditedIgnition {
  for (const [balancer, ip] of Object.entries({ public: api, internal: apiInternal })) {
    if (ip !== undefined && !isIPv4(ip)) throw new Error(`The ${balancer} load balancer's IP is not an IPv4 address.`);
  }
  const config = parseIgnition(text);
  const file = listAt(config, 'storage', 'files').find((each) => textAt(each, 'path') === INFRASTRUCTURE_FILE);
  if (!isMap(file)) return { text, unchangedBecause: `it does not hold ${INFRASTRUCTURE_FILE}` };
  const { contents } = file;
  const source = textAt(contents, 'source');
  if (!isMap(contents) || !source?.startsWith(DATA_URL) || contents.compression) {
    throw new Error(`${INFRASTRUCTURE_FILE} is not embedded as uncompressed base64 text in the Ignition file.`);
  }
  const manifest = parseDocument(fromBase64(source.slice(DATA_URL.length)), { version: '1.1' });
  if (manifest.errors.length) throw new Error(`${INFRASTRUCTURE_FILE} in the Ignition file is not valid YAML.`);
  if (manifest.getIn([...BALANCER_CONFIG, 'dnsType']) !== 'ClusterHosted') {
    return { text, unchangedBecause: 'its dnsType is not ClusterHosted, as userProvisionedDNS would make it' };
  }
  const hosted = [...BALANCER_CONFIG, 'clusterHosted'];
  if (!isMap(manifest.getIn(hosted))) manifest.setIn(hosted, manifest.createNode({}));
  if (api) manifest.setIn([...hosted, 'apiLoadBalancerIPs'], [api]);
  if (apiInternal) manifest.setIn([...hosted, 'apiIntLoadBalancerIPs'], [apiInternal]);
  contents.source = DATA_URL + toBase64(manifest.toString({ lineWidth: 0 }));
  // A hash of the old content would stop the machine from booting.
  delete contents.verification;
  return { text: `${JSON.stringify(config)}\n` };
}

/** The configuration that fits into instance metadata, and has the machine fetch the real one. */
export function pointerShim(signedUrl: string, trustBundle?: string): string {
  const source = signedUrl.trim();
  if (!/^https:\/\/\S+$/.test(source) || !URL.canParse(source)) {
    throw new Error('The signed URL must be one https URL, with nothing around it.');
  }
  const certificates = trustBundle === undefined ? undefined : parseCertificates(trustBundle);
  const certificateAuthorities = certificates?.map(({ pem }) => ({ source: DATA_URL + toBase64(pem) }));
  const security = certificateAuthorities && { tls: { certificateAuthorities } };
  return `${JSON.stringify({ ignition: { config: { replace: { source } }, security, version: '3.2.0' } })}\n`;
}
