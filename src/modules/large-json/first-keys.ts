// Remembers how a large object's keys begin. Listing them again would take time in proportion to all of them.

export const MAX_FIRST_KEYS = 400;

const firstKeys = new WeakMap<object, readonly string[]>();

export function rememberFirstKeys(object: object, keys: readonly string[]): void {
  firstKeys.set(object, keys.slice(0, MAX_FIRST_KEYS));
}

/** Returns an object's first keys. For a large object, they are those that it had when it was copied or parsed. */
export function listFirstKeys(object: object): readonly string[] {
  const remembered = firstKeys.get(object)?.filter((key) => Object.hasOwn(object, key));
  return remembered ?? Object.keys(object).slice(0, MAX_FIRST_KEYS);
}
