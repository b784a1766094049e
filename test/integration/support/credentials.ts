import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { fleet } from '../../support/inventory';
import { kfleet, parseObjects, readTree, scratch, writeFiles } from '../../support/workspace';
import { startControlPlane } from './control-plane';
import { kubeconfigOf } from './live';
import { run, tool } from './tools';

export const BOOTSTRAP = 'open-cluster-management-agent.bootstrap-hub-kubeconfig.yaml';
export const recordOf = (cluster, file = BOOTSTRAP) => `inventory/.kfleet/${cluster}/${file}`;
export const bootstrapOf = (cluster) => `dist/clusters/${cluster}/30-bootstrap-secret.yaml`;
export const tokenIn = (kubeconfig) => parse(kubeconfig).users[0].user.token;

export async function startHub(options) {
  const hub = await startControlPlane(options);
  try {
    hub.installCrds('ocm/managedclusters.yaml');
    return hub;
  } catch (error) {
    await hub.stop();
    throw error;
  }
}

export function ageKey() {
  const { stdout } = run('age-keygen', []);
  return { recipient: /age1\w+/.exec(stdout)[0], identity: /AGE-SECRET-KEY-\w+/.exec(stdout)[0] };
}

export const sopsRules = (...rules) => JSON.stringify({ creation_rules: rules });

/** Who a kubeconfig is on its server, or why it is nobody. */
export function whoIs(kubeconfig) {
  const folder = scratch({ kubeconfig });
  const env = { KUBECONFIG: join(folder, 'kubeconfig'), KUBECACHEDIR: folder, KUBERC: 'off' };
  const { stdout, stderr } = run('kubectl', ['auth', 'whoami', '-o', 'jsonpath={.status.userInfo.username}'], { env });
  return stdout || stderr;
}

/** A value as it is, in base64 at each alignment and twice over, in hex, percent-encoded, and hashed. */
function disguises(value) {
  const inBase64 = (text) =>
    [0, 1, 2].map((shift) =>
      Buffer.from(' '.repeat(shift) + text)
        .toString('base64')
        .slice(4, -4),
    );
  const hashes = ['md5', 'sha1', 'sha256', 'sha512'].flatMap((name) =>
    ['hex', 'base64'].map((form) =>
      createHash(name)
        .update(value)
        .digest()
        .toString(form as BufferEncoding)
        .slice(0, 16),
    ),
  );
  const encoded = inBase64(value);
  const forms = [value, Buffer.from(value).toString('hex'), encodeURIComponent(value), ...encoded];
  return [...forms, ...encoded.flatMap(inBase64), ...hashes];
}

/** A Git repository with an inventory for `hub`. Its commands find no private key. */
export function repository(hub, files = {}) {
  const root = scratch(files);
  execFileSync('git', ['init', '--quiet', root]);
  const temporary = scratch();
  const env = { KUBECONFIG: kubeconfigOf({ hub }), PATH: dirname(tool('sops')), HOME: temporary, TMPDIR: temporary };
  const said = [];
  const command = async (args, more = {}) => {
    const result = await kfleet(args, { ...env, ...more });
    said.push(result.stdout, result.stderr);
    return result;
  };
  const inventory = ['-f', join(root, 'inventory')];
  const tree = () => Object.fromEntries(Object.entries(readTree(root)).filter(([path]) => !path.startsWith('.git/')));
  const repo = {
    root,
    tree,
    command,
    write: (more) => writeFiles(root, more),
    declare(documents, { hub: more = {}, ...spec } = {}) {
      const settings = { server: hub.server, ca: hub.ca, context: 'hub', ...more };
      repo.write({
        'inventory/fleet.yaml': [fleet({ hub: settings, secrets: { provider: 'sops' }, ...spec }), ...documents],
      });
    },
    sync: (args = [], more = {}) => command(['credentials', 'sync', ...inventory, ...args], more),
    status: (args = [], more = {}) => command(['credentials', 'status', ...inventory, ...args], more),
    synth: () => command(['synth', ...inventory, '-o', join(root, 'dist')], { PATH: '' }),
    /** Runs sync and synth, which must succeed, and gives the paths that changed. */
    async update(args = [], more = {}) {
      const before = tree();
      expect(await repo.sync(args, more)).toMatchObject({ status: 0 });
      expect(await repo.synth()).toMatchObject({ status: 0 });
      const after = tree();
      return Object.keys({ ...before, ...after })
        .filter((path) => before[path] !== after[path])
        .sort();
    },
    /** The Secret in a file, or undefined if that key does not open it. */
    decrypt(path, { identity }) {
      const { status, stdout } = run('sops', ['-d', join(root, path)], {
        env: { SOPS_AGE_KEY: identity, HOME: temporary },
      });
      return status === 0 ? parseObjects(stdout)[0] : undefined;
    },
    /** The files, temporary ones included, and the messages that give away one of these values. */
    leaks(values) {
      const texts = { ...tree(), ...readTree(temporary), messages: said.join('\n') };
      const forms = values.flatMap(disguises);
      return Object.keys(texts).filter((path) => forms.some((form) => texts[path].includes(form)));
    },
  };
  return repo;
}
