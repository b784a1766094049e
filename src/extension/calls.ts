import { ApiObject } from 'cdk8s';
import { type IConstruct, Node } from 'constructs';
import { remember } from '../formats/memo';

// The last is not public, but nothing else sees a construct come into being.
const METHODS = ['addJsonPatch', 'addValidation', 'addDependency', 'tryRemoveChild', 'addChild'] as const;

export type Method = (typeof METHODS)[number];

// The user's frame may lie below many of a library.
const STACK_DEPTH = 50;

/**
 * The calls that a hook makes on constructs. A patch or a validation fails only after the hook has returned, when no stack
 * leads to the user's line any more.
 */
export class Calls {
  private readonly calls = new Map<unknown, { method: Method; trace: Error }[]>();

  /** The methods are wrapped only while `work` runs. */
  record<T>(work: () => T): T {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = STACK_DEPTH;
    const restores = METHODS.map((method) => this.wrap(method));
    try {
      return work();
    } finally {
      for (const restore of restores) restore();
      Error.stackTraceLimit = stackTraceLimit;
    }
  }

  /** The stack of each call of `method` that concerned `construct`. */
  of(construct: IConstruct, method: Method): Error[] {
    return [construct, construct.node]
      .flatMap((subject) => this.calls.get(subject) ?? [])
      .flatMap((call) => (call.method === method ? call.trace : []));
  }

  private wrap(method: Method): () => void {
    const { prototype } = method === 'addJsonPatch' ? ApiObject : Node;
    const original = Reflect.get(prototype, method) as (...args: unknown[]) => unknown;
    const { calls } = this;
    Reflect.set(prototype, method, function (this: Node, ...args: unknown[]) {
      const subject =
        method === 'addChild' ? args[0] : method === 'tryRemoveChild' ? this.tryFindChild(String(args[0])) : this;
      // V8 turns a stack into text only when it is read.
      remember(calls, subject, () => []).push({ method, trace: new Error() });
      return original.apply(this, args);
    });
    return () => Reflect.set(prototype, method, original);
  }
}
