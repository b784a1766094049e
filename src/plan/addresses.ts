import type { Field } from '../inventory/field';
import { type AgentScope, nameOf } from './scope';

type Address = Field<string | undefined>;

// As URL spells them, which covers the other spellings of an IP address.
const LOOPBACK = /^((.*\.)?localhost(\.localdomain)?\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\])$/;
const EKS = /\.eks\.amazonaws\.com(\.cn)?$|\.eks-cluster\.[^.]+\.api\.aws$/;

/** @param address a URL, or a host and a port */
function hostOf(address = ''): string {
  const url = `https://${address.replace(/^\w+:\/\//, '')}`;
  return URL.canParse(url) ? new URL(url).hostname : '';
}

/** Such an address works from a laptop, as with kind or a port forward, and so gets copied from its kubeconfig. */
export function warnOfLoopback(scope: AgentScope, address: Address, name = nameOf(address)): void {
  const host = hostOf(address.value);
  if (!LOOPBACK.test(host)) return;
  const message = `${name} has the loopback address ${host}, at which a pod reaches only itself.`;
  scope.warn(address, message, 'Give an address that pods can reach.');
}

export function warnOfEksHub(scope: AgentScope, server: Address): void {
  const driver = scope.config.value.registrationDriver?.authType ?? 'csr';
  if (driver !== 'csr' || !scope.knowsConfig || !EKS.test(hostOf(server.value))) return;
  const message = `${nameOf(server)} is on EKS, which approves an agent's certificate request but never signs it.`;
  scope.warn(server, message, 'Choose the registrationDriver awsirsa or grpc in a KlusterletConfig.');
}
