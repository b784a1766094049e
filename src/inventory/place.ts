import { Branch } from './branch';
import type { Key, SourceText } from './positions';

export interface Position {
  readonly file: string;
  readonly line?: number;
}

// Bits of one number, since a large fleet has hundreds of thousands of places.
const OBJECT = 1;
const USED = 2;
const PARTLY_USED = 4;
const BROKEN = 8;
const PARTLY_BROKEN = 16;
const SKIPPED = 32;

/** One spot in an inventory document. There is one object for each, so it can remember what became of its value. */
export class Place extends Branch<Place> implements Position {
  /** Why the value had no effect on some cluster, to be told if it has none on any. */
  unusedReason?: string;
  private flags = 0;
  private droppedItems?: number[];

  /** Without a parent, it stands above the documents of `source`, which are its children by number. */
  constructor(
    private readonly source: SourceText,
    private readonly parent?: Place,
  ) {
    super();
  }

  /** Set on the top of an object, where the paths in messages start. */
  get isObject(): boolean {
    return (this.flags & OBJECT) !== 0;
  }

  set isObject(isObject: boolean) {
    this.flags = isObject ? this.flags | OBJECT : this.flags & ~OBJECT;
  }

  /** The value has an effect, or has been reported. */
  get used(): boolean {
    return (this.flags & USED) !== 0;
  }

  /** The same holds for something inside it. */
  get partlyUsed(): boolean {
    return (this.flags & PARTLY_USED) !== 0;
  }

  get file(): string {
    return this.source.file;
  }

  get line(): number {
    return this.source.lineAt(this.source.outline().locate(this.path(false)).offset);
  }

  /** A scalar's text as it was typed: `4.10`, where the value is 4.1. */
  get typed(): string | undefined {
    return this.source.outline().locate(this.path(false)).typed;
  }

  /** The top of the object that this place lies in. */
  get top(): Place {
    return this.isObject || !this.parent ? this : this.parent.top;
  }

  /** The keys that lead here, from the top of the object or of the source. */
  path(fromObject = true): Key[] {
    if (!this.parent || (fromObject && this.isObject)) return [];
    const path = this.parent.path(fromObject);
    if (!(this.flags & SKIPPED)) path.push(this.key);
    return path;
  }

  child(key: Key): Place {
    let original = key;
    if (this.droppedItems && typeof original === 'number') {
      for (const dropped of this.droppedItems) if (dropped <= original) original++;
    }
    return this.childAt(original) ?? this.adopt(original, new Place(this.source, this));
  }

  /** For a level that the rules know under `key`, but that the document does not have. */
  skipLevel(key: string): void {
    this.adopt(key, new Place(this.source, this)).flags |= SKIPPED;
  }

  markUsed(): void {
    this.flags |= USED;
    this.markPartlyUsed();
  }

  markPartlyUsed(): void {
    if (this.partlyUsed) return;
    this.flags |= PARTLY_USED;
    this.parent?.markPartlyUsed();
  }

  /** The value was reported as wrong, and taken out of its document. */
  markBroken(): void {
    this.flags |= BROKEN;
    const { key } = this;
    if (typeof key === 'number' && this.parent && !this.isObject) {
      const dropped = (this.parent.droppedItems ??= []);
      dropped.splice(dropped.findLastIndex((earlier) => earlier < key) + 1, 0, key);
    }
    this.markPartlyBroken();
  }

  private markPartlyBroken(): void {
    this.flags |= PARTLY_BROKEN;
    if (!this.isObject) this.parent?.markPartlyBroken();
  }

  /** Whether a complaint about this place could be a mere echo of one that was made already. */
  get hasError(): boolean {
    return (this.flags & PARTLY_BROKEN) !== 0 || this.liesInBroken();
  }

  private liesInBroken(): boolean {
    return (this.flags & BROKEN) !== 0 || (this.parent?.liesInBroken() ?? false);
  }
}
