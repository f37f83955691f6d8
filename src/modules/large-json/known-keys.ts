// Remembers the keys of large objects that Glovebox has built. JavaScript lists an object's keys only all at once,
// which takes about a second for two million, so later passes use this list instead.

/** An object with more keys than this is slow to list, and slower still to spread. */
export const MAX_SMALL_KEYS = 1000;

const knownKeys = new WeakMap<object, readonly string[]>();

/** `keys` may also hold some that the object lacks. */
export function rememberKeys(object: object, keys: readonly string[]): void {
  if (keys.length > MAX_SMALL_KEYS) knownKeys.set(object, keys);
}

/**
 * Returns an object's keys. For a large one that Glovebox copied or parsed, they are the remembered ones, so the object
 * may lack some. If the host's code has had it since, it may also have others.
 */
export function listKeys(object: object): readonly string[] {
  return knownKeys.get(object) ?? Object.keys(object);
}
