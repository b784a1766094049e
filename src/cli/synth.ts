import type { Command } from 'commander';
import { printableJson } from '../formats/display';
import { EXIT, type ExitCode, type Io } from './io';
import { examples, formatOption, inventoryOption, outputOption } from './options';
import { withProgressLine } from './progress-line';
import { describeSynth, isCurrent, listChanges } from './synth-report';

interface Flags {
  file?: string[];
  output: string;
  check?: boolean;
  strict?: boolean;
  allowRemoval?: boolean;
  format: 'text' | 'json';
}

export function addSynth(program: Command, io: Io, finish: (code: ExitCode) => void): void {
  program
    .command('synth')
    .summary('write the manifests of every cluster')
    .description('Checks the whole inventory, renders it, and then writes only the files that differ.')
    .addOption(inventoryOption())
    .addOption(outputOption())
    .option('--check', 'write nothing; exit 1 if the output is not current')
    .option('--strict', 'treat warnings as errors: write nothing, and exit 2')
    .option('--allow-removal', 'allow removing more than one cluster and more than a tenth of them')
    .addOption(formatOption())
    .addHelpText(
      'after',
      examples('kfleet synth', 'kfleet synth --check', 'kfleet synth -f fleet.yaml -f clusters -o dist'),
    )
    .action(async ({ file, output, check, strict, allowRemoval, format }: Flags) => {
      const { synth } = await import('../synth.js');
      const options = {
        inventory: file,
        output,
        check,
        strict,
        allowRemoval: allowRemoval ?? io.env.KFLEET_ALLOW_REMOVAL === '1',
      };
      const result = withProgressLine(io, (onProgress) => synth({ ...options, onProgress }));
      if (format === 'json') io.out(printableJson(result));
      else if (check) io.out(listChanges(result, output));
      io.err(describeSynth(result, output, check));
      finish(check && !isCurrent(result) ? EXIT.differences : EXIT.success);
    });
}
