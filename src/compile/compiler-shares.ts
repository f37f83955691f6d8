// Trusted (host). Decides which tenant may use which compiler process, and when the pool needs another process.
//
// A check cannot be paused, and a new process takes most of a second to start. So while the pool has several tenants,
// one whose scripts are slow to check is restricted: it gets only a few processes, and never the last one that is quick
// to come free.
import { availableParallelism } from 'node:os';
import { RecentTenantCounts } from '../../sandbox/host/tenant-counts.js';
import type { PooledCompiler } from './compile-job.js';

export const MAX_PROCESSES = 4;
/** Jobs that are shorter than this hold nobody up for long, however many there are, because tenants take turns. */
const ORDINARY_JOB_MS = 25;
/** A tenant counts as slow once its longer jobs have taken this long in the last five to ten seconds. */
const SLOW_TENANT_MS = 500;

export class CompilerShares {
  readonly #recentMs = new RecentTenantCounts();
  /** How many processes a restricted tenant may have. This leaves a core and a process for the others. */
  readonly #restrictedShare = Math.max(Math.min(availableParallelism(), MAX_PROCESSES) - 1, 1);

  constructor(
    private readonly compilers: ReadonlySet<PooledCompiler>,
    private readonly hasSeveralTenants: () => boolean,
  ) {}

  addJobTime(tenant: string, ms: number): void {
    if (ms > ORDINARY_JOB_MS) this.#recentMs.add(tenant, ms);
  }

  countHeld(tenant: string): number {
    return this.#listHeld(tenant).length;
  }

  /** Whether the tenant's scripts have been slow to check lately, or one is now. */
  isSlow(tenant: string): boolean {
    return this.#recentMs.get(tenant) > SLOW_TENANT_MS || this.#listHeld(tenant).some(({ state }) => state === 'slow');
  }

  /** Whether the tenant's next job may go to this idle process. */
  mayTake(tenant: string, compiler: PooledCompiler): boolean {
    if (!this.#isRestricted(tenant)) return true;
    const leavesOne = this.#listQuick().some((other) => other !== compiler && other.state !== 'starting');
    return leavesOne && this.#isBelowShare(tenant);
  }

  /** Whether the tenant's next job has to wait until a slow one ends. */
  isBlocked(tenant: string): boolean {
    if (!this.#isRestricted(tenant)) return this.#listQuick().length === 0;
    const held = this.#listHeld(tenant);
    if (held.length >= this.#restrictedShare) return held.every(({ state }) => state === 'slow');
    return this.compilers.size === MAX_PROCESSES && this.#listQuick().length < 2;
  }

  /** Whether to start a process. `waiting` has the tenants that have jobs in the queue. */
  needsProcess(waiting: string[]): boolean {
    const quick = this.#listQuick();
    // A restricted tenant needs one process to use and one to leave.
    if (quick.length < 2 && waiting.some((tenant) => this.#isRestricted(tenant) && this.#isBelowShare(tenant)))
      return true;
    if (quick.some(({ needsRecycling }) => !needsRecycling)) return false;
    const isOneRestricted = [...this.compilers].some(({ job }) => job && this.#isRestricted(job.tenant));
    return waiting.length > 0 || isOneRestricted || [...this.compilers].some(({ needsRecycling }) => needsRecycling);
  }

  /**
   * In a full pool, returns a process to take from a tenant that has several, if a waiting tenant has none.
   * That happens when a flood began while its tenant had the pool to itself.
   */
  findProcessToPreempt(waiting: string[]): PooledCompiler | undefined {
    if (waiting.every((tenant) => this.countHeld(tenant) > 0)) return undefined;
    const extra = [...this.compilers].filter(({ job }) => job && this.countHeld(job.tenant) > 1);
    // The newest job has the least work to lose.
    return extra.sort((a, b) => b.assignedAt - a.assignedAt)[0];
  }

  #isRestricted(tenant: string): boolean {
    return this.isSlow(tenant) && this.hasSeveralTenants();
  }

  #isBelowShare(tenant: string): boolean {
    return this.countHeld(tenant) < this.#restrictedShare;
  }

  #listHeld(tenant: string): PooledCompiler[] {
    return [...this.compilers].filter(({ job }) => job?.tenant === tenant);
  }

  /** Returns the processes that are starting, idle, or on a job that will probably end soon. */
  #listQuick(): PooledCompiler[] {
    return [...this.compilers].filter(({ state, job }) => state !== 'slow' && !(job && this.#isRestricted(job.tenant)));
  }
}
