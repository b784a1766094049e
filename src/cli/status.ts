import { type Command, Option } from 'commander';
import { printable, printableJson } from '../formats/display';
import { table } from '../formats/text';
import type { ClusterStatus, StatusReport } from '../operations/status';
import type { ExitCode, Io } from './io';
import { conclude, liveCommand, type LiveFlags, runLive } from './live';
import { examples } from './options';

const UNKNOWN = '-';
const yesOrNo = (value: boolean | undefined): string => (value === undefined ? UNKNOWN : value ? 'yes' : 'no');

function row({
  name,
  accepted,
  joined,
  available,
  agentVersion,
  wantedVersion,
  serverVersion,
  drift,
  pendingRequests,
}: ClusterStatus): string[] {
  const agent = agentVersion === wantedVersion ? agentVersion : `${agentVersion ?? UNKNOWN} (wants ${wantedVersion})`;
  const counts = [drift, pendingRequests].map((list) => String(list?.length ?? UNKNOWN));
  return [name, ...[accepted, joined, available].map(yesOrNo), agent, serverVersion ?? UNKNOWN, ...counts];
}

function details({ name, drift = [], pendingRequests = [], nodeGroups = {} }: ClusterStatus): string[] {
  const verbs: Record<string, string> = { created: 'is missing', deleted: 'should be gone' };
  return [
    ...drift.map(
      ({ side, object, outcome, detail }) =>
        `${object} on the ${side} ${verbs[outcome] ?? 'differs'}${detail ? ` (${detail})` : ''}`,
    ),
    ...pendingRequests.map((request) => `request ${request.name} is pending, filed by ${request.requester}`),
    ...Object.entries(nodeGroups).map(([group, versions]) =>
      printable(`${group ? `node group ${group}` : 'nodes in no group'}: ${versions.join(', ')}`),
    ),
  ].map((line) => `${name}: ${line}\n`);
}

function formatStatus({ clusters, unknown }: StatusReport): string {
  const header = ['CLUSTER', 'ACCEPTED', 'JOINED', 'AVAILABLE', 'AGENT', 'SERVER', 'DRIFT', 'PENDING'];
  const strangers = unknown.length > 0 ? `On the hub, but not in the inventory: ${unknown.join(', ')}\n` : '';
  return [table([header, ...clusters.map(row)]), clusters.flatMap(details).join(''), strangers]
    .filter(Boolean)
    .join('\n');
}

export function addStatus(program: Command, io: Io, finish: (code: ExitCode) => void): void {
  liveCommand(program, 'status')
    .summary('show which clusters have joined, and which differ from the inventory')
    .description('Writes nothing. Exits 1 if a cluster is not accepted, joined and available, or has drifted.')
    .option('--node-groups', "also list each node group's kubelet versions")
    .addOption(new Option('--hub-only', 'ask only the hub').conflicts('nodeGroups'))
    .addHelpText(
      'after',
      examples('kfleet status', 'kfleet status -l ring=canary --hub-only', 'kfleet status store-berlin --node-groups'),
    )
    .action(async (names: string[], flags: LiveFlags & { hubOnly?: boolean; nodeGroups?: boolean }) => {
      const { isHealthy, status } = await import('../operations/status.js');
      const code = await runLive(io, names, flags, async ({ session, fleet, selection }) => {
        const report = await status(session, fleet, selection, {
          hubOnly: flags.hubOnly ?? false,
          nodeGroups: flags.nodeGroups ?? false,
        });
        io.out(flags.format === 'json' ? printableJson(report) : formatStatus(report));
        return conclude(io, report.failures, !report.clusters.every(isHealthy));
      });
      finish(code);
    });
}
