// Trusted (host). Queues compile jobs and shares a few compiler processes among them.
// One process is normally enough. The pool starts another only when every process is either stuck on a slow script or
// needs recycling.
import type { DeclaredModule } from '../../declarations/index.js';
import type { ProcessExit, WrapCommand } from '../../sandbox/host/child-process.js';
import { CompilerHandle, MAX_MEMORY_MB } from './compiler-handle.js';
import { findInstallation, type Installation } from './installation.js';
import { buildFailure, type CompileResult } from './protocol.js';

export type { CompileResult };

const MAX_PROCESSES = 4;
/** An ordinary job takes a few milliseconds. After this long, the pool assumes that it may run until its deadline. */
const SLOW_JOB_MS = 250;
/** A process that has been idle for this long is killed, unless it is the only one. */
const IDLE_TIMEOUT_MS = 30_000;
const START_TIMEOUT_MS = 30_000;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 10_000;

export interface CompileJob {
  source: string;
  /** If this is undefined, the type check is skipped. */
  modules: readonly DeclaredModule[] | undefined;
  /** Whether the script has the `input` global. */
  hasInput?: boolean;
  /** Time spent waiting for a process is not counted. */
  timeoutMs: number;
  /** How long the job may wait behind slow scripts. */
  maxWaitMs?: number;
  signal?: AbortSignal | undefined;
}

interface PendingJob extends CompileJob {
  /** Resolves the job's promise. Later calls do nothing. */
  settle(compiled: CompileResult): void;
  /** A process has already crashed once while compiling this job. */
  retried: boolean;
}

/** A compiler process, with the pool's state for it. */
interface PooledCompiler {
  handle: CompilerHandle;
  /** `slow` means that it has been working on its job for longer than `SLOW_JOB_MS`. */
  state: 'starting' | 'idle' | 'working' | 'slow';
  /** The process has asked to be replaced. It keeps taking jobs until another one is ready. */
  needsRecycling: boolean;
  job?: PendingJob | undefined;
  /** Fires when the current state has lasted as long as it may. */
  timer?: NodeJS.Timeout;
}

const buildAbortedResult = () => buildFailure('aborted', 'aborted', 'The run was aborted before the script started.');
const buildClosedResult = () =>
  buildFailure('unavailable', 'pool_closed', 'The script was not run, because the pool is closed.');

export class CompilerPool {
  readonly #wrap: WrapCommand | undefined;
  readonly #compilers = new Set<PooledCompiler>();
  /** One promise for each removed process that has not closed yet, so that `close` can wait for them. */
  readonly #pendingExits = new Set<Promise<void>>();
  #queue: PendingJob[] = [];
  #installation: Installation | undefined;
  /** This is set while starts keep failing. No process is started before `retryAt`. */
  #startFailure: { count: number; retryAt: number; detail: string } | undefined;
  #closed = false;

  constructor(options: { wrap?: WrapCommand | undefined } = {}) {
    this.#wrap = options.wrap;
  }

  /** Checks and transpiles a script. Every failure is a result, except a broken installation, which rejects. */
  async compile(request: CompileJob): Promise<CompileResult> {
    const { signal } = request;
    if (this.#closed) return buildClosedResult();
    if (signal?.aborted) return buildAbortedResult();
    this.#installation ??= findInstallation();

    return new Promise((resolve) => {
      const abort = () => this.#abort(job);
      const settle = (compiled: CompileResult) => {
        signal?.removeEventListener('abort', abort);
        resolve(compiled);
      };
      const job: PendingJob = { ...request, settle, retried: false };
      signal?.addEventListener('abort', abort);
      this.#queue.push(job);
      this.#dispatch();
    });
  }

  /** Resolves when a process is ready, and rejects with the reason if none can start. */
  async warm(): Promise<void> {
    const compiled = await this.compile({ source: '', modules: undefined, timeoutMs: START_TIMEOUT_MS });
    if ('error' in compiled && !this.#closed) {
      throw new Error(`Glovebox cannot start its compiler: ${this.#startFailure?.detail ?? compiled.error.message}`);
    }
  }

  /** Fails every job, kills every process, and resolves when the processes have exited. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#queue.splice(0)) job.settle(buildClosedResult());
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
      const job = compiler.state === 'idle' ? this.#queue.shift() : undefined;
      if (job) this.#assign(compiler, job);
    }
    const all = [...this.#compilers];
    const needsProcess = this.#queue.length > 0 || all.some(({ needsRecycling }) => needsRecycling);
    const hasHealthyProcess = all.some(({ state, needsRecycling }) => state !== 'slow' && !needsRecycling);
    if (needsProcess && !hasHealthyProcess && all.length < MAX_PROCESSES) this.#startProcess();

    if (this.#compilers.size === 0) {
      const message = 'The script was not run, because the compiler could not start. Try again later.';
      for (const job of this.#queue.splice(0)) job.settle(buildFailure('unavailable', 'compiler_unavailable', message));
    }
    for (const { handle, state, job } of this.#compilers) {
      handle.child.setBusy(job !== undefined || (state === 'starting' && this.#queue.length > 0));
    }
  }

  #startProcess(): void {
    if (!this.#installation || performance.now() < (this.#startFailure?.retryAt ?? 0)) return;
    try {
      const handle = new CompilerHandle(this.#installation, this.#wrap, {
        onReady: () => this.#onReady(compiler),
        onCompiled: (compiled, needsRecycling) => this.#onCompiled(compiler, compiled, needsRecycling),
        onExit: (exit) => this.#onExit(compiler, exit),
      });
      const compiler: PooledCompiler = { handle, state: 'starting', needsRecycling: false };
      this.#compilers.add(compiler);
      this.#setState(compiler, 'starting', START_TIMEOUT_MS, () =>
        handle.child.kill('crashed', `The compiler did not become ready within ${START_TIMEOUT_MS} ms.`),
      );
    } catch (error) {
      this.#backOff(String(error));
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
    compiler.job = job;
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
    this.#queue = this.#queue.filter((other) => other !== job);
    for (const compiler of this.#compilers) if (compiler.job === job && compiler.state === 'slow') this.#kill(compiler);
    this.#dispatch();
  }

  /** Kills a process. Its job, if it has one, is settled with `result` and is not retried. */
  #kill(compiler: PooledCompiler, result?: CompileResult): void {
    if (result) compiler.job?.settle(result);
    compiler.job = undefined;
    compiler.handle.child.kill('closed');
  }

  #onReady(compiler: PooledCompiler): void {
    if (compiler.state !== 'starting') throw new Error("The compiler sent 'ready' twice.");
    this.#startFailure = undefined;
    this.#markIdle(compiler);
  }

  #onCompiled(compiler: PooledCompiler, compiled: CompileResult, needsRecycling: boolean): void {
    if (!compiler.job) throw new Error('The compiler sent a result when it had no job.');
    compiler.job.settle(compiled);
    compiler.job = undefined;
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
    const { job, state, handle } = compiler;
    clearTimeout(compiler.timer);
    compiler.job = undefined;
    this.#compilers.delete(compiler);
    const closed = handle.child.closed.then(() => void this.#pendingExits.delete(closed));
    this.#pendingExits.add(closed);

    if (state === 'starting' && cause !== 'closed') this.#backOff(detail);
    if (cause === 'memory' || detail.includes('heap out of memory')) {
      const message = `Checking the script took more than the compiler's ${MAX_MEMORY_MB} MB of memory. Simplify it.`;
      job?.settle(buildFailure('memory', 'compile_memory', message));
    } else if (job?.retried) {
      job.settle(buildFailure('crash', 'compiler_crashed', 'The compiler stopped twice on this script. Simplify it.'));
    } else if (job && !job.signal?.aborted) {
      // The script may not have caused the crash, and compiling has no side effects, so the job is retried once.
      job.retried = true;
      this.#queue.unshift(job);
    }
    this.#dispatch();
  }
}
