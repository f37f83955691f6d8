// Trusted (host). A queue that tenants take turns in. The pool has one each for its places, compilers and workers.

export class FairQueue<Item extends { tenant: string }> {
  size = 0;
  /** Each tenant's items in order. The tenant that was served last is at the end, and one with no items is absent. */
  readonly #byTenant = new Map<string, Item[]>();

  /** `countHeld` returns how much a tenant already has of what the queue waits for. */
  constructor(private readonly countHeld: (tenant: string) => number) {}

  /** Adds an item behind its tenant's others, or with `first`, ahead of them. */
  add(item: Item, { first = false } = {}): void {
    const items = this.#byTenant.get(item.tenant) ?? [];
    this.#byTenant.set(item.tenant, items);
    if (first) items.unshift(item);
    else items.push(item);
    this.size++;
  }

  /** Removes an item that gives up. Returns false if it was not in the queue. */
  delete(item: Item): boolean {
    const items = this.#byTenant.get(item.tenant) ?? [];
    const index = items.indexOf(item);
    if (index < 0) return false;
    items.splice(index, 1);
    if (items.length === 0) this.#byTenant.delete(item.tenant);
    this.size--;
    return true;
  }

  /** Removes an item that is being served, which ends its tenant's turn. */
  take(item: Item): void {
    this.delete(item);
    const items = this.#byTenant.get(item.tenant);
    if (items && this.#byTenant.delete(item.tenant)) this.#byTenant.set(item.tenant, items);
  }

  /** Returns each tenant's first item. The tenant that holds the least comes first, and equal ones take turns. */
  listNext(): Item[] {
    const next = [...this.#byTenant].map(([tenant, items]) => ({
      item: items[0] as Item,
      held: this.countHeld(tenant),
    }));
    return next.sort((a, b) => a.held - b.held).map(({ item }) => item);
  }

  listFor(tenant: string): readonly Item[] {
    return this.#byTenant.get(tenant) ?? [];
  }

  /** Returns the items of the tenant that has the most. */
  listForLargestTenant(): readonly Item[] {
    return [...this.#byTenant.values()].reduce((most, items) => (items.length > most.length ? items : most), []);
  }

  listAll(): Item[] {
    return [...this.#byTenant.values()].flat();
  }

  /** Removes and returns every item. */
  clear(): Item[] {
    const items = this.listAll();
    this.#byTenant.clear();
    this.size = 0;
    return items;
  }
}
