import { Construct } from 'constructs';
import type { SecretsProvider } from '../secrets/provider';
import type { SecretDescription } from '../secrets/secret';
import { DeliveredSecret } from './secrets';

export type ConstructClass<Props> = new (scope: Construct, id: string, props: Props) => Construct;

/** One construct, not yet built. Equal `type` and `props` give equal objects, so a fleet builds each only once. */
export interface Piece {
  readonly type: unknown;
  readonly props: object;
  /** It names its cluster, so no other needs the same. */
  readonly isUnique: boolean;
  readonly build: (scope: Construct, id: string) => void;
}

/** What goes into one file. Ids sort in the order in which parts must be applied. */
export type Part = { readonly id: string } & (
  { readonly pieces: readonly Piece[] } | { readonly secret: SecretDescription; readonly provider: SecretsProvider }
);

export function piece<Props extends object>(type: ConstructClass<Props>, props: NoInfer<Props>): Piece {
  return { type, props, isUnique: 'clusterName' in props, build: (scope, id) => new type(scope, id, props) };
}

export function buildParts(scope: Construct, parts: readonly Part[]): void {
  for (const part of parts) {
    if ('secret' in part) {
      new DeliveredSecret(scope, part.id, part.secret, part.provider);
    } else {
      const group = new Construct(scope, part.id);
      part.pieces.forEach(({ build }, index) => {
        build(group, String(index));
      });
    }
  }
}
