// Writes the report of the public API. `--root` reads another checkout, to compare two revisions.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { commandReport } from './commands';
import { typeReports } from './types';

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: { root: { type: 'string', default: '.' }, output: { type: 'string', default: 'api' } },
  });
  const root = resolve(values.root);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'kfleet-api-')));
  try {
    const reports = { ...typeReports(root, scratch), 'kfleet.md': await commandReport(root) };
    mkdirSync(values.output, { recursive: true });
    for (const [name, text] of Object.entries(reports)) writeFileSync(join(values.output, name), text);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

void main();
