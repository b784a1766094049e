import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownPackage, PACKAGE_ROOT } from '../package';
import { DEFAULT_INVENTORY } from '../paths';
import { starterInventory, type StarterSettings } from './inventory';

const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;
const template = (name: string): string => readFileSync(join(PACKAGE_ROOT, 'templates', name), 'utf8');

function packageJson(name: string): string {
  const own = ownPackage();
  // The versions that this release was tested with. The newest TypeScript does not run under ts-node.
  const tested = (...names: string[]): object =>
    Object.fromEntries(names.map((each) => [each, own.devDependencies[each]]));
  return json({
    name,
    private: true,
    scripts: { synth: 'cdk8s synth --no-check-upgrade', kfleet: 'kfleet' },
    dependencies: { ...tested('cdk8s'), [own.name]: `^${own.version}`, ...tested('constructs') },
    devDependencies: tested('@types/node', 'cdk8s-cli', 'ts-node', 'typescript'),
  });
}

/** Files that many repositories have already. One that is there stays, and the project works without ours. */
export const optionalFiles = (): Record<string, string> => ({
  'README.md': template('README.md'),
  '.gitignore': 'node_modules/\n/.cdk8s-staging/\n.kfleet-run-*/\n',
  '.gitattributes':
    '# The output is compared byte for byte.\n* text=auto eol=lf\ndist/clusters/*/20-crd.yaml linguist-generated\n',
});

export function requiredFiles(settings: StarterSettings): Record<string, string> {
  const inventory = Object.entries(starterInventory(settings)).map(
    ([name, text]) => [`${DEFAULT_INVENTORY}/${name}`, text] as const,
  );
  return {
    ...Object.fromEntries(inventory),
    'charts/main.ts': `import { synthFleetApp } from 'cdk8s-klusterlet';\n\nsynthFleetApp({ inventory: ['${DEFAULT_INVENTORY}'], output: 'dist' });\n`,
    'cdk8s.yaml': template('cdk8s.yaml'),
    'package.json': packageJson(settings.name),
    'tsconfig.json': json({
      compilerOptions: {
        module: 'node20',
        target: 'ES2023',
        strict: true,
        skipLibCheck: true,
        types: ['node'],
        rootDir: '.',
        noEmit: true,
      },
      include: ['charts'],
    }),
    '.github/workflows/fleet.yaml': template('workflow.yaml'),
  };
}
