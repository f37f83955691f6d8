// Limits each user's requests in a minute, over all replicas. The count is in the store. A replica takes a part of the
// allowance at a time and spends it from memory, so that most requests do not touch the store.
import { LRUCache } from 'lru-cache';
import { createSerialQueue } from '../agent/serial-queue.js';
import { callStore } from '../journal/store-errors.js';
import type { Store } from '../store/store.js';
import { sha256 } from '../util/hash.js';

const WINDOW_MS = 60_000;
const PARTS_PER_WINDOW = 20;
const MAX_USERS = 100_000;

/** What this replica knows of one user's current minute, which starts with their first request. */
interface Window {
  endsAt: number;
  /** How many requests all replicas have reserved, as last seen. */
  reserved: number;
  /** How many of those this replica has yet to spend. */
  unspent: number;
  enqueue: ReturnType<typeof createSerialQueue>;
}

export class RateLimiter {
  readonly #windows = new LRUCache<string, Window>({ max: MAX_USERS });

  constructor(
    private readonly store: Store,
    private readonly limit: number,
  ) {}

  /** Counts `count` requests. Returns 0 if they may go ahead, or else the seconds until the user's next minute. */
  take(userId: string, count: number): Promise<number> {
    const window = this.#windows.get(userId) ?? { endsAt: 0, reserved: 0, unspent: 0, enqueue: createSerialQueue() };
    this.#windows.set(userId, window);
    return window.enqueue(async () => {
      if (window.endsAt <= Date.now())
        Object.assign(window, { endsAt: Date.now() + WINDOW_MS, reserved: 0, unspent: 0 });
      while (window.unspent < count && window.reserved < this.limit) await this.#reserve(userId, window);
      if (window.unspent < count) return Math.max(1, Math.ceil((window.endsAt - Date.now()) / 1000));
      window.unspent -= count;
      return 0;
    });
  }

  /** Tries once to reserve a part of the allowance. It reserves nothing if another replica saves first. */
  async #reserve(userId: string, window: Window): Promise<void> {
    const key = `rate:${sha256(JSON.stringify(userId))}`;
    const findPart = () => Math.min(Math.ceil(this.limit / PARTS_PER_WINDOW), this.limit - window.reserved);
    try {
      const stored = await callStore(() => this.store.get(key));
      const [endsAt = 0, reserved = 0] = stored?.value.split(' ').map(Number) ?? [];
      if (endsAt > Date.now()) Object.assign(window, { endsAt, reserved });
      if (window.reserved >= this.limit) return;
      const value = `${window.endsAt} ${window.reserved + findPart()}`;
      const options = { version: stored?.version ?? 0, ttlMs: WINDOW_MS };
      if (!(await callStore(() => this.store.compareAndSet(key, value, options)))) return;
    } catch {
      // While the store is down, each replica applies the limit by itself. `callStore` has reported the failure.
    }
    const part = findPart();
    window.reserved += part;
    window.unspent += part;
  }
}
