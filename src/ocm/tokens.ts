import { toBase64 } from '../formats/certificates';
import { textAt } from '../formats/values';
import { type Metadata, prunableMetadata } from './marks';
import { bootstrapAccountName, tokenSecretName } from './names';

export const TOKEN_TYPE = 'kubernetes.io/service-account-token';

/** The Secret that Kubernetes fills with one generation of a cluster's bootstrap token. */
export const tokenSecret = (clusterName: string, generation: number): { metadata: Metadata; type: string } => ({
  metadata: prunableMetadata({
    name: tokenSecretName(clusterName, generation),
    namespace: clusterName,
    annotations: { 'kubernetes.io/service-account.name': bootstrapAccountName(clusterName) },
  }),
  type: TOKEN_TYPE,
});

/** Overwriting a token revokes it: the API server accepts only the one in the Secret, and refills only an empty Secret. */
export const REVOKED_DATA = { token: toBase64('revoked') };

export const isRevoked = (secret: unknown): boolean =>
  textAt(secret, 'type') === TOKEN_TYPE && textAt(secret, 'data', 'token') === REVOKED_DATA.token;

/** Each revoked generation is a Secret on the hub, and a generation may be as high as a timestamp, so there is a limit. */
const MOST_REVOKED = 20;

/** The generations before this one that the output revokes. Those that an earlier output revoked stay revoked. */
export function revokedGenerations(generation: number): number[] {
  const length = Math.min(generation - 1, MOST_REVOKED);
  return Array.from({ length }, (_, index) => generation - length + index);
}
