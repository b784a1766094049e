import { schemaOf, type UserObject } from '../inventory/manifests';
import { safeSecretPath, showPath } from '../inventory/wording';

/** Why a server would refuse an object that a hook has built. No value is shown: it may be a credential. */
export function faultsOf(object: UserObject['value']): string[] {
  // Its items would escape the marks, the permissions and the check for a Secret's data.
  if (Array.isArray(object.items)) return ['it is a list, and not one object'];
  return (schemaOf(object).safeParse(object).error?.issues ?? []).map((issue) => {
    const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])].map(String);
    const field = showPath(object.kind === 'Secret' ? safeSecretPath(path) : path);
    if (issue.code === 'unrecognized_keys') return `${field} is not a known field`;
    if (issue.code === 'invalid_key') return `${field} is not a valid key`;
    return `${field} must be ${issue.code === 'invalid_type' ? `of the type ${issue.expected}` : issue.message}`;
  });
}
