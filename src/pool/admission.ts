// Bounds how many runs a pool has running and waiting, and how much host memory they hold together.
// A free place goes to the waiting tenant that has the fewest.
// It also knows what is under way, so that a pool which is closing can wait for it.
import { FairQueue } from '../../sandbox/host/fair-queue.js';
import { TenantCounts } from '../../sandbox/host/tenant-counts.js';
import { ABORTED, RunFailure, unavailable } from '../core/errors.js';
import { withTimeout } from '../util/abort.js';

export interface AdmissionLimits {
  maxRunning: number;
  maxWaiting: number;
  maxJournalBytes: number;
}

/** A run's place in the pool. */
export interface Permit {
  /** Takes memory from the pool's budget. Throws `RunFailure` if there is not enough. */
  charge(bytes: number): void;
  /** Gives back the place and the memory. Calling it again does nothing. */
  release(): void;
}

const CLOSED = unavailable('pool_closed', 'The script was not run, because the pool is closed.');
/** The pool keeps making room for other tenants for this long after it last served two different ones. */
const SEVERAL_TENANTS_MS = 10 * 60_000;
const REBALANCE_INTERVAL_MS = 100;

interface AdmissionOptions {
  limits: AdmissionLimits;
  perTenant: Partial<AdmissionLimits>;
  /** Fails one admitted run that is only waiting behind its own tenant's flood. Returns whether there was one. */
  refuseStalledRun(tenant: string): boolean;
}

interface Waiter {
  tenant: string;
  /** Ends the wait with a place, or with the limit that kept the run out. */
  settle(outcome: Permit | keyof AdmissionLimits): void;
}

export class Admission {
  running = 0;
  journalBytes = 0;
  /** The pool is closing, and its unfinished runs should be stored for another host to resume. */
  isDraining = false;
  #closed = false;
  readonly #tasks = new Set<Promise<unknown>>();
  readonly #runningByTenant = new TenantCounts();
  readonly #bytesByTenant = new TenantCounts();
  readonly #waiters = new FairQueue<Waiter>((tenant) => this.#runningByTenant.get(tenant));
  #rebalanceTimer: NodeJS.Timeout | undefined;
  #lastTenant: string | undefined;
  #tenantChangedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly options: AdmissionOptions) {}

  get waiting(): number {
    return this.#waiters.size;
  }

  /** Until this is true, nothing is kept free for other tenants, so a single tenant can use the whole pool. */
  get hasSeveralTenants(): boolean {
    return this.#runningByTenant.size > 1 || performance.now() - this.#tenantChangedAt < SEVERAL_TENANTS_MS;
  }

  /** Waits for a place in the pool. Throws `RunFailure` if the pool stays full, or if the signal aborts. */
  async admit(tenant: string, maxWaitMs: number, signal: AbortSignal | undefined): Promise<Permit> {
    this.throwIfCancelled(signal);
    if (tenant !== (this.#lastTenant ?? tenant)) this.#tenantChangedAt = performance.now();
    this.#lastTenant = tenant;
    this.#checkJournalBytes(tenant, 1);
    if (this.running < this.options.limits.maxRunning && !this.#isAtCap(tenant)) return this.#createPermit(tenant);

    this.#makeRoomInQueue(tenant);
    const outcome = await withTimeout(maxWaitMs, (giveUp) => this.#wait(tenant, giveUp), { signal });
    if (typeof outcome !== 'string') return outcome;
    this.throwIfCancelled(signal);
    throw outcome === 'maxRunning' && this.#isAtCap(tenant) ? this.#tenantFull(outcome) : this.#poolFull(outcome);
  }

  /** Throws `RunFailure` if the signal has aborted or the pool is closed. */
  throwIfCancelled(signal: AbortSignal | undefined): void {
    if (signal?.aborted) throw new RunFailure(ABORTED);
    if (this.#closed) throw new RunFailure(CLOSED);
  }

  /** Refuses the runs that are waiting, and all later ones. */
  close(): void {
    this.#closed = true;
    for (const waiter of this.#waiters.clear()) waiter.settle('maxRunning');
  }

  /** Makes `waitForTasks` wait for this one too. */
  track<T>(task: Promise<T>): Promise<T> {
    const forget = () => this.#tasks.delete(settled);
    const settled: Promise<unknown> = task.then(forget, forget);
    this.#tasks.add(settled);
    return task;
  }

  async waitForTasks(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  #isAtCap(tenant: string): boolean {
    return this.#runningByTenant.get(tenant) >= (this.options.perTenant.maxRunning ?? Number.POSITIVE_INFINITY);
  }

  /** Throws unless one more run may wait. In a full queue, it displaces the newest run of a tenant that has more there. */
  #makeRoomInQueue(tenant: string): void {
    const { limits, perTenant } = this.options;
    const own = this.#waiters.listFor(tenant).length;
    if (own >= (perTenant.maxWaiting ?? Number.POSITIVE_INFINITY)) throw this.#tenantFull('maxWaiting');
    if (this.waiting < limits.maxWaiting) return;
    const longest = this.#waiters.listForLargestTenant();
    if (longest.length <= own + 1) throw this.#poolFull('maxWaiting');
    longest.at(-1)?.settle('maxWaiting');
  }

  #wait(tenant: string, giveUp: AbortSignal): Promise<Permit | keyof AdmissionLimits> {
    return new Promise((resolve) => {
      const waiter: Waiter = {
        tenant,
        settle: (outcome) => {
          this.#waiters.delete(waiter);
          resolve(outcome);
        },
      };
      giveUp.addEventListener('abort', () => waiter.settle('maxRunning'));
      this.#waiters.add(waiter);
      this.#reclaimPlaceFor(tenant);
      // A flood is recognised only after a moment, so the first try may come too early.
      this.#rebalanceTimer ??= setInterval(() => this.#rebalance(), REBALANCE_INTERVAL_MS).unref();
    });
  }

  #rebalance(): void {
    const next = this.#findNextWaiter();
    if (next) this.#reclaimPlaceFor(next.tenant);
    if (this.waiting > 0) return;
    clearInterval(this.#rebalanceTimer);
    this.#rebalanceTimer = undefined;
  }

  /** Takes a place from the tenant that has the most, if it has one that it cannot use. No running script is stopped. */
  #reclaimPlaceFor(tenant: string): void {
    const largest = this.#runningByTenant.findLargest();
    if (largest === undefined || this.#isAtCap(tenant)) return;
    const hasMore = this.#runningByTenant.get(largest) > this.#runningByTenant.get(tenant) + 1;
    if (hasMore) this.options.refuseStalledRun(largest);
  }

  #findNextWaiter(): Waiter | undefined {
    return this.#waiters.listNext().find(({ tenant }) => !this.#isAtCap(tenant));
  }

  #createPermit(tenant: string): Permit {
    let chargedBytes = 0;
    const add = (runs: number, bytes: number) => {
      this.running += runs;
      this.#runningByTenant.add(tenant, runs);
      this.journalBytes += bytes;
      this.#bytesByTenant.add(tenant, bytes);
    };
    let isHeld = true;
    add(1, 0);
    return {
      charge: (bytes) => {
        // A call can outlive its run. Nothing would give its memory back.
        if (!isHeld) return;
        this.#checkRunFits(chargedBytes + bytes);
        this.#checkJournalBytes(tenant, bytes);
        chargedBytes += bytes;
        add(0, bytes);
      },
      release: () => {
        if (!isHeld) return;
        isHeld = false;
        add(-1, -chargedBytes);
        const next = this.#findNextWaiter();
        if (!next) return;
        this.#waiters.take(next);
        next.settle(this.#createPermit(next.tenant));
      },
    };
  }

  /** Throws `RunFailure` if one run holds more than it could even when alone, so that trying again would not help. */
  #checkRunFits(runBytes: number): void {
    const { limits, perTenant } = this.options;
    const maxBytes = Math.min(limits.maxJournalBytes, perTenant.maxJournalBytes ?? Number.POSITIVE_INFINITY);
    if (runBytes <= maxBytes) return;
    const limit = maxBytes < limits.maxJournalBytes ? 'perTenant.maxJournalBytes' : 'its maxJournalBytes';
    const message = `This run alone needs more memory than the pool allows (${limit} is ${maxBytes}). Move less data.`;
    throw new RunFailure(unavailable('pool_full', message));
  }

  /** Throws `RunFailure` unless both the pool and the tenant have room for this many more bytes. */
  #checkJournalBytes(tenant: string, bytes: number): void {
    const { limits, perTenant } = this.options;
    if (this.#bytesByTenant.get(tenant) + bytes > (perTenant.maxJournalBytes ?? Number.POSITIVE_INFINITY)) {
      throw this.#tenantFull('maxJournalBytes');
    }
    if (this.journalBytes + bytes > limits.maxJournalBytes) throw this.#poolFull('maxJournalBytes');
  }

  #tenantFull(limit: keyof AdmissionLimits): RunFailure {
    const cap = `perTenant.${limit} is ${this.options.perTenant[limit]}`;
    return new RunFailure(
      unavailable('pool_full', `This tenant has its full share of the pool (${cap}). Try again shortly.`),
    );
  }

  #poolFull(limit: keyof AdmissionLimits): RunFailure {
    const message = `The pool is full (its ${limit} is ${this.options.limits[limit]}). Try again shortly.`;
    return new RunFailure(unavailable('pool_full', message));
  }
}
