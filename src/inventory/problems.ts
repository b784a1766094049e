import { remember } from '../formats/memo';
import { compareText, count, listSome } from '../formats/text';
import type { Position } from './source';
import { groupSimilar } from './similar';

export type Severity = 'error' | 'warning';

/** One mistake, however often it is repeated. */
export interface Problem {
  readonly severity: Severity;
  /** What is wrong, with the bad value unless it could be a credential. */
  readonly message: string;
  /** What to do. */
  readonly remedy: string;
  /** The first few places. */
  readonly places: readonly Position[];
  readonly placeCount: number;
  readonly clusters: readonly string[];
  /** The message is that of the first place. The others have other values or names in theirs. */
  readonly varies?: true;
}

/** A function is called only if its place is shown, because a search for a similar name among all clusters is slow. */
export type Remedy = string | (() => string);

interface Group extends Pick<Problem, 'severity' | 'message'> {
  readonly places: Map<Position, Remedy>;
  readonly clusters: Set<string>;
}

const PLACES_SHOWN = 4;

function toProblem(similar: readonly [Group, ...Group[]]): Problem {
  const [{ severity, message, places: ownPlaces }] = similar;
  const remedies = [...ownPlaces.values()]
    .slice(0, PLACES_SHOWN)
    .map((each) => (typeof each === 'string' ? each : each()));
  const places = [...new Set(similar.flatMap((group) => [...group.places.keys()]))];
  return {
    ...{ severity, message, remedy: [...new Set(remedies)].join(' ') },
    places: places.slice(0, PLACES_SHOWN).map(({ file, line, column }) => ({ file, line, ...(column && { column }) })),
    placeCount: places.length,
    clusters: [...new Set(similar.flatMap((group) => [...group.clusters]))].sort(compareText),
    ...(similar.length > 1 && { varies: true }),
  };
}

/** Collects all that is wrong in one run. */
export class Problems {
  private readonly groups = new Map<string, Group>();
  hasErrors = false;

  add(severity: Severity, place: Position, message: string, remedy: Remedy, cluster?: string): void {
    const group = remember(this.groups, `${severity} ${message} ${typeof remedy === 'string' ? remedy : ''}`, () => ({
      severity,
      message,
      places: new Map<Position, Remedy>(),
      clusters: new Set<string>(),
    }));
    group.places.set(place, remedy);
    if (cluster !== undefined) group.clusters.add(cluster);
    this.hasErrors ||= severity === 'error';
  }

  /** For those of another stage, which has other messages. */
  addAll(other: Problems): void {
    for (const [key, group] of other.groups) this.groups.set(key, group);
    this.hasErrors ||= other.hasErrors;
  }

  /** Warnings first, so that the errors are what stays on the screen. */
  list(): Problem[] {
    const problems = groupSimilar(this.groups).map(toProblem);
    return problems.sort(
      (a, b) =>
        compareText(b.severity, a.severity) ||
        compareText(a.places[0]?.file ?? '', b.places[0]?.file ?? '') ||
        (a.places[0]?.line ?? 0) - (b.places[0]?.line ?? 0),
    );
  }
}

export function showPosition({ file, line, column }: Position): string {
  return line === undefined ? file : `${file}:${line}${column === undefined ? '' : ` (column ${column})`}`;
}

export function formatProblem({ severity, message, remedy, places, placeCount, clusters, varies }: Problem): string {
  const [first, ...others] = places.map(showPosition);
  const amount = clusters.length === 1 ? 'cluster' : count(clusters.length, 'cluster');
  const who =
    clusters.length === 0 ? '' : `${amount} ${clusters.length === 1 ? clusters.join() : `(${listSome(clusters)})`}: `;
  const hidden = placeCount - places.length;
  const also = `Also${varies ? ', with other values,' : ''} at ${others.join(', ')}${hidden > 0 ? ` and ${count(hidden, 'more place')}` : ''}.`;
  return [`${first ?? ''}: ${severity}: ${who}${message}`, remedy, ...(others.length > 0 ? [also] : [])].join('\n  ');
}

/** The inventory cannot be rendered. Nothing was written. */
export class InventoryError extends Error {
  override readonly name = 'InventoryError';

  constructor(readonly problems: readonly Problem[]) {
    const errors = problems.filter(({ severity }) => severity === 'error').length;
    super([...problems.map(formatProblem), `The inventory has ${count(errors, 'error')}.`].join('\n'));
  }
}
