import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { ownPackage, PACKAGE_ROOT } from '../package';

/** Where a new project keeps this package. Not `.tgz`, which the usual .gitignore for Node leaves out. */
export const tarballPath = (): string => `vendor/${ownPackage().name}-${ownPackage().version}.tar.gz`;

/**
 * This package as `npm pack` would give it. It is on no registry, and the place that it was run from, such as a
 * checkout or npx's cache, is not there for a colleague or for CI.
 */
export function ownTarball(): Buffer {
  const paths = ['package.json', 'README.md', 'LICENSE', ...ownPackage().files];
  const archive = create(
    {
      sync: true,
      gzip: true,
      cwd: PACKAGE_ROOT,
      prefix: 'package',
      portable: true,
      noMtime: true,
      // npm unpacks no links, and pnpm installs equal files as hard links to one another.
      follow: true,
      filter: (_, stats) => {
        if ('nlink' in stats) stats.nlink = 1;
        return true;
      },
    },
    paths.filter((path) => existsSync(join(PACKAGE_ROOT, path))),
  );
  const bytes = archive.read();
  if (!bytes) throw new Error(`${PACKAGE_ROOT} could not be packed.`);
  return bytes;
}
