import { messageOf } from '../../formats/text';
import { backOff } from '../../kube/transport';
import type { ApproverContext } from './context';

const WORKERS = 8;

/** For a request that was refused with 403, where Git may never grant the right. */
export const FORBIDDEN_RETRY_MS = 30_000;

/** Brings one cluster in line with the hub. It may give the milliseconds after which to look again. */
type Reconcile = (cluster: string) => Promise<number | undefined>;

/** A controller's work queue. A cluster is never reconciled twice at once, and a failure is retried with a back-off. */
export class WorkQueue {
  private readonly waiting = new Set<string>();
  private readonly running = new Set<string>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, { count: number; message: string }>();

  constructor(
    private readonly context: ApproverContext,
    private readonly reconcile: Reconcile,
  ) {}

  add(cluster: string): void {
    this.waiting.add(cluster);
    this.startWorkers();
  }

  private startWorkers(): void {
    for (const cluster of this.waiting) {
      if (this.running.size >= WORKERS || this.context.signal?.aborted) return;
      if (this.running.has(cluster)) continue;
      this.waiting.delete(cluster);
      this.running.add(cluster);
      void this.work(cluster);
    }
  }

  private async work(cluster: string): Promise<void> {
    clearTimeout(this.timers.get(cluster));
    this.timers.delete(cluster);
    let againMs: number | undefined;
    try {
      againMs = await this.reconcile(cluster);
      this.failures.delete(cluster);
    } catch (error) {
      if (this.context.signal?.aborted) return;
      const [earlier, message] = [this.failures.get(cluster), messageOf(error)];
      if (message !== earlier?.message) this.context.onError(`${cluster}: ${message}`);
      const count = (earlier?.count ?? 0) + 1;
      this.failures.set(cluster, { count, message });
      againMs = backOff(count);
    }
    if (againMs !== undefined) this.timers.set(cluster, setTimeout(this.add.bind(this), againMs, cluster).unref());
    this.running.delete(cluster);
    this.startWorkers();
  }
}
