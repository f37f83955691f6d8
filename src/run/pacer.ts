import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** Spreads a run's work over turns of the event loop. A script can ask for thousands of slow validations at once. */
export class Pacer {
  #spentMs = 0;
  #rest: Promise<void> | undefined;

  /** Waits for its turn, and counts the time that `work` takes before its first await. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    while (this.#rest) await this.#rest;
    return this.runNow(work);
  }

  /** For work that cannot wait, but after which the rest should. */
  runNow<T>(work: () => T): T {
    const began = performance.now();
    const result = work();
    this.#spentMs += performance.now() - began;
    if (this.#spentMs > SLICE_MS) {
      this.#spentMs = 0;
      // The first may run in this same turn, before any timer or I/O.
      this.#rest ??= nextTurn()
        .then(() => nextTurn())
        .then(() => {
          this.#rest = undefined;
        });
    }
    return result;
  }
}
