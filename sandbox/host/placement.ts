// Trusted (host). Decides which worker a run goes to, and how many workers the pool should have. It changes nothing.
import type { NoisyTenants } from './noisy-tenants.js';
import type { WorkerHandle, WorkerRole } from './worker-handle.js';

export interface PlacementOptions {
  /** How many workers take ordinary runs. As many again may hold runs that are alone, and as many may be quarantines. */
  size: number;
  /** Who may share a worker: the runs of any tenant, the runs of one tenant, or no runs. */
  sharing: 'all' | 'tenant' | 'none';
  hasSeveralTenants(): boolean;
}

/** What placement needs to know of a request for a worker. */
interface Request {
  tenant: string;
  alone: boolean;
}

export class Placement {
  constructor(
    private readonly options: PlacementOptions,
    /** The workers that may take new runs, including those that are still starting. */
    private readonly workers: ReadonlySet<WorkerHandle>,
    private readonly noisy: NoisyTenants,
  ) {}

  chooseRole({ tenant, alone }: Request): WorkerRole {
    const { sharing } = this.options;
    if (alone || sharing === 'none') return 'alone';
    return sharing === 'all' && this.noisy.has(tenant) ? 'quarantine' : 'shared';
  }

  /** Returns the worker to launch the run on, or `undefined` if it has to wait. */
  chooseWorker(request: Request): WorkerHandle | undefined {
    const { tenant } = request;
    if (this.noisy.isThrottled(tenant)) return undefined;
    const role = this.chooseRole(request);
    const busy = role === 'alone' ? [] : this.#listBusy(role, tenant).filter(({ steps }) => steps.hasRoomForRun);
    const idle = this.#mayAddWorker(role, tenant) ? this.#listIdle(role, tenant, busy) : [];
    // The worker with the fewest runs is chosen. A tie goes to the one that was freed first, because a worker that has
    // just released a run is still creating its next isolate.
    return [...busy, ...idle].sort((a, b) => a.runCount - b.runCount || a.lastFreedAt - b.lastFreedAt)[0];
  }

  /**
   * Returns how many workers to start. Within the limits, the pool aims for one idle worker for each waiting request
   * and one spare, so that the next run need not wait for a process. `next` has each waiting tenant's first request.
   */
  countWorkersToStart(next: Request[], countWaiting: (tenant: string) => number): number {
    const { size, sharing } = this.options;
    const wanted = { shared: 0, quarantine: 0, alone: 0 };
    for (const request of next) {
      const { tenant } = request;
      const role = this.chooseRole(request);
      if (this.noisy.isThrottled(tenant) || !this.#mayAddWorker(role, tenant)) continue;
      wanted[role] += sharing === 'tenant' || this.noisy.has(tenant) ? 1 : countWaiting(tenant);
    }
    // No spare starts before the first run, because it would take a core from the compiler while that starts.
    const spares = this.#count(({ totalRuns }) => totalRuns > 0) > 0 ? 1 : 0;
    const missing =
      wanted.shared + wanted.quarantine + wanted.alone + spares - this.#count((each) => this.#isFree(each));
    const extra = this.#count(({ role }) => role === 'alone') + wanted.alone + wanted.quarantine;
    const maxWorkers = sharing === 'none' ? size : size + Math.min(extra, size);
    return Math.min(missing, maxWorkers - this.#count(({ role }) => role !== 'quarantine'));
  }

  /** Returns an idle worker that the pool has too many of, once the runs that needed extra workers have gone. */
  findSurplus(): WorkerHandle | undefined {
    const ordinary = [...this.workers].filter(({ role }) => role === undefined || role === 'shared');
    return ordinary.length > this.options.size ? ordinary.findLast(({ runCount }) => runCount === 0) : undefined;
  }

  /**
   * Where workers never mix tenants, returns a worker that should make way because a waiting tenant has none. It prefers
   * an idle worker, then one of a tenant that has several, and then the one that has been unused for longest.
   */
  findWorkerToReplace(next: Request[]): WorkerHandle | undefined {
    if (this.options.sharing !== 'tenant') return undefined;
    const owned = [...this.workers].filter((worker) => worker.totalRuns > 0 && worker.role !== 'alone');
    const countOwned = (tenant: string) => owned.filter((worker) => worker.tenant === tenant).length;
    const unserved = next.filter(
      ({ tenant, alone }) => !alone && countOwned(tenant) === 0 && !this.noisy.isThrottled(tenant),
    );
    if (unserved.length <= this.#count((worker) => this.#isFree(worker))) return undefined;
    return owned.sort(
      (a, b) =>
        Math.sign(a.runCount) - Math.sign(b.runCount) ||
        countOwned(b.tenant) - countOwned(a.tenant) ||
        a.lastFreedAt - b.lastFreedAt,
    )[0];
  }

  /** Whether the tenant may have one more worker in this role. */
  #mayAddWorker(role: WorkerRole, tenant: string): boolean {
    const { size, sharing, hasSeveralTenants } = this.options;
    if (role !== 'alone') return this.#listBusy(role, tenant).length < size;
    if (sharing === 'none' || !hasSeveralTenants()) return true;
    // A tenant whose scripts keep crashing must leave workers for the others to recover on.
    return this.#count((worker) => worker.role === 'alone' && worker.tenant === tenant) < Math.max(size - 1, 1);
  }

  #listBusy(role: WorkerRole, tenant: string): WorkerHandle[] {
    const mixesTenants = this.options.sharing === 'all';
    return [...this.workers].filter((worker) => worker.role === role && (mixesTenants || worker.tenant === tenant));
  }

  /** Returns the idle workers that the tenant may take. `busy` has the busy ones that it could use instead. */
  #listIdle(role: WorkerRole, tenant: string, busy: WorkerHandle[]): WorkerHandle[] {
    const { sharing, hasSeveralTenants } = this.options;
    const idle = [...this.workers].filter((worker) =>
      role === 'alone' ? worker.isClean : worker.ready && !worker.role,
    );
    const free = idle.filter((worker) => this.#isFree(worker));
    if (sharing === 'tenant') {
      const own = idle.filter((worker) => !this.#isFree(worker) && worker.tenant === tenant);
      // A worker that a tenant has used is lost to the others, so it takes another only when its own are busy, and
      // leaves the last one for a newcomer. One run does not make a worker busy, as it may only be awaiting its release.
      if (own.length > 0 || busy.some(({ runCount }) => runCount === 1)) return own;
      return busy.length > 0 && free.length === 1 && hasSeveralTenants() ? [] : free;
    }
    // A noisy tenant never takes the only worker that is ready for the others.
    const isLast = free.length === 1 && sharing === 'all' && this.#listBusy('shared', tenant).length === 0;
    return isLast && this.noisy.has(tenant) ? [] : free;
  }

  /** Whether any tenant could have this worker, once it is ready. */
  #isFree(worker: WorkerHandle): boolean {
    return this.options.sharing === 'all' ? worker.runCount === 0 : worker.totalRuns === 0;
  }

  #count(test: (worker: WorkerHandle) => boolean): number {
    let count = 0;
    for (const worker of this.workers) if (test(worker)) count++;
    return count;
  }
}
