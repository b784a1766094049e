import type { Key } from './positions';

const MOST_CHAINED = 24;

/** A node that keeps its children by key. Nearly all have a few, for which a chain takes a fraction of a Map's memory. */
export abstract class Branch<Child extends Branch<Child>> {
  /** What its parent knows it by. */
  protected key: Key = '';
  private sibling?: Child;
  private children?: Child | Map<Key, Child>;

  protected childAt(key: Key): Child | undefined {
    if (this.children instanceof Map) return this.children.get(key);
    let child = this.children;
    while (child && child.key !== key) child = child.sibling;
    return child;
  }

  /** It replaces any child that had this key. */
  protected adopt(key: Key, child: Child): Child {
    child.key = key;
    if (this.children instanceof Map) {
      this.children.set(key, child);
      return child;
    }
    child.sibling = this.children;
    this.children = child;
    let length = 0;
    for (let each: Child | undefined = child; each; each = each.sibling) length++;
    if (length > MOST_CHAINED) {
      const byKey = (this.children = new Map<Key, Child>());
      for (let each: Child | undefined = child; each; each = each.sibling) {
        if (!byKey.has(each.key)) byKey.set(each.key, each);
      }
    }
    return child;
  }
}
