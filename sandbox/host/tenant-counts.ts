// Trusted (host). Keeps a number for each tenant, in memory that does not grow with the tenants that have gone.

/** A tenant whose count is zero has no entry. */
export class TenantCounts {
  readonly #counts = new Map<string, number>();

  /** How many tenants have a count. */
  get size(): number {
    return this.#counts.size;
  }

  get(tenant: string): number {
    return this.#counts.get(tenant) ?? 0;
  }

  add(tenant: string, amount: number): void {
    const count = this.get(tenant) + amount;
    if (count === 0) this.#counts.delete(tenant);
    else this.#counts.set(tenant, count);
  }

  findLargest(): string | undefined {
    let largest: [string, number] | undefined;
    for (const entry of this.#counts) if (!largest || entry[1] > largest[1]) largest = entry;
    return largest?.[0];
  }
}

const PERIOD_MS = 5000;

/** Counts that are forgotten five to ten seconds after they were added. */
export class RecentTenantCounts {
  #current = new TenantCounts();
  #previous = new TenantCounts();
  #period = 0;

  get(tenant: string): number {
    this.#forgetOldCounts();
    return this.#current.get(tenant) + this.#previous.get(tenant);
  }

  add(tenant: string, amount: number): void {
    this.#forgetOldCounts();
    this.#current.add(tenant, amount);
  }

  #forgetOldCounts(): void {
    const period = Math.floor(performance.now() / PERIOD_MS);
    if (period === this.#period) return;
    this.#previous = period === this.#period + 1 ? this.#current : new TenantCounts();
    this.#current = new TenantCounts();
    this.#period = period;
  }
}
