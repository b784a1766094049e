import type { Labels } from '../formats/selector';

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
}

type Marked<M> = M & { readonly annotations: Labels };

const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

// Flux would otherwise expand ${...} in users' text, under a Kustomization that has variables.
const VERBATIM = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };

const KEPT = {
  ...VERBATIM,
  [SYNC_OPTIONS]: 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

// Argo CD starts a wave only once the one before is healthy, and waits for nothing in the last. So all that has a health
// check goes there: a failing store or an image that never starts would otherwise hold up the rest, and the next commit.
const LAST_WAVE = { 'argocd.argoproj.io/sync-wave': '1' };

/** Never pruned, in the last sync wave, and applied even if its CRD is not there for the dry run. */
export const LAST_MARKS: Labels = {
  ...KEPT,
  [SYNC_OPTIONS]: `${KEPT[SYNC_OPTIONS]},SkipDryRunOnMissingResource=true`,
  ...LAST_WAVE,
};

function mark<M extends Metadata>(metadata: M, marks: Labels): Marked<M> {
  // In Node 20 a literal that starts with a spread takes three times as long, and this runs for every object.
  return Object.assign({}, metadata, { annotations: Object.assign({}, metadata.annotations, marks) });
}

/** For an object that a GitOps tool may delete when it leaves Git. */
export const prunableMetadata = <M extends Metadata>(metadata: M): Marked<M> => mark(metadata, VERBATIM);

/** For an object that neither Argo CD nor Flux may delete, by pruning or along with its application. */
export const keptMetadata = <M extends Metadata>(metadata: M): Marked<M> => mark(metadata, KEPT);

/** For an object that is never pruned, in the last sync wave. */
export const lastMetadata = <M extends Metadata>(metadata: M): Marked<M> => mark(metadata, LAST_MARKS);

/** For an object that may be pruned, in the last sync wave. */
export const lastPrunableMetadata = <M extends Metadata>(metadata: M): Marked<M> =>
  mark(metadata, { ...VERBATIM, ...LAST_WAVE });

type Annotated = Pick<Metadata, 'annotations'> | undefined;

const hasMarks = (metadata: Annotated, marks: Labels): boolean =>
  Object.entries(marks).every(([key, value]) => metadata?.annotations?.[key]?.startsWith(value));

/** Whether a live object was applied from this output. */
export const isFromOutput = (metadata: Annotated): boolean => hasMarks(metadata, VERBATIM);

/** Whether a live object was applied from this output, as one that is never pruned. */
export const isKept = (metadata: Annotated): boolean => hasMarks(metadata, KEPT);
