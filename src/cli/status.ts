import { type Command, Option } from 'commander';
import { printableJson } from '../formats/display';
import type { ExitCode, Io } from './io';
import { conclude, liveCommand, type LiveFlags, runLive, timeoutOption } from './live';
import { examples } from './options';
import { formatStatus } from './status-text';

interface Flags extends LiveFlags {
  hubOnly?: boolean;
  nodeGroups?: boolean;
  wait?: boolean;
  timeout: number;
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
        io.out(flags.format === 'json' ? printableJson(report) : formatStatus(report, names.length > 0));
        return conclude(
          io,
          report.failures,
          report.fleetDrift !== undefined || [report.hub, ...report.clusters].some((each) => each?.healthy === false),
        );
      });
      finish(code);
    });
}
