// A pool holds what runs share: the worker processes, the compiler processes, and the admission queue.
import { availableParallelism } from 'node:os';
import { confineWithBubblewrap } from '../../sandbox/host/bubblewrap.js';
import type { WrapCommand } from '../../sandbox/host/child-process.js';
import { WorkerPool, type WorkerRequest } from '../../sandbox/host/worker-pool.js';
import { type CompileJob, type CompileResult, CompilerPool } from '../compile/compiler-pool.js';
import { MB } from '../core/limits.js';
import { abortable, withTimeout } from '../util/abort.js';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import { getSingleton } from '../util/singleton.js';
import { Admission, type Permit } from './admission.js';

export interface PoolOptions {
  /** The number of worker processes. Default: one for each core, up to 4; with `workerPerRun` or `workerPerTenant`, 8. */
  workers?: number;
  /** Gives each run a process of its own, which ends with it. `workers` then bounds the scripts that run at once. */
  workerPerRun?: boolean;
  /** Gives each process the runs of only one tenant, for its whole life. */
  workerPerTenant?: boolean;
  /** The most resident memory that a shared worker may use. Runs wait for a worker that has room. Default 2,048. */
  workerMemoryMb?: number;
  /** How many runs may execute at once. Default 1,024; with `workerPerRun`, the number of workers. */
  maxRunning?: number;
  /** How many more runs may wait for their turn. Any further run is refused at once. Default 1,024. */
  maxWaiting?: number;
  /** The host memory that all runs may hold together. Default 512 MB. */
  maxJournalBytes?: number;
  /** Lower limits that apply to each tenant. Without them, a tenant may use all that the others leave. */
  perTenant?: Pick<PoolOptions, 'maxRunning' | 'maxWaiting' | 'maxJournalBytes'>;
  /** Runs each worker and compiler with no network and almost no disk. If that cannot be done, no script runs. */
  confine?: 'bubblewrap';
  /** Changes the command that starts each worker and compiler, to confine it further. */
  wrapCommand?: WrapCommand;
}

export interface CloseOptions {
  /**
   * Lets the runs that are going finish for up to this long. The rest are stored as interrupted, for another host to
   * resume. Without it, they fail at once.
   */
  drainMs?: number | undefined;
}

export interface PoolStats {
  running: number;
  waiting: number;
  journalBytes: number;
  workers: { pid: number; runs: number; memoryMb: number }[];
  compilers: { pid: number }[];
}

interface PoolParts {
  admission: Admission;
  workers: WorkerPool;
  compilers: CompilerPool;
}

/** The pool as one tenant sees it. Whatever is asked for here counts towards that tenant's share. */
export interface PoolInternals {
  admission: Pick<Admission, 'isDraining' | 'throwIfCancelled' | 'track'> & {
    admit(maxWaitMs: number, signal: AbortSignal | undefined): Promise<Permit>;
  };
  workers: Pick<WorkerPool, 'all' | 'dedicated' | 'sharing' | 'warm'> & {
    request(request: Omit<WorkerRequest, 'tenant'>): () => void;
  };
  compilers: { compile(job: CompileJob): Promise<CompileResult> };
}

/** Copies of the package share pools under this name. Raise its number whenever `PoolParts` changes. */
const POOL_VERSION = 'pool.3';
export const INTERNALS: unique symbol = Symbol.for(`glovebox.${POOL_VERSION}.internals`);

export interface Pool {
  /** Starts the processes now, so that the first run need not wait for them. */
  warm(): Promise<void>;
  stats(): PoolStats;
  /** Refuses new runs and ends the processes. Resolves once every run has returned, and the store has what it should. */
  close(options?: CloseOptions): Promise<void>;
  /** This form lets `close` be passed as a callback, as to `process.on`. */
  close(): Promise<void>;
  /** For Glovebox's own use. */
  readonly [INTERNALS]: unknown;
}

const positive = is.wholeNumber(1, Number.MAX_SAFE_INTEGER);

const ADMISSION_LIMITS = {
  maxRunning: positive,
  maxWaiting: is.wholeNumber(0, Number.MAX_SAFE_INTEGER),
  maxJournalBytes: positive,
};

const POOL_OPTIONS: OptionChecks<PoolOptions> = {
  workers: positive,
  workerPerRun: is.boolean,
  workerPerTenant: is.boolean,
  workerMemoryMb: positive,
  ...ADMISSION_LIMITS,
  perTenant: is.object(ADMISSION_LIMITS),
  confine: is.matching((value) => value === 'bubblewrap', "'bubblewrap'"),
  wrapCommand: is.function,
};

const CLOSE_OPTIONS: OptionChecks<CloseOptions> = { drainMs: is.wholeNumber(0) };

export function createPool(options: PoolOptions = {}): Pool {
  checkOptions('The options argument of createPool', options, POOL_OPTIONS);
  const {
    workerPerRun: dedicated = false,
    workerPerTenant = false,
    workers: size = dedicated || workerPerTenant ? 8 : Math.min(availableParallelism(), 4),
    workerMemoryMb: maxMemoryMb = 2048,
    maxRunning = dedicated ? size : 1024,
    maxWaiting = 1024,
    maxJournalBytes = 512 * MB,
    perTenant = {},
    confine,
    wrapCommand = (command) => command,
  } = options;
  const wrap: WrapCommand = confine ? (command) => wrapCommand(confineWithBubblewrap(command)) : wrapCommand;
  const sharing = dedicated ? 'none' : workerPerTenant ? 'tenant' : 'all';

  const admission: Admission = new Admission({
    limits: { maxRunning, maxWaiting, maxJournalBytes },
    perTenant: { ...perTenant },
    refuseStalledRun: (tenant) => compilers.refuseStalledJob(tenant) || workers.refuseStalledRequest(tenant),
  });
  const hasSeveralTenants = () => admission.hasSeveralTenants;
  const workers = new WorkerPool({ size, sharing, maxMemoryMb, wrap, hasSeveralTenants });
  const compilers = new CompilerPool({ wrap, hasSeveralTenants });
  return {
    [INTERNALS]: { admission, workers, compilers } satisfies PoolParts,
    async warm() {
      await Promise.all([workers.warm(), compilers.warm()]);
    },
    stats: () => ({
      running: admission.running,
      waiting: admission.waiting,
      journalBytes: admission.journalBytes,
      workers: workers.all.flatMap(({ child: { pid, memoryMb }, runCount }) =>
        pid === undefined ? [] : [{ pid, runs: runCount, memoryMb: Math.round(memoryMb) }],
      ),
      compilers: compilers.pids().map((pid) => ({ pid })),
    }),
    async close(closeOptions?: CloseOptions) {
      // `close` is often passed as a callback, which may be handed a signal's name or an event.
      const isOptions = closeOptions?.constructor === Object;
      if (isOptions) checkOptions('The options argument of close', closeOptions, CLOSE_OPTIONS);
      const drainMs = isOptions ? closeOptions.drainMs : undefined;
      admission.close();
      if (drainMs !== undefined) {
        admission.isDraining = true;
        await withTimeout(drainMs, (timeout) => abortable(admission.waitForTasks(), timeout)).catch(() => {});
      }
      await Promise.all([workers.close(), compilers.close(), admission.waitForTasks()]);
    },
  };
}

/** Returns the pool as one tenant sees it. Without `pool`, this uses the default one that the whole process shares. */
export function getPoolInternals(pool: Pool = getSingleton(POOL_VERSION, createPool), tenant = ''): PoolInternals {
  const parts = pool?.[INTERNALS] as PoolParts | undefined;
  if (!parts) throw new TypeError('pool must come from createPool() of this version of Glovebox.');
  const { admission, workers, compilers } = parts;
  return {
    admission: {
      get isDraining() {
        return admission.isDraining;
      },
      admit: (maxWaitMs, signal) => admission.admit(tenant, maxWaitMs, signal),
      throwIfCancelled: (signal) => admission.throwIfCancelled(signal),
      track: (task) => admission.track(task),
    },
    workers: {
      get all() {
        return workers.all;
      },
      dedicated: workers.dedicated,
      sharing: workers.sharing,
      request: (request) => workers.request({ ...request, tenant }),
      warm: () => workers.warm(),
    },
    compilers: { compile: (job) => compilers.compile(job, tenant) },
  };
}
