// Caches one value for each list of objects. A value is dropped when it is the least recently used and the cache is
// full, because a few long-lived objects can form endless lists. It is also dropped as soon as any object of its list is
// garbage, so that the cache does not keep a module that was made for one request, with all that its handlers refer to.
import { LRUCache } from 'lru-cache';
import { getOrCreate } from '../util/memoize.js';

/** The value is at the end of a chain of WeakMaps, which has one link for each object of the list. */
interface Link<Key extends object, Value> {
  readonly next: WeakMap<Key, Link<Key, Value>>;
  value?: Value;
}

export class ListCache<Key extends object, Value> {
  readonly #chains: LRUCache<string, Link<Key, Value>>;
  readonly #ids = new WeakMap<Key, number>();
  #nextId = 0;

  constructor(maxSize: number) {
    this.#chains = new LRUCache({ maxSize });
  }

  /** Returns the list's value, and creates it if it is not cached. */
  get(list: readonly Key[], size: number, create: () => Value): Value {
    const id = list.map((key) => getOrCreate(this.#ids, key, () => this.#nextId++)).join();
    let link = this.#chains.get(id);
    if (!link) {
      link = { next: new WeakMap() };
      this.#chains.set(id, link, { size });
    }
    for (const key of list) link = getOrCreate(link.next, key, (): Link<Key, Value> => ({ next: new WeakMap() }));
    link.value ??= create();
    return link.value;
  }
}
