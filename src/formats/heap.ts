import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/**
 * For work that makes much garbage: V8 would let the heap grow to four times what is in use. It sets the next
 * limit only when it collects, so one collection is asked for now. This holds for the whole process.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}
