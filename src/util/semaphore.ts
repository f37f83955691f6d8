/** Lets a fixed number of holders in at once. The rest wait, first come first served. */
export class Semaphore {
  #held = 0;
  readonly #waiting = new Set<(acquired: boolean) => void>();

  constructor(private readonly capacity: number) {}

  /** Takes a place if one is free now. */
  tryAcquire(): boolean {
    if (this.#held >= this.capacity) return false;
    this.#held++;
    return true;
  }

  /** Waits for a place. Returns false, without taking one, if the signal aborts first. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    if (this.tryAcquire()) return true;
    return new Promise((resolve) => {
      const giveUp = () => settle(false);
      const settle = (acquired: boolean) => {
        this.#waiting.delete(settle);
        signal.removeEventListener('abort', giveUp);
        resolve(acquired);
      };
      this.#waiting.add(settle);
      signal.addEventListener('abort', giveUp);
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (next) next(true);
    else this.#held--;
  }
}
