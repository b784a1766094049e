import type { Command } from 'commander';
import { printableJson } from '../formats/display';
import { DEFAULT_INVENTORY } from '../paths';
import type { Io } from './io';
import { examples, formatOption, inventoryOption } from './options';

export function addExplain(program: Command, io: Io): void {
  program
    .command('explain')
    .summary("show a cluster's settings, and where each comes from")
    .description('Lists every effective setting of a cluster with its file and line, and the values that it overrides.')
    .argument('<CLUSTER>', "a ManagedCluster's name")
    .addOption(inventoryOption())
    .addOption(formatOption())
    .addHelpText('after', examples('kfleet explain store-berlin', 'kfleet explain store-berlin --format json'))
    .action(async (cluster: string, { file = [DEFAULT_INVENTORY], format }: { file?: string[]; format: string }) => {
      const { explain, formatExplanation } = await import('../review/explain.js');
      const explanation = explain(file, cluster);
      io.out(format === 'json' ? printableJson(explanation) : formatExplanation(explanation));
    });
}
