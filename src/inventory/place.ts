import { remember } from '../formats/memo';
import type { Key, SourceText } from './positions';

export interface Position {
  readonly file: string;
  readonly line?: number;
}

/** One spot in an inventory document. There is one object for each, so it can remember what became of its value. */
export class Place implements Position {
  /** Set on the top of an object, where the paths in messages start. */
  isObject = false;
  /** The value has an effect, or has been reported. */
  used = false;
  /** The same holds for something inside it. */
  partlyUsed = false;
  /** Why the value had no effect on some cluster, to be told if it has none on any. */
  excuse?: string;
  private broken = false;
  private partlyBroken = false;
  private children?: Map<Key, Place>;
  private droppedItems?: number[];

  constructor(
    private readonly source: SourceText,
    private readonly parent?: Place,
    private readonly key?: Key,
  ) {}

  get file(): string {
    return this.source.file;
  }

  get line(): number {
    return this.source.locate(this.path(false)).line;
  }

  /** A scalar's text as it was typed: `4.10`, where the value is 4.1. */
  get typed(): string | undefined {
    return this.source.locate(this.path(false)).typed;
  }

  /** The top of the object that this place lies in. */
  get top(): Place {
    return this.isObject || !this.parent ? this : this.parent.top;
  }

  /** The keys that lead here, from the top of the object or of the document. */
  path(fromObject = true): Key[] {
    if (!this.parent || (fromObject && this.isObject)) return [];
    return [...this.parent.path(fromObject), ...(this.key === undefined ? [] : [this.key])];
  }

  child(key: Key): Place {
    let original = key;
    for (const dropped of this.droppedItems ?? []) if (typeof original === 'number' && dropped <= original) original++;
    return remember((this.children ??= new Map<Key, Place>()), original, () => new Place(this.source, this, original));
  }

  /** For a level that the rules know under `key`, but that the document does not have. */
  skipLevel(key: string): void {
    (this.children ??= new Map<Key, Place>()).set(key, new Place(this.source, this));
  }

  markUsed(): void {
    this.used = true;
    this.markPartlyUsed();
  }

  markPartlyUsed(): void {
    if (this.partlyUsed) return;
    this.partlyUsed = true;
    this.parent?.markPartlyUsed();
  }

  /** The value was reported as wrong, and taken out of its document. */
  markBroken(): void {
    this.broken = true;
    if (typeof this.key === 'number' && this.parent && !this.isObject) {
      this.parent.droppedItems = [...(this.parent.droppedItems ?? []), this.key].sort((a, b) => a - b);
    }
    this.markPartlyBroken();
  }

  private markPartlyBroken(): void {
    this.partlyBroken = true;
    if (!this.isObject) this.parent?.markPartlyBroken();
  }

  /** Whether a complaint about this place could be a mere echo of one that was made already. */
  get isTainted(): boolean {
    return this.partlyBroken || this.liesInBroken();
  }

  private liesInBroken(): boolean {
    return this.broken || (this.parent?.liesInBroken() ?? false);
  }
}
