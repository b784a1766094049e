import { join } from 'node:path';
import { BootstrapAccount } from '../../constructs/hub-registration';
import { piece } from '../../constructs/part';
import { suggest } from '../../formats/nearest';
import { count } from '../../formats/text';
import { type KubeClient, parseManifest } from '../../kube';
import { type Slot, slotsOf, storesCiphertext } from '../../output/ciphertext';
import { Renderer } from '../../output/renderer';
import type { ClusterPlan } from '../../plan/cluster';
import type { FleetPlan } from '../../plan/fleet';
import { credentialId, fillText, holesOf, mapData } from '../../secrets/secret';
import { outlineOf, RECORD_VERSION, type StoredRecord } from '../../secrets/stored';
import { choosesAll, type Failure, hubContextOf, selectClusters, type Selection, type Session } from '../session';
import { Applier } from '../steps';
import { obtainToken, outdatedTokenSecrets, readToken } from '../tokens';
import { cipherFor, whyDue } from './assess';
import type { Cipher } from './ciphers';
import { removeOtherRecords, storedClusters, writeRecord } from './records';
import { fetchCredential, type FileCredentials, type FilePolicy, sourceName } from './sources';

export interface SyncReport {
  readonly stored: {
    readonly cluster: string;
    readonly secret: string;
    readonly reasons: string[];
    readonly tokenExpires?: string;
  }[];
  /** Records that no cluster needs any more. */
  readonly removed: string[];
  readonly failures: Failure[];
}

const credentialsOf = ({ secret }: Slot) => holesOf(secret).map(({ credential }) => credential);

async function encryptSlot(
  slot: Slot,
  cipher: Cipher,
  hub: KubeClient,
  files: FileCredentials,
  signal?: AbortSignal,
): Promise<StoredRecord> {
  const [values, sources] = [new Map<string, string>(), {} as StoredRecord['sources']];
  let token: StoredRecord['token'];
  for (const credential of credentialsOf(slot)) {
    if (credential.kind === 'token') {
      const value = await obtainToken(
        hub,
        { clusterName: credential.clusterName, generation: slot.tokenGeneration },
        signal,
      );
      values.set(credentialId(credential), value);
      token = { ...readToken(value), generation: slot.tokenGeneration };
    } else {
      const { value, source } = await fetchCredential(hub, files, credential);
      values.set(credentialId(credential), value);
      sources[sourceName(credential)] = source;
    }
  }
  const texts = mapData(slot.secret, (text) =>
    fillText(text, (credential) => values.get(credentialId(credential)) ?? ''),
  );
  const encrypted = await cipher.encrypt(slot, texts, [...values.values()]);
  return {
    version: RECORD_VERSION,
    provider: slot.provider,
    secret: outlineOf(slot.secret),
    token,
    sources,
    ...encrypted,
  };
}

function refuseUnusedFiles(slots: readonly Slot[], files: FileCredentials): void {
  const needed = new Set(
    slots.flatMap(credentialsOf).flatMap((each) => (each.kind === 'secret' ? sourceName(each) : [])),
  );
  const unused = [...files.keys()].find((name) => !needed.has(name));
  if (unused)
    throw new Error(`None of these clusters needs Secret ${unused}. ${suggest(unused, needed, 'Check --from-file.')}`);
}

/** Brings the stored ciphertext up to date. Each Secret is stored as soon as it is encrypted, so a failure loses nothing. */
export async function syncCredentials(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
  policy: FilePolicy,
): Promise<SyncReport> {
  const chosen = selectClusters(fleet, selection)
    .filter(storesCiphertext)
    .map((plan) => ({ name: plan.name, plan, slots: slotsOf(fleet, plan) }));
  for (const { plan } of chosen) hubContextOf(plan);
  refuseUnusedFiles(
    chosen.flatMap(({ slots }) => slots),
    policy.files,
  );
  const report: SyncReport = { stored: [], removed: [], failures: [] };
  const renderer = new Renderer();

  const syncOne = async ({
    name,
    plan,
    slots,
  }: {
    name: string;
    plan: ClusterPlan;
    slots: Slot[];
  }): Promise<string> => {
    const [hub, cipher] = [await session.hub(plan), cipherFor(session, fleet, plan)];
    // A missing program or rule shows before anything is written to the hub.
    if (slots[0] && !slots[0].record) await cipher.recipients(slots[0]);
    const onHub = new Applier(hub, 'hub', { plan: false, force: false }, []);
    const account = renderer.render({ id: 'account', pieces: [piece(BootstrapAccount, { clusterName: name })] });
    for (const object of parseManifest(account ?? '')) if (!(await hub.get(object))) await onHub.apply(object);
    let stored = 0;
    for (const slot of slots) {
      const reasons = await whyDue(slot, { ...policy, cipher, hub, now: new Date() });
      if (reasons.length === 0) continue;
      const record = await encryptSlot(slot, cipher, hub, policy.files, session.options.signal);
      writeRecord(slot.path, record);
      report.stored.push({ cluster: name, secret: record.secret.name, reasons, tokenExpires: record.token?.expires });
      stored++;
    }
    const wanted = { clusterName: name, generation: plan.registration.tokenGeneration };
    for (const secret of await outdatedTokenSecrets(hub, wanted)) await onHub.remove(secret, 'its token is revoked');
    report.removed.push(
      ...removeOtherRecords(
        join(fleet.storeFolder, name),
        slots.map(({ path }) => path),
      ),
    );
    return stored === 0 ? 'current' : `${count(stored, 'Secret')} stored`;
  };
  report.failures.push(...(await session.forEach(chosen, syncOne)));

  if (choosesAll(selection) && report.failures.length === 0) {
    const names = new Set(chosen.map(({ name }) => name));
    const departed = storedClusters(fleet.storeFolder).filter((name) => !names.has(name));
    report.removed.push(...departed.flatMap((name) => removeOtherRecords(join(fleet.storeFolder, name), [])));
  }
  return report;
}
