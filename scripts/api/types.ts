import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';
import ts from 'typescript';

/** Writes the declarations to `scratch/lib`, as the build does, but with nothing in them that is not API. */
function emitDeclarations(root: string, scratch: string): void {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.build.json'), (path) => ts.sys.readFile(path)) as {
    config: unknown;
  };
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const { emitSkipped } = ts
    .createProgram(fileNames, {
      ...options,
      outDir: join(scratch, 'lib'),
      emitDeclarationOnly: true,
      noCheck: true,
      removeComments: true,
      // Otherwise an inferred union is in the order in which the compiler met its members, which a moved file changes.
      stableTypeOrdering: true,
    })
    .emit();
  if (emitSkipped) throw new Error('The declarations cannot be written. Run npm run typecheck.');
}

function extractorConfig(scratch: string, name: string, entry: string): ExtractorConfig {
  const silent = { default: { logLevel: ExtractorLogLevel.None, addToApiReportFile: false } };
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(scratch, 'package.json'),
    configObject: {
      projectFolder: scratch,
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions: { module: 'node20', types: ['node'], skipLibCheck: true } } },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: scratch,
        reportTempFolder: join(scratch, 'temp'),
        includeForgottenExports: true,
      },
      // Its advice is about doc comments and release tags, and names files.
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
}

/** The declarations in a report, without the note that API Extractor puts on each for want of a doc comment. */
function declarationsIn(report: string): string {
  const code = report.slice(report.indexOf('```ts\n') + '```ts\n'.length, report.lastIndexOf('```'));
  return code.replace(/^ *\/\/ .*\n/gm, '').trim();
}

/** For each entry of the package, its exports and every type that they reach. */
export function typeReports(root: string, scratch: string): Record<string, string> {
  const manifest = readFileSync(join(root, 'package.json'), 'utf8');
  const { name: packageName, exports } = JSON.parse(manifest) as { name: string; exports: Record<string, string> };
  writeFileSync(join(scratch, 'package.json'), manifest);
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  emitDeclarations(root, scratch);

  const entries = Object.entries(exports)
    .filter(([, file]) => file.endsWith('.js'))
    .map(([subpath, file]) => {
      const name = subpath === '.' ? 'index' : basename(subpath);
      const config = extractorConfig(scratch, name, join(scratch, file.replace(/js$/, 'd.ts')));
      return { name, config, specifier: packageName + subpath.slice(1) };
    });
  const additionalEntryPoints = entries.map(({ config }) => config.mainEntryPointFilePath);
  let compilerState: CompilerState | undefined;
  const reports: Record<string, string> = {};
  for (const { name, config, specifier } of entries) {
    compilerState ??= CompilerState.create(config, { additionalEntryPoints });
    const { succeeded } = Extractor.invoke(config, {
      compilerState,
      localBuild: true,
      messageCallback: (message) => (message.handled = message.logLevel !== ExtractorLogLevel.Error),
    });
    if (!succeeded) throw new Error(`API Extractor failed on ${specifier}.`);
    const declarations = declarationsIn(readFileSync(join(scratch, `${name}.api.md`), 'utf8'));
    reports[`${name}.md`] =
      `# \`${specifier}\`\n\nWritten by \`npm run api\`. A type without \`export\` is reached through one that has it.\n\n` +
      `\`\`\`ts\n${declarations}\n\`\`\`\n`;
  }
  return reports;
}
