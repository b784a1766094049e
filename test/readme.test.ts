import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { node, userProject } from './support/command';
import { CA } from './support/inventory';
import { parseObjects, PROJECT, readTree } from './support/workspace';

test("the README's example type-checks, runs, and writes both halves of a cluster", () => {
  const blocks = [...readFileSync(join(PROJECT, 'README.md'), 'utf8').matchAll(/^```ts\n(.*?)^```$/gms)];
  expect(blocks).toHaveLength(1);
  const compilerOptions = { module: 'node20', strict: true, skipLibCheck: true, types: ['node'] };
  const cwd = userProject({
    'main.ts': blocks[0][1],
    'hub-ca.crt': CA.hub,
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['main.ts'] }),
  });

  expect(node([join(PROJECT, 'node_modules/typescript/lib/tsc.js')], { cwd })).toMatchObject({ stdout: '', status: 0 });
  expect(node(['main.js'], { cwd })).toMatchObject({ stderr: '', status: 0 });

  const [agent, hub] = Object.values(readTree(join(cwd, 'dist'))).map((text) =>
    Object.fromEntries(parseObjects(text).map((object) => [object.kind, object])),
  );
  expect(agent.Klusterlet.spec.clusterName).toBe(hub.ManagedCluster.metadata.name);
  expect(agent.Deployment.metadata.namespace).toBe(agent.Namespace.metadata.name);
  expect(agent.ExternalSecret.spec.target.template.data.kubeconfig).toContain(btoa(CA.hub));
  expect(agent.ExternalSecret.spec.data[0].remoteRef.key).toBe(hub.PushSecret.spec.data[0].match.remoteRef.remoteKey);
});
