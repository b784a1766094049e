import { agentSecrets } from '../constructs/agent';
import { parseCertificates } from '../formats/certificates';
import { remember } from '../formats/memo';
import { readText, whyUnreadable } from '../inventory/files';
import { type Problem, Problems } from '../inventory/problems';
import type { ClusterPlan } from '../plan/cluster';
import type { FleetPlan } from '../plan/fleet';
import { type SecretsPlan, storesCiphertext } from '../plan/provider';
import { hasHole, type SecretDescription } from '../secrets/secret';
import { recordPath, type StoredRecord, StoredSecrets, type Wanted, whyStale } from '../secrets/stored';
import { sourceSecrets } from '../features/provision/output';
import { readRecord } from './records';

/** One Secret that a cluster needs as ciphertext, and what is stored for it. */
export interface Slot extends Wanted {
  /** The settings of the cluster that opens it. */
  readonly secrets: SecretsPlan;
  readonly path: string;
  readonly record?: StoredRecord;
}

export function sealingRecipients(certFile: string): string[] {
  try {
    return parseCertificates(readText(certFile))
      .slice(0, 1)
      .map(({ fingerprint }) => `certificate sha256:${fingerprint}`);
  } catch (cause) {
    throw new Error(`The sealing certificate ${certFile} cannot be used: ${whyUnreadable(cause)}.`, { cause });
  }
}

function slotOf(
  fleet: FleetPlan,
  { name, secrets, registration }: ClusterPlan,
  secret: SecretDescription,
): Slot | undefined {
  if ((secrets.provider !== 'sops' && secrets.provider !== 'sealed-secrets') || !hasHole(secret)) return undefined;
  const path = recordPath(fleet.storeFolder, name, secret);
  return {
    provider: secrets.provider,
    secrets,
    secret,
    tokenGeneration: registration.tokenGeneration,
    path,
    record: readRecord(path),
  };
}

/** The provider that hands on a cluster's ciphertext, as far as it is current. */
export function storedSecretsOf(fleet: FleetPlan, cluster: ClusterPlan): StoredSecrets {
  return new StoredSecrets((secret) => {
    const slot = slotOf(fleet, cluster, secret);
    return slot && whyStale(slot.record, slot).length === 0 ? slot.record : undefined;
  });
}

export function slotsOf(fleet: FleetPlan, cluster: ClusterPlan): Slot[] {
  if (!storesCiphertext(cluster)) return [];
  const forManagement = { ...cluster, secrets: cluster.provision?.secrets ?? cluster.secrets };
  return [
    ...[...agentSecrets(cluster.agent).values()].flatMap((secret) => slotOf(fleet, cluster, secret) ?? []),
    ...[...sourceSecrets(cluster).values()].flatMap((secret) => slotOf(fleet, forManagement, secret) ?? []),
  ];
}

/**
 * In pull mode each cluster holds a private key, and can read the whole repository. A key that all have in common may be
 * an administrator's, so what counts is whether a cluster has one of its own.
 */
function warnOfSharedKeys(fleet: FleetPlan, keysOf: ReadonlyMap<ClusterPlan, string[]>, problems: Problems): void {
  const holders = new Map<string, Set<string>>();
  for (const [{ name, host }, keys] of keysOf)
    for (const key of keys) remember(holders, key, () => new Set<string>()).add(host ?? name);
  for (const [{ name, destination }, keys] of keysOf) {
    if (destination?.kind !== 'pull' || keys.some((key) => holders.get(key)?.size === 1)) continue;
    const message = 'A cluster that pulls shares its SOPS key with others, so it can read their tokens.';
    problems.add(
      'warning',
      fleet.positionOf(name),
      message,
      'Give each a rule and a key of its own in .sops.yaml.',
      name,
    );
  }
}

/** What is wrong with the stored ciphertext. A pending cluster needs none yet. */
export function checkCiphertext(fleet: FleetPlan): Problem[] {
  const problems = new Problems();
  const keysOf = new Map<ClusterPlan, string[]>();
  for (const cluster of fleet.clusters.filter((each) => storesCiphertext(each) && !each.isPending)) {
    const { name } = cluster;
    const refuse = (message: string, remedy: string): void => {
      problems.add('error', fleet.positionOf(name), message, remedy, name);
    };
    for (const slot of slotsOf(fleet, cluster)) {
      const { secrets } = slot;
      let recipients: string[] | undefined;
      try {
        recipients = secrets.provider === 'sealed-secrets' ? sealingRecipients(secrets.certFile) : undefined;
      } catch (error) {
        refuse(whyUnreadable(error), 'Save the output of kubeseal --fetch-cert there.');
      }
      const [reasons, secret] = [whyStale(slot.record, { ...slot, recipients }), slot.secret.metadata.name];
      if (!slot.record) {
        const remedy =
          'Run kfleet credentials sync. To merge its half on the hub first, annotate a new cluster kfleet/pending: "true".';
        refuse(`No ciphertext of Secret ${secret} is stored, or its file is damaged.`, remedy);
      } else if (reasons.length > 0) {
        refuse(`The ciphertext of Secret ${secret} is stale: ${reasons.join('; ')}.`, 'Run kfleet credentials sync.');
      } else if (slot.provider === 'sops' && secrets === cluster.secrets) {
        remember(keysOf, cluster, () => []).push(...slot.record.recipients);
      }
    }
  }
  warnOfSharedKeys(fleet, keysOf, problems);
  return problems.list();
}
