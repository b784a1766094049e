import { dirname, join, relative, sep } from 'node:path';

// Data flows one way: inventory, plan, constructs, output. Each folder of src/ may import only what stands beside it here.
const SHARED = ['formats', 'ocm', 'paths', 'package'];
const CONSTRUCTS = [...SHARED, 'secrets', 'constructs'];
const RENDERING = [...CONSTRUCTS, 'provision', 'gitops', 'inventory', 'plan'];

const LAYERS = [
  { files: 'formats/**', imports: ['formats'] },
  { files: 'ocm/**', imports: SHARED },
  // The schemas of the provisioning kinds lie beside their constructs, and are loaded on demand.
  { files: 'inventory/**', imports: [...SHARED, 'inventory'], lazily: ['provision/[a-z]+/schema'] },
  {
    // A plan is the props of constructs, so it knows their types and naming rules. It builds none.
    files: 'plan/**',
    imports: [
      ...[...SHARED, 'inventory', 'plan', 'secrets/(secret|kubeconfig)', 'gitops/layout'],
      'provision/(cidr|gcp/(dns|props)|ocne/(names|versions))',
    ],
    types: [...CONSTRUCTS, 'provision', 'gitops'],
  },
  { files: 'secrets/**', imports: [...SHARED, 'secrets'] },
  { files: 'constructs/**', imports: CONSTRUCTS },
  { files: 'provision/**', imports: [...CONSTRUCTS, 'provision'] },
  {
    files: 'provision/*/{*schema,rules,constraints,credentials}.ts',
    imports: [...SHARED, 'provision', 'inventory/schema'],
  },
  { files: 'gitops/**', imports: [...CONSTRUCTS, 'gitops', 'provision/kinds'] },
  { files: 'output/**', imports: [...RENDERING, 'output'] },
  { files: 'synth.ts', imports: [...SHARED, 'inventory', 'output'] },
  { files: 'review/**', imports: [...RENDERING, 'output', 'review'] },
  { files: 'init/**', imports: [...SHARED, 'inventory', 'output', 'init'] },
  // It knows nothing of OCM. The one emitter of YAML knows nothing of it either.
  { files: 'kube/**', imports: ['formats', 'kube', 'output/yaml'] },
  { files: 'operations/**', imports: [...RENDERING, 'output', 'kube', 'operations'] },
  // A command loads its work with import() when it runs, so that no other pays for it.
  {
    files: 'cli/**',
    imports: [...SHARED, 'cli', 'inventory/problems'],
    lazily: [...RENDERING, 'output', 'synth', 'review', 'init', 'kube', 'operations'],
  },
  { files: 'cli/cdk8s-app.ts', imports: [...SHARED, 'cli', 'inventory', 'output', 'synth'] },
];

const SOURCE = join(import.meta.dirname, 'src');

const oneWay = {
  meta: { schema: false },
  create({ filename, options: [{ imports, types = [], lazily = [] }], report }) {
    const check = ({ type, source, importKind, exportKind }) => {
      if (!source?.value?.startsWith('.')) return;
      const target = relative(SOURCE, join(dirname(filename), source.value.replace(/\.js$/, ''))).replaceAll(sep, '/');
      const allowed = [
        ...imports,
        ...([importKind, exportKind].includes('type') ? [...types, ...lazily] : []),
        ...(type === 'ImportExpression' ? lazily : []),
      ];
      if (allowed.some((pattern) => new RegExp(`^${pattern}(/|$)`).test(target))) return;
      report({ node: source, message: `Importing ${target} goes against the flow in eslint.layers.mjs.` });
    };
    return {
      'ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration, ImportExpression': check,
      'CallExpression[callee.name=require]': (call) => check({ type: 'ImportExpression', source: call.arguments[0] }),
    };
  },
};

export default [
  { plugins: { layers: { rules: { 'one-way': oneWay } } } },
  // A new folder may import nothing until it has its line above.
  { files: ['src/*/**/*.ts'], rules: { 'layers/one-way': ['error', { imports: [] }] } },
  ...LAYERS.map(({ files, ...allowed }) => ({
    files: [`src/${files}`],
    rules: { 'layers/one-way': ['error', allowed] },
  })),
];
