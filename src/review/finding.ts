import { display } from '../formats/display';

/** Our own words, with users' values between them. Each format decides how a value is set off. */
export interface Phrase {
  readonly words: readonly string[];
  readonly values: readonly string[];
}

const isPhrase = (value: unknown): value is Phrase => value instanceof Words;

class Words implements Phrase {
  constructor(
    readonly words: readonly string[],
    readonly values: readonly string[],
  ) {}
}

/** A template tag. A phrase inside it stays words, an absent value reads as "none", and all else is a user's value. */
export function say(strings: readonly string[], ...parts: readonly unknown[]): Phrase {
  const [words, values] = [[] as string[], [] as string[]];
  let open = strings[0] ?? '';
  parts.forEach((part, index) => {
    const inner = isPhrase(part) ? part : part === undefined ? literal('none') : new Words(['', ''], [display(part)]);
    open += inner.words[0] ?? '';
    inner.values.forEach((value, position) => {
      words.push(open);
      values.push(value);
      open = inner.words[position + 1] ?? '';
    });
    open += strings[index + 1] ?? '';
  });
  return new Words([...words, open], values);
}

/** Text that no user wrote. */
export const literal = (text: string): Phrase => new Words([text], []);

/** Each item is a value of its own, so that none is lost where long values are cut. */
export const listOf = (items: readonly string[], separator = ', '): Phrase =>
  say(['', ...items.slice(1).map(() => separator), ''], ...items);

export function joinPhrase({ words, values }: Phrase, setOff: (value: string) => string = (value) => value): string {
  return words.map((word, index) => word + (index < values.length ? setOff(values[index] ?? '') : '')).join('');
}

/** In the order in which a reviewer should see them. */
export const RISKS = {
  removed: 'Removed from Git. The agent stays installed until you run kfleet detach',
  'keeps-running': 'Removed from Git, but not shut down. It runs until you delete it yourself',
  pruned: 'Removed from Git, so Argo CD or Flux deletes it. kfleet apply does not',
  'not-pruned': 'Removed from Git, but the tool cannot be relied on to prune it. Delete it yourself',
  'no-old-ca': 'No old CA is kept. The agent is cut off unless the hub already serves a certificate from a new one',
  'ca-swapped': "A CA is replaced in one step. If it is the hub's, the agent is cut off until the hub has switched too",
  'registers-again': 'The agent must register again, and is cut off until its new request is approved',
  'locked-out': 'The hub stops accepting the agent',
  'plain-secret': 'A credential enters Git in plain text',
  'token-revived': 'The token generation goes down, which makes a revoked token valid again',
  'token-not-revoked': 'The token generation goes up, but the merge alone leaves the old token valid',
  'wider-rbac': 'Wider permissions',
  immutable: 'An immutable field changes. The object cannot be applied until it is deleted',
  moved: 'The agent or its operator moves. Git removes nothing from the old place',
  'new-cluster':
    'Cluster API creates a cluster. If one runs under this name already, it stays, and both claim the name',
  machines: 'Machines are replaced or deleted',
  unprotected: 'An object loses its protection against pruning',
  'hub-upgrade':
    'The hub is upgraded. Every cluster depends on it, and a revert does not undo a migration of its objects',
  downgrade: 'A downgrade',
} as const;

export type RiskKind = keyof typeof RISKS;

/** One thing that changed. */
export interface Finding {
  readonly phrase: Phrase;
  readonly risks?: readonly RiskKind[];
  readonly restartsAgent?: boolean;
}
