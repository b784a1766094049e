import { type Command, Option } from 'commander';
import { printable, printableJson } from '../formats/display';
import { count, table } from '../formats/text';
import type { ClusterStatus, HubStatus, StatusReport } from '../operations/status/report';
import type { ExitCode, Io } from './io';
import { conclude, liveCommand, type LiveFlags, runLive, timeoutOption } from './live';
import { examples } from './options';

interface Flags extends LiveFlags {
  hubOnly?: boolean;
  nodeGroups?: boolean;
  wait?: boolean;
  timeout: number;
}

const UNKNOWN = '-';
const yesOrNo = (value: boolean | undefined): string => (value === undefined ? UNKNOWN : value ? 'yes' : 'no');

const against = (version: string | undefined, wanted = UNKNOWN): string =>
  version === wanted ? version : `${version ?? UNKNOWN} (wants ${wanted})`;

const hubLine = ({ version, wantedVersion, serving, drift }: HubStatus): string =>
  `Hub: ${against(version, wantedVersion)}, ${serving ? 'rolled out and serving' : 'not ready'}, ${count(drift.length, 'drifted object')}\n`;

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
  const agent = against(agentVersion, wantedVersion);
  const counts = [drift, pendingRequests].map((list) => String(list?.length ?? UNKNOWN));
  return [name, ...[accepted, joined, available].map(yesOrNo), agent, serverVersion ?? UNKNOWN, ...counts];
}

type Details = Pick<ClusterStatus, 'name' | 'problems' | 'drift' | 'pendingRequests' | 'nodeGroups'>;

function details({ name, problems, drift = [], pendingRequests = [], nodeGroups = {} }: Details): string[] {
  const verbs: Record<string, string> = { created: 'is missing', deleted: 'should be gone', refused: 'is refused' };
  return [
    ...problems,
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

function formatStatus({ hub, clusters, fleetDrift = [], unknown, notSeen }: StatusReport): string {
  const header = ['CLUSTER', 'ACCEPTED', 'JOINED', 'AVAILABLE', 'AGENT', 'SERVER', 'DRIFT', 'PENDING'];
  const strangers = unknown.length > 0 ? `On the hub, but not in the inventory: ${unknown.join(', ')}\n` : '';
  const limits = notSeen ? `Not seen with --hub-only: ${notSeen.join(', ')}.\n` : '';
  const all = [
    ...(hub ? [{ name: '(hub)', ...hub }] : []),
    { name: '(fleet)', problems: [], drift: [...fleetDrift] },
    ...clusters,
  ];
  return [hub && hubLine(hub), table([header, ...clusters.map(row)]), all.flatMap(details).join(''), strangers + limits]
    .filter(Boolean)
    .join('\n');
}

export function addStatus(program: Command, io: Io, finish: (code: ExitCode) => void): void {
  liveCommand(program, 'status')
    .summary('show which clusters run what the inventory says, and what holds the others up')
    .description(
      'Writes nothing. Exits 1 unless each cluster is available, has no drift, and has its operator and agent rolled out without a fault. A hub that the Fleet installs must be so too.',
    )
    .option('--wait', 'wait until each cluster is healthy; exit 1 if one does not get there')
    .addOption(timeoutOption('how long --wait waits', '10m').implies({ wait: true }))
    .option('--node-groups', "also list each node group's kubelet versions")
    .addOption(new Option('--hub-only', 'ask only the hub').conflicts('nodeGroups'))
    .addHelpText(
      'after',
      examples(
        'kfleet status',
        'kfleet status -l ring=canary --wait',
        'kfleet status --hub-only',
        'kfleet status store-berlin --node-groups',
      ),
    )
    .action(async (names: string[], flags: Flags) => {
      const [{ status }, { waitForHealth }] = await Promise.all([
        import('../operations/status/status.js'),
        import('../operations/status/wait.js'),
      ]);
      const code = await runLive(io, names, flags, async ({ session, fleet, selection }) => {
        const report = await (flags.wait ? waitForHealth : status)(session, fleet, selection, {
          hubOnly: flags.hubOnly ?? false,
          nodeGroups: flags.nodeGroups ?? false,
          timeoutMs: flags.timeout,
        });
        io.out(flags.format === 'json' ? printableJson(report) : formatStatus(report));
        return conclude(
          io,
          report.failures,
          report.fleetDrift !== undefined || [report.hub, ...report.clusters].some((each) => each?.healthy === false),
        );
      });
      finish(code);
    });
}
