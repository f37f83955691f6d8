// TRUSTED. An execution is the part of a run from one `run` or `resume` until the run ends or pauses. It connects the
// script, which the `Replayer` keeps running, to the run's calls and timers. It also decides the run's outcome.

import type { Report } from '../../sandbox/protocol.js';
import { CallTracker } from '../call/call-tracker.js';
import { checkPayload } from '../call/payload-limits.js';
import type { RunContext } from '../call/run-context.js';
import { ABORTED, RunFailure } from '../core/errors.js';
import { limitError } from '../core/limits.js';
import type { ErrorKind, RunError, RunOutcome } from '../core/result.js';
import { listApprovals } from '../journal/approval-ids.js';
import type { CallState } from '../journal/call-state.js';
import { type Checkpointer, isTooLargeToStore } from '../journal/checkpointer.js';
import { appendEvent } from '../journal/journal.js';
import { addWarning, isResumable, type RunState } from '../journal/run-state.js';
import type { WriteHistory } from '../journal/write-history.js';
import { parseInSlices, parseOutput } from '../modules/large-json/parse.js';
import type { Permit } from '../pool/admission.js';
import type { PoolInternals } from '../pool/pool.js';
import { warnOfMissingFields } from './missing-fields.js';
import { Replayer } from './replayer.js';
import { explainFailure, findScriptPosition, NEVER_SETTLES, timeoutError } from './script-errors.js';
import { addFile, addLog } from './script-output.js';
import { Timers } from './timers.js';
import { Validations } from './validations.js';

export interface ExecutionOptions {
  host: RunContext;
  pool: PoolInternals;
  permit: Permit;
  checkpointer: Checkpointer;
  history: WriteHistory;
}

/** An `Error` means that Glovebox or its installation is broken. It is thrown to the caller. */
type Ending = RunOutcome | Error;

export class Execution {
  /** True once the script has started or, in a resumed run, once its replay has caught up. */
  hasStarted = false;
  /** Aborted once, at the end. Its reason is the outcome or a promise of it, a `RunFailure`, or another `Error`. */
  readonly #runEnd = new AbortController();
  readonly #timers: Timers;
  readonly #calls: CallTracker;
  readonly #validations: Validations;
  readonly #replayer: Replayer;

  constructor(
    private readonly run: RunState,
    private readonly options: ExecutionOptions,
  ) {
    const { host, pool, permit, checkpointer, history } = options;
    const runEnd = this.#runEnd;
    this.#calls = new CallTracker({ run, host, earlierWrites: history, permit, checkpointer, runEnd });
    this.#timers = new Timers(run, (id) => {
      appendEvent(run.journal, 'fire', id, '');
      this.#replayer.sendEvents();
    });
    this.#validations = new Validations({ run, permit, runEnd, savedScripts: host.savedScripts }, () =>
      this.#replayer.sendEvents(),
    );
    this.#replayer = new Replayer(run.journal, run.limits, pool.workers, {
      onLive: () => this.#onLive(),
      onReplay: () => this.#stopClocks(),
      onReport: (report) => this.#endOnFailure(() => this.#onReport(report)),
      onFailure: (failure) => runEnd.abort(failure),
    });
    run.clocks.timeout.setAlarm(run.limits.timeoutMs, () => this.#fail(timeoutError(run, this.#calls.activeCalls)));
  }

  /** Runs the script until the run ends or pauses. A run that pauses is stored, and fails if it cannot be. */
  async execute(): Promise<RunOutcome> {
    const { run } = this;
    const { permit, checkpointer } = this.options;
    let ending = await this.#runScript();

    if (isPause(ending)) {
      this.#stopClocks();
      // The permit is released first, so that a slow store does not keep other runs out of the pool.
      permit.release();
      ending = await checkpointer.savePause(run, ending.expiresAt).then(() => ending, toEnding);
    }
    if (this.hasStarted && !isPause(ending)) ending = await this.#shutDownCalls(ending);
    this.#stopClocks();
    this.#calls.abortTools();
    await checkpointer.close();
    if (ending instanceof Error) throw ending;
    if (!isResumable(ending)) warnOfMissingFields(run);
    return ending;
  }

  /** Resolves as soon as anything aborts `#runEnd`. The script is stopped at that same moment. */
  #runScript(): Promise<Ending> {
    const { host } = this.options;
    const { signal } = this.#runEnd;
    const onHostAbort = () => this.#fail(ABORTED);
    return new Promise((resolve) => {
      signal.addEventListener('abort', () => {
        this.#replayer.stop();
        this.#timers.stop();
        this.run.clocks.timeout.stop();
        host.signal?.removeEventListener('abort', onHostAbort);
        resolve(toEnding(signal.reason));
      });
      host.signal?.addEventListener('abort', onHostAbort);
      if (host.signal?.aborted) onHostAbort();
      else this.#replayer.start();
    });
  }

  /** Deals with the calls that are unfinished. Returns the ending, marked `resumable` if the store keeps the run. */
  async #shutDownCalls(ending: Ending): Promise<Ending> {
    const { run } = this;
    const { checkpointer, pool } = this.options;
    const error = 'error' in ending ? ending.error : undefined;
    if (error && hasGracePeriod(error)) await this.#calls.waitForWrites(run.limits.graceMs);

    // An outage is not the script's failure. So a stored run stays in the store, and a draining pool puts its runs there.
    const isOutage = error?.kind === 'unavailable';
    // The next resume should know which writes were made, and which were never sent.
    if (isOutage && (checkpointer.isStored || pool.admission.isDraining)) {
      await checkpointer.saveCheckpoint(run).catch(() => {});
    }
    const resumable = isOutage && checkpointer.isStored;
    this.#calls.failPending({ keepApprovals: resumable });
    return resumable ? { status: 'error', error, resumable } : ending;
  }

  #onLive(): void {
    const { clocks, calls } = this.run;
    clocks.timeout.start();
    clocks.total.start();
    // The script also goes live again after it has been recovered from a crash.
    if (this.hasStarted) return;
    this.hasStarted = true;
    if (!calls.some(({ phase }) => phase === 'awaiting-approval')) this.#timers.start();
    for (const call of this.#calls.resume()) this.#followCall(call);
  }

  /** Handles something new that the script has done. Throws `RunFailure` if that ends the run. */
  #onReport(report: Report): void {
    const { run } = this;
    switch (report.type) {
      case 'call':
        this.#followCall(this.#calls.start(report));
        break;
      case 'timer':
        if (report.id > run.limits.maxTimers) throw new RunFailure(limitError('maxTimers', run.limits));
        this.#timers.set(report.id, report.ms);
        break;
      case 'clear':
        this.#timers.clear(report.id);
        break;
      case 'abandon':
        this.#calls.abandon(report.id - 1, report.mayBeFollowed);
        this.#replayer.sendEvents();
        break;
      case 'validate':
        this.#validations.start(report);
        break;
      case 'log': {
        const log = addLog(report, run);
        if (log) this.options.host.emit?.({ type: 'log', runId: run.runId, log });
        break;
      }
      case 'file':
        addFile(report, run, this.options.permit);
        break;
      case 'rejection': {
        const message = `A promise failed while nothing awaited it. Unless it was caught later, this was lost: ${report.message}`;
        addWarning(run, { code: 'unhandled_rejection', message, ...findScriptPosition(report.stack, run) });
        break;
      }
      case 'idle':
        this.#timers.endStep();
        this.#endIfBlocked();
        break;
      case 'returned':
        this.#onReturn(report.text);
        break;
      default:
        throw new RunFailure(explainFailure(report, run, this.options.host.toolsets));
    }
  }

  /** Waits until a call has put its reply in the journal, or awaits approval, and then moves the run on. */
  #followCall(call: Promise<CallState>): void {
    void call.then(({ phase }) => {
      if (this.#runEnd.signal.aborted) return;
      // Timers stand still from here, so that one which races the call cannot win only because a person is slow.
      if (phase === 'awaiting-approval') this.#timers.stop();
      this.#replayer.sendEvents();
      this.#endIfBlocked();
    });
  }

  /** When neither the script nor any call is at work, only a person or a timer can move the run on. */
  #endIfBlocked(): void {
    if (!this.#replayer.isIdle || this.#calls.hasActiveCalls || this.#validations.hasPending) return;
    const approvals = listApprovals(this.run);
    const { checkpointer } = this.options;
    if (approvals.length > 0) this.#end({ status: 'paused', approvals, expiresAt: checkpointer.computeExpiry() });
    else if (this.#timers.pendingCount === 0) this.#fail(NEVER_SETTLES);
  }

  /** `text` is the JSON of the returned value (empty for `undefined`), a newline, and the JSON of `state`. */
  #onReturn(text: string): void {
    const [valueText = '', stateText = ''] = text.split('\n', 2);
    checkPayload(valueText, 'maxReturnBytes', this.run, this.options.permit);
    checkPayload(stateText, 'maxStateBytes', this.run, this.options.permit);
    if (this.#timers.pendingCount > 0) {
      const message = 'The script returned before all its timers fired, so their callbacks did not run.';
      addWarning(this.run, { code: 'timers_dropped', message });
    }
    this.#end(this.#parseReturned(valueText, stateText));
  }

  async #parseReturned(valueText: string, stateText: string): Promise<RunOutcome> {
    try {
      return { status: 'ok', value: await parseOutput(valueText), state: await parseInSlices(stateText) };
    } catch {
      this.#replayer.killWorker("The worker sent a script's value that is not JSON.");
      const message = "The script's sandbox broke while it returned the value.";
      return { status: 'error', error: { kind: 'crash', code: 'worker_crashed', message } };
    }
  }

  /** Ends the run if `work` throws `RunFailure`. Any other error is passed on: from a report, it kills the worker. */
  #endOnFailure(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error;
      this.#fail(error.error);
    }
  }

  #fail(error: RunError): void {
    this.#end({ status: 'error', error });
  }

  /** Only the first outcome counts. */
  #end(outcome: RunOutcome | Promise<RunOutcome>): void {
    this.#runEnd.abort(outcome);
  }

  #stopClocks(): void {
    this.run.clocks.timeout.stop();
    this.run.clocks.total.stop();
  }
}

function toEnding(reason: unknown): Ending {
  return reason instanceof RunFailure ? { status: 'error', error: reason.error } : (reason as Ending);
}

function isPause(ending: Ending): ending is RunOutcome & { status: 'paused' } {
  return !(ending instanceof Error) && ending.status === 'paused';
}

const KINDS_WITH_GRACE: readonly ErrorKind[] = ['aborted', 'runtime', 'tool', 'unavailable'];

/**
 * Whether the writes in flight get `limits.graceMs` to finish. A run that breaks a limit ends at once, unless the limit
 * is the size of its record: that is found during a checkpoint, while other writes are under way.
 */
function hasGracePeriod(error: RunError): boolean {
  return KINDS_WITH_GRACE.includes(error.kind) || isTooLargeToStore(error);
}
