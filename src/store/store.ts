export interface SetOptions {
  version: number;
  ttlMs: number;
  /** The run has ended, so a store that is full may drop it early: a retry is then refused, and nothing is repeated. */
  expendable?: boolean;
}

/** Holds opaque strings for a time. Runs that are to resume on another replica need one that all replicas share. */
export interface Store {
  /** `undefined` if the key is absent or has expired. */
  get(key: string): Promise<{ value: string; version: number } | undefined>;
  /**
   * Atomically: if the key's version is `version` (0 for a key that is absent or has expired), stores the value as
   * `version + 1`, to expire after `ttlMs`, and gives true. Otherwise changes nothing and gives false.
   */
  compareAndSet(key: string, value: string, options: SetOptions): Promise<boolean>;
}

/** A store throws this for a value that it holds but cannot give back, which trying again will not mend. */
export class CorruptRecordError extends Error {
  override readonly name = 'CorruptRecordError';
}
