import { codeOf, messageOf } from '../formats/text';

/** Where a command writes: data to `out`, progress and problems to `err`. */
export interface Io {
  readonly out: (text: string) => void;
  readonly err: (text: string) => void;
  readonly env: NodeJS.ProcessEnv;
  /** `out` is a terminal that shows colours. */
  readonly isColoured?: boolean;
}

export const EXIT = { success: 0, differences: 1, error: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export function processIo(): Io {
  const writerOf = (stream: NodeJS.WriteStream): Io['out'] => {
    stream.on('error', (error) => {
      // A reader that has had enough, such as `head`, is no reason to stop or to fail. A full disk is.
      if (codeOf(error) === 'EPIPE') return;
      process.exitCode = EXIT.error;
      if (stream === process.stdout) process.stderr.write(`error: stdout cannot be written: ${messageOf(error)}\n`);
    });
    return (text) => stream.write(text);
  };
  return {
    out: writerOf(process.stdout),
    err: writerOf(process.stderr),
    env: process.env,
    isColoured: process.stdout.isTTY && process.stdout.hasColors(),
  };
}

export function reportFailure(io: Io, error: unknown): ExitCode {
  const isListOfProblems = error instanceof Error && error.name === 'InventoryError';
  io.err(`${isListOfProblems ? '' : 'error: '}${messageOf(error)}\n`);
  return EXIT.error;
}
