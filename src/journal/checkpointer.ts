// Decides how much of a run is saved at each of the moments that it can be: around a write, at a pause, and at its end.
import { RunFailure, UNKNOWN_RUN } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import type { RunError, RunOutcome } from '../core/result.js';
import type { ReleaseLease } from './lease.js';
import type { RunRepository } from './run-repository.js';
import { addWarning, createRunSummary, type EndedRun, type RunState } from './run-state.js';
import { trimCalls } from './trim-calls.js';

export function isTooLargeToStore(error: RunError | undefined): error is RunError & { code: 'record_too_large' } {
  return error?.code === 'record_too_large';
}

export class Checkpointer {
  /** Whether each write must be recorded before it is sent. A run that the store already holds always needs that. */
  readonly savesBeforeWrite: boolean;
  /** Whether the result of each write is recorded as soon as it is known, and not only with the next save. */
  readonly savesAfterWrite: boolean;
  /** A resumed run has its lease already. A new one takes it with its first checkpoint. */
  readonly #needsLease: boolean;
  #lease: Promise<ReleaseLease> | undefined;
  #closed = false;

  constructor(
    private readonly repository: RunRepository,
    private readonly limits: Readonly<Limits>,
  ) {
    this.savesAfterWrite = repository.store.writeAhead === true;
    this.savesBeforeWrite = repository.isStored || this.savesAfterWrite;
    this.#needsLease = !repository.isStored;
  }

  get isStored(): boolean {
    return this.repository.isStored;
  }

  /** Returns the time at which a run expires if it pauses now. */
  computeExpiry(): string {
    return new Date(Date.now() + this.limits.pauseMs).toISOString();
  }

  /** Saves a run that is still going, so that another host could take it over from here. Throws `RunFailure`. */
  async saveCheckpoint(state: RunState): Promise<void> {
    if (this.#needsLease) this.#lease ??= this.repository.acquireLease({ maxWaitMs: 0 });
    await this.#lease;
    await this.repository.save(() => {
      // The run may have ended while this save was queued, and failed its open calls. It must not resume like that.
      if (this.#closed) throw new RunFailure(UNKNOWN_RUN);
      // The script may go on for `timeoutMs` without another save, and must not expire meanwhile.
      const expiresAt = new Date(Date.now() + this.limits.timeoutMs + this.limits.pauseMs).toISOString();
      return { status: 'running', expiresAt, state };
    }, this.limits);
  }

  /** Saves a run that waits for decisions. Throws `RunFailure`. */
  async savePause(state: RunState, expiresAt: string): Promise<void> {
    await this.repository.waitForSaves();
    await this.repository.save(() => ({ status: 'paused', expiresAt, state }), this.limits);
  }

  /** Cancels the checkpoints that are queued, and waits for the one in progress. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#lease?.catch(() => {});
    await this.repository.waitForSaves();
  }

  /** Releases the lease that a checkpoint took, if one did. */
  async releaseLease(): Promise<void> {
    await (await this.#lease?.catch(() => undefined))?.();
  }

  /** Saves only what a retry needs of a failed run. If it cannot, the run gets a warning. */
  async saveFailure(run: EndedRun): Promise<void> {
    const { runId, code, authorSeen, calls, timings } = run.summary;
    const summary = {
      ...createRunSummary(runId, code, authorSeen),
      calls: await trimCalls(calls, this.limits),
      timings,
    };
    const error = await this.#trySave({ ...run, summary, state: undefined });
    if (error) warnNotStored(run, 'This run could not be stored, so it cannot be retried.', error);
  }

  /**
   * Saves a run's result, so that `inspect` and a repeated resume return it. With history, the whole run is saved. A run
   * that is too large loses first its journal, then its attachments and largest calls, and then its logs and value.
   */
  async saveResult(run: EndedRun): Promise<void> {
    const keepsHistory = this.repository.keepMs !== undefined;
    const result = { ...run, state: undefined };
    let error = await this.#trySave(keepsHistory ? run : result);
    if (isTooLargeToStore(error) && keepsHistory) {
      warnNotStored(run, 'Only part of this run is kept as history.', error, 'history_cut');
      error = await this.#trySave(result);
    }
    if (isTooLargeToStore(error)) {
      const summary = { ...run.summary, attachments: [], calls: await trimCalls(run.summary.calls, this.limits) };
      error = await this.#trySave({ ...result, summary });
      if (isTooLargeToStore(error)) {
        const outcome: RunOutcome = { status: 'error', error };
        error = await this.#trySave({ ...result, outcome, summary: { ...summary, logs: [] } });
      }
      // The store still holds the run as unfinished, and resuming that could end differently, so it is removed.
      // If the store fails here, the host has already been warned.
      if (isTooLargeToStore(error)) await this.repository.discardIfUnchanged().catch(() => {});
    }
    if (error) warnNotStored(run, 'The run has ended, but its result could not be stored.', error);
  }

  /** Returns the error if the save failed. */
  async #trySave(run: EndedRun): Promise<RunError | undefined> {
    try {
      await this.repository.save(() => run, this.limits);
      return undefined;
    } catch (error) {
      if (error instanceof RunFailure) return error.error;
      throw error;
    }
  }
}

function warnNotStored({ summary }: EndedRun, consequence: string, { message }: RunError, code = 'not_stored'): void {
  addWarning(summary, { code, message: `${consequence} ${message}` });
}
