import { EVENT_ID, type Event, getScalarValue, parseEvents } from 'js-yaml';

export type Key = string | number;

interface Node {
  offset: number;
  /** A scalar's text as it was typed. */
  typed?: string;
  children?: Map<Key, Node>;
}

/** The tree of one document's offsets. An entry of a map lies where its key does. */
function offsetTree(text: string, events: readonly Event[], onRepeat?: (key: string, offset: number) => void): Node {
  const anchors = new Map<string, Node>();
  let next = 1;
  const read = (): Node => {
    const event = events[next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return { offset: 0 };
    const anchor = text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return { ...anchors.get(anchor), offset: event.anchorStart };
    const children = new Map<Key, Node>();
    const node: Node =
      event.type === EVENT_ID.SCALAR
        ? { offset: event.valueStart, typed: getScalarValue(text, event) }
        : { offset: event.start, children };
    if (anchor) anchors.set(anchor, node);
    if (event.type === EVENT_ID.SCALAR) return node;
    while (events[next]?.type !== EVENT_ID.POP) {
      const first = read();
      const key = event.type === EVENT_ID.SEQUENCE ? children.size : (first.typed ?? '');
      if (children.has(key)) onRepeat?.(String(key), first.offset);
      children.set(key, event.type === EVENT_ID.SEQUENCE ? first : { ...read(), offset: first.offset });
    }
    next++;
    return node;
  };
  return read();
}

function childOf(node: Node, key: Key): Node | undefined {
  const own = node.children?.get(key);
  const merged = node.children?.get('<<')?.children;
  if (own || !merged) return own;
  const sources = merged.has(0) ? [...merged.values()] : [{ offset: 0, children: merged }];
  return sources.map((source) => childOf(source, key)).find(Boolean);
}

/** The text of one YAML document. Positions are worked out only when a message needs one. */
export class SourceText {
  private tree?: Node;
  private lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly text = '',
    private readonly firstLine = 1,
  ) {}

  /** The line of the value at `path`, or of its nearest parent when it is absent. */
  locate(path: readonly Key[]): { line: number; typed?: string } {
    let node = (this.tree ??= offsetTree(this.text, parseEvents(this.text, {})));
    for (const key of path) {
      const child = childOf(node, key);
      if (!child) return { line: this.lineAt(node.offset) };
      node = child.offset < 0 ? { ...child, offset: node.offset } : child;
    }
    return { line: this.lineAt(node.offset), typed: node.typed };
  }

  repeatedKeys(): { key: string; line: number }[] {
    const found: { key: string; line: number }[] = [];
    offsetTree(this.text, parseEvents(this.text, {}), (key, offset) => found.push({ key, line: this.lineAt(offset) }));
    return found;
  }

  lineAt(offset: number): number {
    const starts = (this.lineStarts ??= Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1));
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return this.firstLine + low;
  }
}
