// Keeps track of a run's unfinished calls: it starts them, restarts them after a resume, and fails them at the end.
import { setMaxListeners } from 'node:events';
import { type CallState, isFinished, needsCheckpoint } from '../journal/call-state.js';
import type { CallRequest } from '../journal/journal.js';
import { addWarning } from '../journal/run-state.js';
import type { Tool } from '../modules/toolset.js';
import { abortable, withTimeout } from '../util/abort.js';
import { Semaphore } from '../util/semaphore.js';
import { runCharged } from '../util/time-slicer.js';
import { mayWrite } from './abandonment.js';
import { Call } from './call.js';
import { type CallContext, RUN_ENDED } from './call-context.js';
import { abandonedReadError, interruptedError } from './call-errors.js';
import { CallHistory } from './call-history.js';
import { CallOrder } from './call-order.js';
import { executeCall, type ParsedRequest, parseRequest, receiveCall, replyWithError } from './execute-call.js';
import { findToolset } from './run-context.js';
import { traceCall } from './telemetry.js';

export class CallTracker {
  readonly #context: CallContext;
  readonly #toolController = new AbortController();
  readonly #calls: Call[];
  /** The calls that `executeCall` is working on. A call that awaits approval is not among them. */
  readonly #active = new Map<Call, Promise<CallState>>();
  #mayWrite: boolean | undefined;

  constructor(context: Omit<CallContext, 'history' | 'toolSignal' | 'order' | 'concurrency' | 'decidedCalls'>) {
    const { run, host } = context;
    const toolSignal = this.#toolController.signal;
    // Every call in flight may add a listener, and Node would warn of a leak at ten.
    setMaxListeners(0, toolSignal);
    const concurrency = new Semaphore(run.limits.maxConcurrentCalls, toolSignal);
    const history = new CallHistory(run);
    this.#context = { ...context, history, toolSignal, order: new CallOrder(), concurrency, decidedCalls: [] };
    this.#calls = run.calls.map((_, index) => new Call(run, index, host.emit));
  }

  get activeCalls(): CallState[] {
    return [...this.#active.keys()].map(({ state }) => state);
  }

  get hasActiveCalls(): boolean {
    return this.#active.size > 0;
  }

  /**
   * Starts a call that the script has made. The promise resolves to its state once it is no longer active.
   * Throws `RunFailure` at once if the request breaks a limit.
   */
  start(request: CallRequest): Promise<CallState> {
    const { call, parsed } = runCharged(() => receiveCall(request, this.#context));
    this.#calls.push(call);
    return this.#execute(call, parsed);
  }

  /** Restarts the calls that were unfinished when the run was stored. Returns a promise for each, as `start` does. */
  resume(): Promise<CallState>[] {
    const { requests } = this.#context.run.journal;
    return this.#calls.flatMap((call) => {
      const request = requests[call.index];
      if (isFinished(call.state) || call.state.phase === 'awaiting-approval' || !request) return [];
      // A call that was being resent may have been stored while it was queued again. It is still a resend.
      const mayHaveBeenSent = isUnconfirmedWrite(call.state) || (call.state.resent && !call.state.decision);
      if (!mayHaveBeenSent) call.enter('validating');
      else if (this.#isSafeToResend(call.state)) call.resend();
      else {
        replyWithError(call, interruptedError(call, 'its host stopped'), this.#context);
        return Promise.resolve(call.state);
      }
      return this.#execute(
        call,
        runCharged(() => parseRequest(request)),
      );
    });
  }

  /** Fails a call that lost a race, if it is surely a read that leads to no write. Any other call is left to finish. */
  abandon(index: number, mayBeFollowed: boolean): void {
    const { run, host } = this.#context;
    const call = this.#calls[index];
    if (!call || !this.#active.has(call) || needsCheckpoint(call.state) || !this.#findTool(call.state)?.trusted) return;
    if (mayBeFollowed) {
      this.#mayWrite ??= mayWrite(run, host.toolsets);
      if (this.#mayWrite) return;
      const message = 'A read that was still in flight after a race was given up, so the code after it did not run.';
      addWarning(run, { code: 'read_abandoned', message });
    }
    this.#active.delete(call);
    replyWithError(call, abandonedReadError(call.state), this.#context);
  }

  /** Gives the writes in flight up to `graceMs` to finish, so that their effect is known. */
  async waitForWrites(graceMs: number): Promise<void> {
    const writes = [...this.#active].filter(([{ state }]) => isUnconfirmedWrite(state)).map(([, done]) => done);
    if (writes.length === 0) return;
    await withTimeout(graceMs, (timeout) => abortable(Promise.all(writes), timeout)).catch(() => {});
  }

  /** Fails the calls that are unfinished when the run ends. The script has stopped, so it gets no replies. */
  failPending({ keepApprovals }: { keepApprovals: boolean }): void {
    for (const call of this.#calls) {
      if (isFinished(call.state) || (keepApprovals && call.state.phase === 'awaiting-approval')) continue;
      call.fail(interruptedError(call, 'the run ended'));
    }
  }

  /** Aborts the signal that the tools were given. */
  abortTools(): void {
    this.#toolController.abort(RUN_ENDED);
  }

  /** An approval is for one sending. Any other write may go again if the host vouches that a repeat does nothing more. */
  #isSafeToResend(call: CallState): boolean {
    const tool = this.#findTool(call);
    return call.decision === undefined && tool?.trusted === true && tool.annotations.idempotentHint === true;
  }

  #findTool({ module, tool }: CallState): Tool | undefined {
    return findToolset(this.#context.host.toolsets, module)?.tools.get(tool);
  }

  #execute(call: Call, request: ParsedRequest): Promise<CallState> {
    const done = traceCall(call, () => executeCall(call, request, this.#context)).then(() => {
      this.#active.delete(call);
      return call.state;
    });
    this.#active.set(call, done);
    return done;
  }
}

/** Whether a call needs a checkpoint, and has been sent or is recorded in the store as about to be. */
function isUnconfirmedWrite(call: CallState): boolean {
  return needsCheckpoint(call) && (call.phase === 'checkpointing' || call.phase === 'in-flight');
}
