import { devNull } from 'node:os';
import { run } from './tools';

/** What a tool prints. It gets no kubeconfig, so it knows of no cluster. */
export function output(name, args, input = undefined) {
  const { status, stdout, stderr } = run(name, args, { input, env: { KUBECONFIG: devNull, KUBERC: 'off' } });
  if (status !== 0) throw new Error(`${name} ${args.join(' ')} exited with ${status}:\n${stderr}`);
  return stdout;
}

/** Has kubectl read manifests as it does before it sends them, and print them in `format`. */
export const printWithKubectl = (text, format) =>
  output('kubectl', ['label', '--local', '-f', '-', 'read-by=kubectl', '-o', format], text);

export const readWithKubectl = (text) =>
  printWithKubectl(text, 'json')
    .split(/^(?=\{$)/m)
    .filter((part) => part.trim())
    .map((part) => JSON.parse(part));
