import type { Command } from 'commander';
import type { Io } from '../../../cli/io';
import { examples } from '../../../cli/options';

const OUTPUT = ['-o, --output <FILE>', 'a file to write, which only you can read (default: stdout)'] as const;

const EDIT = 'kfleet provision ignition edit bootstrap.ign --api-int-ip 10.0.0.2 --api-ip 203.0.113.7 -o edited.ign';
const SHIM = 'kfleet provision ignition shim --url-file signed-url.txt -o shim.ign';

const load = () => import('../operations/ignition.js');

export function addIgnition(parent: Command, io: Io): void {
  const ignition = parent
    .command('ignition')
    .summary('prepare the Ignition files of an OpenShift cluster on GCP')
    .description('What these commands write holds credentials: keep it out of Git.')
    .addHelpText('after', examples(EDIT, SHIM));

  ignition
    .command('edit')
    .summary("put the load balancers' IPs into bootstrap.ign")
    .description("Puts the load balancers' IPs into the installer's bootstrap.ign, which user-provisioned DNS needs.")
    .argument('<FILE>', 'bootstrap.ign, or - for stdin')
    .requiredOption('--api-int-ip <IP>', "the internal load balancer's IP")
    .option('--api-ip <IP>', "the public load balancer's IP, under External publishing")
    .option(...OUTPUT)
    .addHelpText('after', examples(EDIT))
    .action(
      async (file: string, { apiIp, apiIntIp, output }: { apiIp?: string; apiIntIp: string; output?: string }) => {
        const { editIgnition, writeCredential } = await load();
        const { text, unchangedBecause } = await editIgnition(file, { api: apiIp, apiInternal: apiIntIp });
        writeCredential(text, output, io);
        if (unchangedBecause) io.err(`warning: The Ignition file is unchanged, because ${unchangedBecause}.\n`);
      },
    );

  ignition
    .command('shim')
    .summary('make the small Ignition file that points at a signed URL')
    .description("Makes the value of the bootstrap machine's Secret, which has it fetch bootstrap.ign from the bucket.")
    .requiredOption('--url-file <FILE>', 'a file with the signed URL, or - for stdin')
    .option('--ca-file <FILE>', 'more PEM certificates to trust, such as those of a proxy')
    .option(...OUTPUT)
    .addHelpText('after', examples(SHIM, 'kfleet provision ignition shim --url-file - < signed-url.txt'))
    .action(async ({ urlFile, caFile, output }: { urlFile: string; caFile?: string; output?: string }) => {
      const { makeShim, writeCredential } = await load();
      writeCredential(await makeShim(urlFile, caFile, io.err), output, io);
    });
}
