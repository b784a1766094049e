import { Construct } from 'constructs';
import type { SecretsProvider } from '../secrets/provider';
import type { SecretDescription } from '../secrets/secret';
import { DeliveredSecret } from './secrets';

export type ConstructClass<Props> = new (scope: Construct, id: string, props: Props) => Construct;

/** One construct, not yet built. Equal `type` and `props` give equal objects, so a fleet builds each only once. */
export interface ConstructSpec {
  readonly type: unknown;
  readonly props: object;
  /** It names its cluster, so no other needs the same. */
  readonly isUnique: boolean;
  readonly build: (scope: Construct, id: string) => void;
}

/** What goes into one file. Ids sort in the order in which files must be applied. */
export type ManifestFile = { readonly id: string } & (
  | { readonly constructs: readonly ConstructSpec[] }
  | { readonly secret: SecretDescription; readonly provider: SecretsProvider }
);

export function constructSpec<Props extends object>(type: ConstructClass<Props>, props: NoInfer<Props>): ConstructSpec {
  return { type, props, isUnique: 'clusterName' in props, build: (scope, id) => new type(scope, id, props) };
}

export function buildFiles(scope: Construct, files: readonly ManifestFile[]): void {
  for (const file of files) {
    if ('secret' in file) {
      new DeliveredSecret(scope, file.id, file.secret, file.provider);
    } else {
      const group = new Construct(scope, file.id);
      file.constructs.forEach(({ build }, index) => {
        build(group, String(index));
      });
    }
  }
}
