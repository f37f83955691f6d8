/** Lets a fixed number of holders in at once. The rest wait, first come first served, until the signal aborts. */
export class Semaphore {
  #held = 0;
  readonly #waiting = new Set<(acquired: boolean) => void>();

  constructor(
    private readonly capacity: number,
    private readonly signal: AbortSignal,
  ) {
    // All who wait share one listener, because adding one to a signal takes longer the more it has.
    signal.addEventListener('abort', () => {
      for (const settle of this.#waiting) settle(false);
      this.#waiting.clear();
    });
  }

  /** Takes a place if one is free now. */
  tryAcquire(): boolean {
    if (this.#held >= this.capacity) return false;
    this.#held++;
    return true;
  }

  /** Waits for a place. Returns false, without taking one, if the signal aborts first. */
  async acquire(): Promise<boolean> {
    if (this.signal.aborted) return false;
    return this.tryAcquire() || new Promise((resolve) => this.#waiting.add(resolve));
  }

  release(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next(true);
    else this.#held--;
  }
}
