// Samples an object's keys, without listing all those of a large one.
import { listKeys } from './known-keys.js';

const MAX_FIRST_KEYS = 400;

/** Returns an object's first keys. For a large object, they are those that it had when it was copied or parsed. */
export function listFirstKeys(object: object): readonly string[] {
  return listKeys(object)
    .slice(0, MAX_FIRST_KEYS)
    .filter((key) => Object.hasOwn(object, key));
}
