// Trusted (host). Defines a compile job, the pool's state for a process, and the results of jobs that never finish.
import type { DeclaredModule } from '../../declarations/index.js';
import type { CompilerHandle } from './compiler-handle.js';
import { buildFailure, type CompileResult } from './protocol.js';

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

export interface PendingJob extends CompileJob {
  tenant: string;
  queuedAt: number;
  /** Resolves the job's promise. Later calls do nothing. */
  settle(compiled: CompileResult): void;
  reject(error: Error): void;
  /** A process has already crashed once while compiling this job. */
  retried: boolean;
}

/** A compiler process, with the pool's state for it. */
export interface PooledCompiler {
  handle: CompilerHandle;
  /** `slow` means that it has been working on its job for longer than `SLOW_JOB_MS`. */
  state: 'starting' | 'idle' | 'working' | 'slow';
  /** The process has asked to be replaced. It keeps taking jobs until another one is ready. */
  needsRecycling: boolean;
  job?: PendingJob | undefined;
  /** When it was given its latest job. */
  assignedAt: number;
  /** Fires when the current state has lasted as long as it may. */
  timer?: NodeJS.Timeout;
}

export const buildAbortedResult = () =>
  buildFailure('aborted', 'aborted', 'The run was aborted before the script started.');
export const buildClosedResult = () =>
  buildFailure('unavailable', 'pool_closed', 'The script was not run, because the pool is closed.');
export const buildFullResult = () =>
  buildFailure('unavailable', 'pool_full', 'The script was not run, because no compiler was free. Try again shortly.');
export const buildUnavailableResult = () =>
  buildFailure(
    'unavailable',
    'compiler_unavailable',
    'The script was not run, because the compiler could not start. Try again later.',
  );
