import { setTimeout as sleep } from 'node:timers/promises';

/** Rejects with the signal's own reason, where Node's timer would wrap it. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Asks until the answer is truthy, and one last time when the time is up. Gives the last answer. */
export async function poll<T>(ask: () => Promise<T>, timeoutMs: number, signal?: AbortSignal): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let interval = 100; ; interval = Math.min(interval * 1.5, 2000)) {
    const answer = await ask();
    const left = deadline - performance.now();
    if (answer || left <= 0) return answer;
    await pause(Math.min(interval, left), signal);
  }
}
