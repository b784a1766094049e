import type { Command } from 'commander';
import { printable, printableJson } from '../../../formats/display';
import type { ExitCode, Io } from '../../../cli/io';
import { conclude, liveCommand, type LiveFlags, runLive } from '../../../cli/live';
import { examples } from '../../../cli/options';
import { addIgnition } from '../../gcp/cli/ignition';

export function addProvision(program: Command, io: Io, finish: (code: ExitCode) => void): void {
  const parent = program
    .command('provision')
    .summary('follow the making of OCNE and OpenShift clusters')
    .addHelpText('after', examples('kfleet provision status', 'kfleet provision status lab-oci'));
  liveCommand(parent, 'status', 'the clusters to look at (default: all that are provisioned)')
    .summary('show what each new cluster waits for')
    .description('Asks the management cluster, and writes nothing. Exits 1 while a cluster waits for something.')
    .addHelpText('after', examples('kfleet provision status', 'kfleet provision status analytics --format json'))
    .action(async (names: string[], flags: LiveFlags) => {
      const { provisionStatus } = await import('../operations/status.js');
      const code = await runLive(io, names, flags, async ({ session, fleet, selection }) => {
        const { clusters, failures } = await provisionStatus(session, fleet, selection);
        const blocks = clusters.map(({ name, kind, lines }) =>
          [`${name} (${kind})`, ...lines.map((line) => `  ${printable(line)}`), ''].join('\n'),
        );
        const data = clusters.map(({ name, kind, isDone, details }) => ({ name, kind, isDone, ...details }));
        io.out(flags.format === 'json' ? printableJson({ clusters: data, failures }) : blocks.join('\n'));
        return conclude(
          io,
          failures,
          clusters.some(({ isDone }) => !isDone),
        );
      });
      finish(code);
    });
  addIgnition(parent, io);
}
