import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';

const PROGRAMS = ['registration-operator', 'registration', 'work', 'placement', 'addon'];

/** Jest's global setup: it ends the run with one message, before any server starts. */
export default function requirePrograms() {
  const folder = process.env.KFLEET_OCM_PROGRAMS;
  const advice = `Set KFLEET_OCM_PROGRAMS to a folder with these programs from OCM's images: ${PROGRAMS.join(', ')}.`;
  if (!folder) throw new Error(advice);
  for (const name of PROGRAMS) {
    try {
      accessSync(join(folder, name), constants.X_OK);
    } catch (error) {
      throw new Error(`${join(folder, name)} is missing or not executable. ${advice}`, { cause: error });
    }
  }
}
