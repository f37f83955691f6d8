// Trusted (host). Starts worker processes, assigns runs to them, and replaces those that crash or need recycling.
// Runs normally share workers. A run gets a worker to itself when its request says `alone`, which is how the host finds
// out which run caused a crash. `Placement` has the rules for choosing a worker.
import type { ProcessExit, WrapCommand } from './child-process.js';
import { FairQueue } from './fair-queue.js';
import { isSystemError, requireFreeDescriptor } from './file-descriptors.js';
import { buildIsolatedVmError, findIsolatedVm, type IsolatedVmPackage } from './find-isolated-vm.js';
import { NoisyTenants } from './noisy-tenants.js';
import { Placement, type PlacementOptions } from './placement.js';
import { WorkerHandle } from './worker-handle.js';

/** A worker is replaced after this many runs, which bounds any memory that it leaks. */
const RUNS_BEFORE_RECYCLING = 5000;
/** A full worker that has released no run for this long is replaced, if other runs are waiting. */
const MAX_FULL_MS = 1000;
/** Requests keep waiting through this many failed starts in a row, in case the failure is temporary. */
const TOLERATED_START_FAILURES = 2;
const FIRST_BACKOFF_MS = 50;
const MAX_BACKOFF_MS = 10_000;

export interface WorkerPoolOptions extends PlacementOptions {
  /** The cap on the resident memory of a worker that holds several runs. */
  maxMemoryMb: number;
  wrap: WrapCommand | undefined;
}

export interface WorkerRequest {
  tenant: string;
  /** Asks for a worker that no other run shares. */
  alone: boolean;
  /** May launch one run on the worker, and must do so before it returns. */
  onGranted(worker: WorkerHandle): void;
  /** Receives an `InstallationError` or a `NoWorkerError`. */
  onRefused(error: Error): void;
}

class NoWorkerError extends Error {
  override readonly name = 'NoWorkerError';
}

export class WorkerPool {
  readonly #options: WorkerPoolOptions;
  /** The workers that are not retiring, including those that are still starting. */
  readonly #active = new Set<WorkerHandle>();
  /** The workers that take no new runs, and are killed when their last run is released. */
  readonly #retiring = new Set<WorkerHandle>();
  readonly #requests = new FairQueue<WorkerRequest>((tenant) =>
    this.all.reduce((sum, { runsByTenant }) => sum + runsByTenant.get(tenant), 0),
  );
  readonly #noisy: NoisyTenants;
  readonly #placement: Placement;
  /** One promise for each process that has not closed yet, so that `close` can wait for them. */
  readonly #pendingExits = new Set<Promise<void>>();
  #isolatedVm: IsolatedVmPackage | undefined;
  #failedStarts = 0;
  /** While this timer runs, no worker is started. */
  #backoffTimer: NodeJS.Timeout | undefined;
  /** While this is set, a request fails with it when there is no worker to wait for. */
  #unavailableError: Error | undefined;
  #closed = false;

  constructor(options: WorkerPoolOptions) {
    this.#options = options;
    this.#noisy = new NoisyTenants(() => this.all, options.hasSeveralTenants);
    this.#placement = new Placement(options, this.#active, this.#noisy);
  }

  get sharing(): PlacementOptions['sharing'] {
    return this.#options.sharing;
  }

  /** Whether each run gets a worker to itself, which is killed afterwards. */
  get dedicated(): boolean {
    return this.#options.sharing === 'none';
  }

  get all(): WorkerHandle[] {
    return [...this.#active, ...this.#retiring];
  }

  /** Asks for a worker. Returns a function that cancels the request if it is still waiting. */
  request(request: WorkerRequest): () => void {
    // After a crash, a tenant's new runs wait until the cause is known. They might well crash the next worker too.
    this.#requests.add(request, { first: request.alone });
    this.#dispatch();
    return () => this.#requests.delete(request);
  }

  /** Resolves when a worker is ready. */
  async warm(): Promise<void> {
    if (this.all.some(({ ready }) => ready)) return;
    return new Promise((resolve, reject) => {
      this.request({ tenant: '', alone: false, onGranted: () => resolve(), onRefused: reject });
    });
  }

  /** Refuses the newest waiting request of a tenant, if it is noisy. Returns whether there was one. */
  refuseStalledRequest(tenant: string): boolean {
    const request = this.#noisy.has(tenant) ? this.#requests.listFor(tenant).at(-1) : undefined;
    if (!request) return false;
    this.#requests.delete(request);
    request.onRefused(
      new NoWorkerError('The pool is full, and this tenant has more than its share. Try again shortly.'),
    );
    return true;
  }

  /** Refuses all requests, kills every worker, and resolves when the processes have exited. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#unavailableError = new NoWorkerError('The pool is closed.');
    clearTimeout(this.#backoffTimer);
    this.#dispatch();
    for (const worker of this.all) worker.child.kill('closed');
    await Promise.all(this.#pendingExits);
  }

  /** Grants or refuses the requests that it can, and then resizes the pool. It runs after every change of state. */
  #dispatch(): void {
    while (this.#requests.size > 0 && !this.#closed && this.#grantNext());
    if (this.#unavailableError && (this.#closed || this.#active.size === 0)) this.#refuseAll(this.#unavailableError);
    if (!this.#closed) this.#resize();
  }

  /** Grants the request whose turn it is, of those that a worker can take. Returns false if there is none. */
  #grantNext(): boolean {
    for (const request of this.#requests.listNext()) {
      const worker = this.#placement.chooseWorker(request);
      if (!worker) continue;
      const role = this.#placement.chooseRole(request);
      this.#requests.take(request);
      worker.role = role;
      worker.tenant = request.tenant;
      request.onGranted(worker);
      if (worker.runCount === 0) worker.role = undefined;
      if (worker.totalRuns >= RUNS_BEFORE_RECYCLING) this.#retire(worker);
      return true;
    }
    return false;
  }

  /** Kills a surplus worker, or starts the workers that are missing, and makes way for them if it must. */
  #resize(): void {
    if (this.#requests.size === 0) this.#placement.findSurplus()?.child.kill('closed');
    if (this.#backoffTimer) return;
    const next = this.#requests.listNext();
    const wanted = this.#placement.countWorkersToStart(next, (tenant) => this.#requests.listFor(tenant).length);
    try {
      for (let started = 0; started < wanted; started++) this.#startWorker();
    } catch (error) {
      if (!isSystemError(error)) {
        this.#refuseAll(error as Error);
        return;
      }
      this.#backOff(error.message);
      this.#dispatch();
      return;
    }

    const replaced = this.#placement.findWorkerToReplace(next);
    if (replaced?.runCount === 0) {
      replaced.child.kill('closed');
    } else if (replaced && this.#retiring.size < this.#options.size) {
      this.#retire(replaced);
      this.#resize();
    }
  }

  #retire(worker: WorkerHandle): void {
    if (this.#active.delete(worker)) this.#retiring.add(worker);
  }

  #startWorker(): void {
    const { wrap, maxMemoryMb } = this.#options;
    requireFreeDescriptor();
    this.#isolatedVm ??= findIsolatedVm();
    const worker: WorkerHandle = new WorkerHandle({
      isolatedVm: this.#isolatedVm,
      wrap,
      maxMemoryMb,
      onCapacity: () => this.#onCapacity(worker),
      onMeasured: () => this.#onMeasured(worker),
      onExit: (exit, culprits) => this.#onExit(worker, exit, culprits),
    });
    const { closed } = worker.child;
    this.#active.add(worker);
    this.#pendingExits.add(closed);
    void closed.then(() => this.#pendingExits.delete(closed));
  }

  #onCapacity(worker: WorkerHandle): void {
    // With no runs yet, the worker has just become ready, so starting works again.
    if (worker.totalRuns === 0) this.#failedStarts = 0;
    if (worker.runCount > 0) {
      if (this.#requests.size > 0 && worker.steps.hasRoomForRun) this.#dispatch();
      return;
    }
    worker.role = undefined;
    const servedLastRun = this.#retiring.has(worker) || (this.dedicated && worker.totalRuns > 0);
    if (servedLastRun || !worker.isClean) worker.child.kill('closed');
    else this.#dispatch();
  }

  #onMeasured(worker: WorkerHandle): void {
    this.#noisy.inspect(worker, worker.role === 'shared' && this.#options.sharing === 'all');
    if (this.#requests.size === 0) return;
    // Runs that fill a worker must not keep all others out for as long as they last. They keep it, and a new one starts.
    const isUnlikelyToClear = worker.runCount === 1 || performance.now() - worker.lastFreedAt > MAX_FULL_MS;
    const isBlocking = worker.role === 'shared' && worker.steps.isFull && isUnlikelyToClear;
    if (isBlocking && this.#retiring.size < this.#options.size) this.#retire(worker);
    this.#dispatch();
  }

  #onExit(worker: WorkerHandle, { cause, detail }: ProcessExit, culprits: string[]): void {
    this.#active.delete(worker);
    this.#retiring.delete(worker);
    for (const tenant of culprits) this.#noisy.add(tenant);
    if (!worker.ready && cause !== 'closed') this.#backOff(detail, worker.loadError);
    this.#dispatch();
  }

  /** Delays the next start after a failed one, and decides whether requests should fail in the meantime. */
  #backOff(detail: string, loadError?: string): void {
    if (this.#backoffTimer) return;
    const delayMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#failedStarts++, MAX_BACKOFF_MS);
    this.#backoffTimer = setTimeout(() => {
      this.#backoffTimer = undefined;
      this.#unavailableError = undefined;
      this.#dispatch();
    }, delayMs);

    if (loadError !== undefined) {
      this.#unavailableError = buildIsolatedVmError(`isolated-vm did not load. ${loadError}`);
    } else if (this.#failedStarts > TOLERATED_START_FAILURES) {
      process.emitWarning('A Glovebox worker failed to start.', { code: 'GLOVEBOX_WORKER_START', detail });
      this.#unavailableError = new NoWorkerError(
        "The sandbox cannot start its workers. The reason is in the host's GLOVEBOX_WORKER_START warning.",
      );
    }
    // The timer keeps the host alive only if a request is going to wait for it.
    if (this.#unavailableError || this.#requests.size === 0) this.#backoffTimer.unref();
  }

  #refuseAll(error: Error): void {
    for (const request of this.#requests.clear()) request.onRefused(error);
  }
}
