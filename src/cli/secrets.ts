import type { Command } from 'commander';
import { compareText, count } from '../formats/text';
import type { ExitCode, Io } from './io';
import { conclude, liveCommand, type LiveFlags, runLive } from './live';
import { examples, toJson } from './options';

export function addSecrets(program: Command, io: Io, finish: (code: ExitCode) => void): void {
  const help = examples('kfleet secrets refresh store-berlin', 'kfleet secrets refresh -l region=eu --plan');
  liveCommand(
    program.command('secrets').summary("work on a cluster's own Secrets").addHelpText('after', help),
    'refresh',
    'the clusters whose key has changed',
  )
    .summary('have every Secret of a cluster stored again, after its encryption key changed')
    .description('Sets one annotation on every Secret in every namespace, so that the API server encrypts each anew.')
    .option('--plan', 'only count them')
    .addHelpText('after', help)
    .action(async (names: string[], flags: LiveFlags & { plan?: boolean }) => {
      const [{ refreshSecrets }, { choosesAll, selectClusters }] = await Promise.all([
        import('../kube/index.js'),
        import('../operations/session.js'),
      ]);
      const code = await runLive(io, names, flags, async ({ session, fleet, selection }) => {
        if (choosesAll(selection)) throw new Error('Name the clusters, or choose them with -l.');
        const [options, clusters] = [
          { timestamp: new Date().toISOString(), plan: flags.plan },
          [] as { name: string; secrets: number }[],
        ];
        const failures = await session.forEach(selectClusters(fleet, selection), async ({ name, context }) => {
          const secrets = await session.withCluster(context, (client) => refreshSecrets(client, options));
          clusters.push({ name, secrets });
          return 'done';
        });
        clusters.sort((a, b) => compareText(a.name, b.name));
        const lines = clusters.map(
          ({ name, secrets }) => `${name}: ${count(secrets, 'Secret')} ${flags.plan ? 'would be ' : ''}stored again\n`,
        );
        io.out(flags.format === 'json' ? toJson({ clusters, failures }) : lines.join(''));
        return conclude(io, failures);
      });
      finish(code);
    });
}
