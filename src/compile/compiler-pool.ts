// Trusted (host). Queues compile jobs and shares a few compiler processes among them.
// One process is normally enough. The pool starts another only when every process is either stuck on a slow script or
// needs recycling. `CompilerShares` has the rules for which tenant may use which process.
import type { ProcessExit, WrapCommand } from '../../sandbox/host/child-process.js';
import { FairQueue } from '../../sandbox/host/fair-queue.js';
import { requireFreeDescriptor } from '../../sandbox/host/file-descriptors.js';
import { InstallationError } from '../../sandbox/host/find-isolated-vm.js';
import {
  buildAbortedResult,
  buildClosedResult,
  buildFullResult,
  buildUnavailableResult,
  type CompileJob,
  type PendingJob,
  type PooledCompiler,
} from './compile-job.js';
import { CompilerHandle, MAX_MEMORY_MB } from './compiler-handle.js';
import { CompilerShares, MAX_PROCESSES } from './compiler-shares.js';
import { findInstallation, type Installation } from './installation.js';
import { buildFailure, type CompileResult } from './protocol.js';

export type { CompileJob, CompileResult };

/** An ordinary job takes a few milliseconds. After this long, the pool assumes that it may run until its deadline. */
const SLOW_JOB_MS = 250;
/** A process that has been idle for this long is killed, unless it is the only one. */
const IDLE_TIMEOUT_MS = 30_000;
const START_TIMEOUT_MS = 30_000;
const WAIT_CHECK_MS = 100;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;

export class CompilerPool {
  readonly #wrap: WrapCommand | undefined;
  readonly #compilers = new Set<PooledCompiler>();
  /** One promise for each removed process that has not closed yet, so that `close` can wait for them. */
  readonly #pendingExits = new Set<Promise<void>>();
  readonly #shares: CompilerShares;
  readonly #queue = new FairQueue<PendingJob>((tenant) => this.#shares.countHeld(tenant));
  /** This runs while jobs are waiting. */
  #waitTimer: NodeJS.Timeout | undefined;
  #installation: Installation | undefined;
  /** This is set while starts keep failing. No process is started before `retryAt`. */
  #startFailure: { count: number; retryAt: number; detail: string } | undefined;
  #closed = false;

  constructor(options: { wrap: WrapCommand | undefined; hasSeveralTenants(): boolean }) {
    this.#shares = new CompilerShares(this.#compilers, options.hasSeveralTenants);
    this.#wrap = options.wrap;
  }

  /** Checks and transpiles a script. Every failure is a result, except a broken installation, which rejects. */
  async compile(request: CompileJob, tenant: string): Promise<CompileResult> {
    const { signal } = request;
    if (this.#closed) return buildClosedResult();
    if (signal?.aborted) return buildAbortedResult();

    let job: PendingJob;
    const abort = () => this.#abort(job);
    try {
      return await new Promise((settle, reject) => {
        job = { ...request, tenant, queuedAt: performance.now(), settle, reject, retried: false };
        signal?.addEventListener('abort', abort);
        this.#queue.add(job);
        this.#dispatch();
      });
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Resolves when a process is ready, and rejects with the reason if none can start. */
  async warm(): Promise<void> {
    const compiled = await this.compile({ source: '', modules: undefined, timeoutMs: START_TIMEOUT_MS }, '');
    if ('error' in compiled && !this.#closed) {
      throw new Error(`Glovebox cannot start its compiler: ${this.#startFailure?.detail ?? compiled.error.message}`);
    }
  }

  /** Refuses the newest waiting job of a tenant whose scripts are slow to check. Returns whether there was one. */
  refuseStalledJob(tenant: string): boolean {
    const job = this.#shares.isSlow(tenant) ? this.#queue.listFor(tenant).at(-1) : undefined;
    if (!job) return false;
    this.#queue.delete(job);
    job.settle(buildFullResult());
    return true;
  }

  /** Fails every job, kills every process, and resolves when the processes have exited. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#stopWaitTimer();
    for (const job of this.#queue.clear()) job.settle(buildClosedResult());
    for (const compiler of this.#compilers) this.#kill(compiler, buildClosedResult());
    await Promise.all(this.#pendingExits);
  }

  pids(): number[] {
    return [...this.#compilers].flatMap(({ handle }) => handle.child.pid ?? []);
  }

  /** Assigns queued jobs to idle processes, and starts a process if needed. It runs after every change of state. */
  #dispatch(): void {
    if (this.#closed) return;
    for (const compiler of this.#compilers) {
      const next = compiler.state === 'idle' ? this.#queue.listNext() : [];
      const job = next.find(({ tenant }) => this.#shares.mayTake(tenant, compiler));
      if (job) this.#assign(compiler, job);
    }
    const waiting = this.#queue.listNext().map(({ tenant }) => tenant);
    if (this.#shares.needsProcess(waiting)) {
      if (this.#compilers.size < MAX_PROCESSES) this.#startProcess();
      else this.#preempt(this.#shares.findProcessToPreempt(waiting));
    }

    if (this.#compilers.size === 0) for (const job of this.#queue.clear()) job.settle(buildUnavailableResult());
    for (const { handle, state, job } of this.#compilers) {
      handle.child.setBusy(job !== undefined || (state === 'starting' && this.#queue.size > 0));
    }
    if (this.#queue.size > 0) this.#waitTimer ??= setInterval(() => this.#refuseOverdueJobs(), WAIT_CHECK_MS);
    else this.#stopWaitTimer();
  }

  /** A job may wait longer than its `maxWaitMs` for a process to start or for ordinary jobs, since those soon end. */
  #refuseOverdueJobs(): void {
    for (const job of this.#queue.listAll()) {
      const overdueMs = performance.now() - job.queuedAt - (job.maxWaitMs ?? 0);
      const isBlocked = job.maxWaitMs !== undefined && this.#shares.isBlocked(job.tenant);
      if (overdueMs > (isBlocked ? 0 : START_TIMEOUT_MS) && this.#queue.delete(job)) job.settle(buildFullResult());
    }
    this.#dispatch();
  }

  #stopWaitTimer(): void {
    clearInterval(this.#waitTimer);
    this.#waitTimer = undefined;
  }

  /** Kills a process so that another can start, and puts its job back in the queue. */
  #preempt(compiler: PooledCompiler | undefined): void {
    if (!compiler?.job) return;
    this.#queue.add(compiler.job, { first: true });
    this.#kill(compiler);
  }

  #startProcess(): void {
    if (performance.now() < (this.#startFailure?.retryAt ?? 0)) return;
    try {
      requireFreeDescriptor();
      this.#installation ??= findInstallation();
      const handle = new CompilerHandle(this.#installation, this.#wrap, {
        onReady: () => this.#onReady(compiler),
        onCompiled: (compiled, needsRecycling) => this.#onCompiled(compiler, compiled, needsRecycling),
        onExit: (exit) => this.#onExit(compiler, exit),
      });
      const compiler: PooledCompiler = { handle, state: 'starting', needsRecycling: false, assignedAt: 0 };
      this.#compilers.add(compiler);
      this.#setState(compiler, 'starting', START_TIMEOUT_MS, () =>
        handle.child.kill('crashed', `The compiler did not become ready within ${START_TIMEOUT_MS} ms.`),
      );
    } catch (error) {
      if (error instanceof InstallationError) for (const job of this.#queue.clear()) job.reject(error);
      else this.#backOff(String(error));
    }
  }

  #backOff(detail: string): void {
    const count = this.#startFailure?.count ?? 0;
    const retryAt = performance.now() + Math.min(FIRST_BACKOFF_MS * 2 ** count, MAX_BACKOFF_MS);
    this.#startFailure = { count: count + 1, retryAt, detail };
  }

  /** Moves a process to a state, and calls `onTimeout` if it is still in that state after `timeoutMs`. */
  #setState(compiler: PooledCompiler, state: PooledCompiler['state'], timeoutMs: number, onTimeout: () => void): void {
    clearTimeout(compiler.timer);
    compiler.state = state;
    compiler.timer = setTimeout(onTimeout, timeoutMs).unref();
  }

  #assign(compiler: PooledCompiler, job: PendingJob): void {
    this.#queue.take(job);
    compiler.job = job;
    compiler.assignedAt = performance.now();
    compiler.handle.compile(job.source, job.modules, job.hasInput ?? false);
    const onDeadline = () => {
      const message = `Checking the script took longer than limits.compileMs (${job.timeoutMs} ms). Simplify it.`;
      // If the host stalled, the reply may already be in the pipe. Waiting one turn of the event loop lets it be read.
      setImmediate(
        () => compiler.job === job && this.#kill(compiler, buildFailure('timeout', 'compile_timeout', message)),
      );
    };
    this.#setState(compiler, 'working', Math.min(SLOW_JOB_MS, job.timeoutMs), () => {
      this.#setState(compiler, 'slow', Math.max(job.timeoutMs - SLOW_JOB_MS, 0), onDeadline);
      if (job.signal?.aborted) this.#kill(compiler);
      else this.#dispatch();
    });
  }

  /** Fails the job at once. Its process is killed only if the job is slow: finishing costs less than a new process. */
  #abort(job: PendingJob): void {
    job.settle(buildAbortedResult());
    this.#queue.delete(job);
    for (const compiler of this.#compilers) if (compiler.job === job && compiler.state === 'slow') this.#kill(compiler);
    this.#dispatch();
  }

  /** Kills a process. Its job, if it has one, is settled with `result` and is not retried. */
  #kill(compiler: PooledCompiler, result?: CompileResult): void {
    const job = this.#detachJob(compiler);
    if (result) job?.settle(result);
    compiler.handle.child.kill('closed');
  }

  /** Takes a process's job from it, and counts the time that the job took against its tenant. */
  #detachJob(compiler: PooledCompiler): PendingJob | undefined {
    const { job, assignedAt } = compiler;
    compiler.job = undefined;
    if (job) this.#shares.addJobTime(job.tenant, performance.now() - assignedAt);
    return job;
  }

  #onReady(compiler: PooledCompiler): void {
    if (compiler.state !== 'starting') throw new Error("The compiler sent 'ready' twice.");
    this.#startFailure = undefined;
    this.#markIdle(compiler);
  }

  #onCompiled(compiler: PooledCompiler, compiled: CompileResult, needsRecycling: boolean): void {
    if (!compiler.job) throw new Error('The compiler sent a result when it had no job.');
    this.#detachJob(compiler)?.settle(compiled);
    compiler.needsRecycling = needsRecycling;
    this.#markIdle(compiler);
  }

  /** Marks a process as idle, and kills the idle processes that need recycling once they can be replaced. */
  #markIdle(compiler: PooledCompiler): void {
    this.#setState(compiler, 'idle', IDLE_TIMEOUT_MS, () => this.#compilers.size > 1 && this.#kill(compiler));
    const all = [...this.#compilers];
    const hasReplacement = all.some(
      ({ state, needsRecycling }) => !needsRecycling && (state === 'idle' || state === 'working'),
    );
    // A full pool cannot start the replacement until the old process has gone.
    if (hasReplacement || all.length === MAX_PROCESSES) {
      for (const other of all) if (other.needsRecycling && other.state === 'idle') this.#kill(other);
    }
    this.#dispatch();
  }

  #onExit(compiler: PooledCompiler, { cause, detail }: ProcessExit): void {
    const { state, handle, needsRecycling } = compiler;
    const job = this.#detachJob(compiler);
    clearTimeout(compiler.timer);
    this.#compilers.delete(compiler);
    const closed = handle.child.closed.then(() => void this.#pendingExits.delete(closed));
    this.#pendingExits.add(closed);

    if (state === 'starting' && cause !== 'closed') this.#backOff(detail);
    // A process that needed recycling was already full of what earlier jobs had left in it.
    if ((cause === 'memory' || detail.includes('heap out of memory')) && (!needsRecycling || job?.retried)) {
      const message = `Checking the script took more than the compiler's ${MAX_MEMORY_MB} MB of memory. Simplify it.`;
      job?.settle(buildFailure('memory', 'compile_memory', message));
    } else if (job?.retried && cause === 'unmeasured') {
      job.settle(buildUnavailableResult());
    } else if (job?.retried) {
      job.settle(buildFailure('crash', 'compiler_crashed', 'The compiler stopped twice on this script. Simplify it.'));
    } else if (job && !job.signal?.aborted) {
      // The script may not have caused the crash, and compiling has no side effects, so the job is retried once.
      job.retried = true;
      this.#queue.add(job, { first: true });
    }
    this.#dispatch();
  }
}
