import { mergeCertificates, parseCertificates } from '../../formats/certificates';
import { printable } from '../../formats/display';
import { messageOf } from '../../formats/text';
import type { KubeClient } from '../../kube';
import { secretsToStore, storeOf } from '../../output/ciphertext';
import { renderLive } from '../../output/render';
import { storeKeysOf } from '../../output/store-keys';
import type { ClusterPlan } from '../../plan/cluster';
import type { FleetPlan } from '../../plan/fleet';
import type { StoreKey } from '../../secrets/store-keys';
import type { CredentialTemplate } from '../../secrets/template';
import { templateIn } from '../delivery/once';
import { whyLagging } from '../delivery/status';
import { credentialsWorkOf, deliveredToken } from '../delivery/work';
import { withoutHubsDown } from '../hubs';
import { choosesAll, selectClusters, type Selection } from '../selection';
import type { Failure, Session } from '../session';
import { isTokenDue, readToken } from '../tokens';
import { whyDue } from './assess';
import { cipherFor } from './ciphers';

export interface CredentialStatus {
  readonly name: string;
  readonly provider: string;
  /** RFC 3339, "never", or absent when the files do not tell. */
  tokenExpires?: string;
  readonly cas: readonly { readonly subject: string; readonly expires: string }[];
  /** Under `external-secrets`: the keys that are read for the cluster. */
  readonly storeKeys?: readonly StoreKey[];
  /** What needs doing, and why. */
  readonly due: string[];
}

// Enough to move a fleet to a new CA ring by ring.
const CA_NOTICE_MS = 60 * 24 * 3600 * 1000;

function fromInventory(fleet: FleetPlan, plan: ClusterPlan, now: Date): CredentialStatus {
  const [{ name, secrets }, { hub }] = [plan, plan.agent];
  const bundle = mergeCertificates(hub?.caData, hub?.grpc?.caData);
  const cas = (bundle ? parseCertificates(bundle) : []).map(({ subject, expires }) => ({
    subject: printable(subject),
    expires,
  }));
  const due = cas
    .filter(({ expires }) => Date.parse(expires) - now.getTime() < CA_NOTICE_MS)
    .map(({ subject, expires }) => `the CA ${subject} expires at ${expires}`);
  return {
    name,
    provider: secrets.provider,
    ...(secrets.provider === 'external-secrets' && { tokenExpires: 'never', storeKeys: storeKeysOf(fleet, plan) }),
    cas,
    due,
  };
}

/** Under the provider `hub`, the token is in the cluster's work. */
async function assessDelivery(
  hub: KubeClient,
  template: CredentialTemplate,
  row: CredentialStatus,
  now: Date,
): Promise<void> {
  const work = await hub.get(credentialsWorkOf(template));
  const token = readToken(deliveredToken(work, template) ?? '');
  row.tokenExpires = token?.expires;
  const expiry = token && isTokenDue(token, now) ? `its token expires at ${token.expires ?? ''}` : undefined;
  const reason = whyLagging(template, work, now) ?? expiry;
  if (reason) row.due.push(`${reason}: see the approver's log, or run kfleet apply`);
}

/** Needs no key. Where the hub's context is at hand, it also asks whether each token and source Secret is current. */
export async function credentialStatus(
  session: Session,
  fleet: FleetPlan,
  selection: Selection,
  { offline = false, now = new Date() },
): Promise<{ clusters: CredentialStatus[]; warnings: string[]; failures: Failure[] }> {
  const ofClusters = selectClusters(fleet, selection).map((plan) => ({
    name: plan.name,
    plan,
    row: fromInventory(fleet, plan, now),
    toStore: secretsToStore(fleet, plan),
  }));
  const ofHub = (choosesAll(selection) ? fleet.hubs : []).flatMap((hub) =>
    secretsToStore(hub).map((wanted) => {
      const row: CredentialStatus = { name: storeOf(hub), provider: wanted.provider, cas: [], due: [] };
      return { name: row.name, plan: hub, row, toStore: [wanted] };
    }),
  );
  const rows = [...ofHub, ...ofClusters];
  const warnings = new Set<string>();
  const hubOf = async (plan: Pick<FleetPlan, 'hubContext'>): Promise<KubeClient | undefined> => {
    try {
      return offline ? undefined : await session.hub(plan);
    } catch (error) {
      warnings.add(
        `The hub was not contacted, so a revoked token or a changed Secret there would go unnoticed. ${messageOf(error)}`,
      );
      return undefined;
    }
  };
  const asking = new Set<(typeof rows)[number]>();
  for (const each of rows)
    if ((each.toStore.length > 0 || each.row.provider === 'hub') && (await hubOf(each.plan))) asking.add(each);
  const { reached, failures } = await withoutHubsDown(session, fleet, [...asking], ({ plan }) => plan);
  const answered = new Set(reached);
  const checked = rows.filter((each) => answered.has(each) || !asking.has(each));
  const cipher = cipherFor(fleet, session.options);
  const ofRecords = await session.forEach(
    checked.filter(({ toStore }) => toStore.length > 0),
    async ({ plan, row, toStore }) => {
      const token = toStore.map(({ record }) => record?.token).find(Boolean);
      row.tokenExpires = token && (token.expires ?? 'never');
      const assessor = {
        cipher,
        hub: await hubOf(plan),
        now,
        files: new Map<string, string>(),
        refresh: false,
      };
      for (const wanted of toStore)
        row.due.push(
          ...(await whyDue(wanted, assessor)).map((reason) => `Secret ${wanted.secret.metadata.name}: ${reason}`),
        );
      return 'checked';
    },
  );
  const delivered = ofClusters.filter((each) => each.plan.secrets.provider === 'hub' && answered.has(each));
  const filesOf =
    delivered.length > 0
      ? renderLive(
          fleet,
          delivered.map(({ plan }) => plan),
        )
      : undefined;
  const ofDeliveries = await session.forEach(delivered, async ({ name, plan, row }) => {
    const [hub, template] = [await hubOf(plan), templateIn(filesOf?.(plan).byCluster.get(name)?.hub ?? [])];
    if (hub && template?.isAccepted && template.secrets.length > 0) await assessDelivery(hub, template, row, now);
    return 'checked';
  });
  failures.push(...ofRecords, ...ofDeliveries);
  return { clusters: checked.map(({ row }) => row), warnings: [...warnings], failures };
}
