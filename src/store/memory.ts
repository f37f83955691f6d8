import { MB } from '../limits.js';
import { checkKeys, checkWholeNumber } from '../options.js';
import type { Store } from './store.js';

export interface MemoryStoreOptions {
  /** Default 256 MB. */
  maxBytes?: number;
}

const SWEEP_EVERY_MS = 60_000;
/** A full store still takes a value this short: resuming, which frees room, needs one for its lease. */
const ALWAYS_ROOM_FOR = 16;
const ENTRY_OVERHEAD_BYTES = 200;

/** Keeps runs in this process. When it is full it refuses new ones, and never drops one that it holds. */
export function createMemoryStore(options: MemoryStoreOptions = {}): Store {
  checkKeys('The options of createMemoryStore', options, ['maxBytes']);
  const { maxBytes = 256 * MB } = options;
  checkWholeNumber('maxBytes', maxBytes, 1, Number.MAX_SAFE_INTEGER);

  const entries = new Map<string, { value: string; version: number; expiresAt: number; bytes: number }>();
  let heldBytes = 0;
  let sweptAt = Date.now();

  function live(key: string) {
    const entry = entries.get(key);
    if (!entry || entry.expiresAt > Date.now()) return entry;
    entries.delete(key);
    heldBytes -= entry.bytes;
    return undefined;
  }

  function sweep(): void {
    sweptAt = Date.now();
    for (const key of entries.keys()) live(key);
  }

  return {
    async get(key) {
      const entry = live(key);
      return entry && { value: entry.value, version: entry.version };
    },

    async compareAndSet(key, value, { version, ttlMs }) {
      const bytes = Buffer.byteLength(value) + ENTRY_OVERHEAD_BYTES;
      if (heldBytes + bytes > maxBytes || Date.now() - sweptAt > SWEEP_EVERY_MS) sweep();
      const current = live(key);
      if ((current?.version ?? 0) !== version) return false;

      const growth = bytes - (current?.bytes ?? 0);
      // A run that is held may grow past the bound for a while, or it could never be finished.
      const ceiling = current ? maxBytes * 2 : maxBytes;
      if (growth > 0 && heldBytes + growth > ceiling && value.length > ALWAYS_ROOM_FOR) {
        throw new Error(`The memory store is full (its maxBytes is ${maxBytes}).`);
      }
      heldBytes += growth;
      entries.set(key, { value, version: version + 1, expiresAt: Date.now() + ttlMs, bytes });
      return true;
    },
  };
}
