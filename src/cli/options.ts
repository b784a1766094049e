import { Option } from 'commander';
import { DEFAULT_INVENTORY, DEFAULT_OUTPUT } from '../paths';

/** For a flag that may be repeated. */
export const collect = (value: string, earlier: string[] | undefined): string[] => [...(earlier ?? []), value];

export const inventoryOption = (): Option =>
  new Option(
    '-f, --file <PATH>',
    `an inventory file or folder; may be repeated (default: ${DEFAULT_INVENTORY})`,
  ).argParser(collect);

export const outputOption = (): Option => new Option('-o, --output <DIR>', 'the output folder').default(DEFAULT_OUTPUT);

export const selectorOption = (): Option =>
  new Option('-l, --selector <SELECTOR>', 'choose clusters by label, as in kubectl');

export const formatOption = (...more: string[]): Option =>
  new Option('--format <FORMAT>', 'the form of the report').choices(['text', ...more, 'json']).default('text');

export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}\n`).join('')}`;
