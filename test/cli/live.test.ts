import { cluster, fleet, secret } from '../support/inventory';
import { kfleet, render, scratch } from '../support/workspace';

const documents = [fleet(), cluster('edge'), secret('edge', 'spare', { password: 'hunter2' })];

// Without a kubeconfig, none of them reaches a server.
test.each(['apply', 'status', 'accept', 'detach edge', 'credentials status --offline', 'juju prepare'])(
  "%s prints the inventory's warnings on stderr",
  async (command) => {
    const { stdout, stderr } = await kfleet([...command.split(' '), '-f', scratch({ 'fleet.yaml': documents })]);
    expect(stderr).toContain(`warning: ${render(documents).warnings[0].message}`);
    expect(stdout).not.toContain('warning');
    expect(stdout + stderr).not.toContain('hunter2');
  },
);
