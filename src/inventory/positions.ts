import { type Event, parseEvents } from 'js-yaml';
import { LIMITS } from './limits';
import { type Key, Outline } from './outline';

export type { Key };

export function countLines(text: string, end = text.length): number {
  let breaks = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) breaks++;
  return breaks;
}

/** The text of one or more YAML documents. Positions are worked out only when a message needs one. */
export class SourceText {
  private known?: Outline;
  private lineEnds?: Uint32Array;

  constructor(
    readonly file: string,
    readonly text = '',
    readonly firstLine = 1,
  ) {}

  parse(): Event[] {
    return parseEvents(this.text, { maxDepth: LIMITS.depth });
  }

  /** @param events spares a second parse, if they are at hand */
  outline(events?: readonly Event[]): Outline {
    return (this.known ??= new Outline(this.text, events ?? this.parse()));
  }

  lineAt(offset: number): number {
    const ends = (this.lineEnds ??= this.findLineEnds());
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return this.firstLine + low;
  }

  private findLineEnds(): Uint32Array {
    let at = -1;
    return new Uint32Array(countLines(this.text)).map(() => (at = this.text.indexOf('\n', at + 1)));
  }
}
