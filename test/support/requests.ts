import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratch } from './workspace';

export const OCM = 'system:open-cluster-management';

/** Both organisations share one multi-valued RDN, as Go writes them for a real agent. */
export const agentSubject = (cluster) => `/O=${OCM}:${cluster}+O=${OCM}:managed-clusters/CN=${OCM}:${cluster}:agent`;

export function requestPem(subject) {
  const folder = scratch({ 'openssl.cnf': '[req]\ndistinguished_name = req\n' });
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', join(folder, 'key')];
  const args = ['req', '-new', '-config', join(folder, 'openssl.cnf'), ...key, '-multivalue-rdn', '-subj', subject];
  return execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe' });
}

/** What the agent of `cluster` files. */
export const agentRequest = (name, cluster, { subject = agentSubject(cluster), ...spec } = {}) => ({
  apiVersion: 'certificates.k8s.io/v1',
  kind: 'CertificateSigningRequest',
  metadata: { name, labels: { 'open-cluster-management.io/cluster-name': cluster } },
  spec: {
    request: btoa(requestPem(subject)),
    signerName: 'kubernetes.io/kube-apiserver-client',
    usages: ['digital signature', 'key encipherment', 'client auth'],
    ...spec,
  },
});
