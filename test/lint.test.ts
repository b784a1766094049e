import { node } from './support/command';
import { PROJECT } from './support/workspace';

// ESLint loads its configuration with import(), which Jest's loader cannot do.
const LINT = `
  import { Linter } from 'eslint';
  import typescript from 'typescript-eslint';
  import layers from './eslint.layers.mjs';
  const config = [typescript.configs.base, ...layers];
  const isRefused = ([file, code]) => new Linter().verify(code, config, process.cwd() + '/src/' + file).length > 0;
  console.log(JSON.stringify(JSON.parse(process.argv[1]).map(([file, code]) => [file, code, isRefused([file, code])])));
`;

test('the linter refuses the imports that go against the flow, and only those', () => {
  const cases = [
    ['constructs/a.ts', "import { a } from '../inventory/load';", true],
    ['constructs/a.ts', "import type { A } from '../inventory/load';", true],
    ['plan/a.ts', "import { a } from '../constructs/agent';", true],
    ['plan/a.ts', "import type { A } from '../constructs/agent';", false],
    ['output/a.ts', "await import('../kube/client.js');", true],
    ['output/a.ts', "require('../kube/client');", true],
    ['kube/a.ts', "export { a } from '../ocm/names';", true],
    ['cli/a.ts', "import { a } from '../kube/client';", true],
    ['cli/a.ts', "await import('../kube/client.js');", false],
    ['inventory/a.ts', "import type { A } from '../features/feature';", true],
    ['plan/a.ts', "import { FEATURES } from '../features';", false],
    ['plan/a.ts', "import { a } from '../features/juju/plan';", true],
    ['features/juju/a.ts', "import { a } from '../gcp/plan';", true],
    ['features/juju/a.ts', "import { a } from './operations/ca';", true],
    ['features/juju/index.ts', "import { a } from './plan';", true],
    ['features/juju/index.ts', "import type * as plan from './plan';", false],
    ['new/a.ts', "import { a } from '../formats/text';", true],
  ];
  const { stdout } = node(['--input-type=module', '-e', LINT, JSON.stringify(cases)], { cwd: PROJECT });
  expect(JSON.parse(stdout)).toEqual(cases);
});
