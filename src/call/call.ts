// The owner of one call's state. Every change to a call, its phase included, is one of the methods below.
import { copyJson, type Json } from '../../sandbox/json.js';
import type { Decision, Effect } from '../core/result.js';
import { attachCause, type CallState, formatCallId, isFinished, toCallRecord } from '../journal/call-state.js';
import { type RunState, roundMs } from '../journal/run-state.js';
import type { WriteMatch } from '../journal/write-history.js';
import type { ValidInput } from '../modules/invocation.js';
import type { ToolError } from '../modules/tool-error.js';
import { runCharged } from '../util/time-slicer.js';
import type { ApprovalRequest } from './hooks.js';
import type { RunContext } from './run-context.js';

type NewCall = Pick<CallState, 'module' | 'tool' | 'input' | 'write' | 'fingerprint' | 'idempotencyKey' | 'step'>;

/** Copies of how a call ended, for its `call_end` event. */
type Copies = Pick<CallState, 'output' | 'error'>;

export class Call {
  /** A call that was restored from the store has had its `call_start` event already. */
  #startEmitted = true;

  /** Takes charge of the call at `run.calls[index]`. */
  constructor(
    private readonly run: RunState,
    readonly index: number,
    private readonly emit?: RunContext['emit'],
  ) {}

  /** Adds a call to the run. */
  static create(run: RunState, fields: NewCall, emit: RunContext['emit']): Call {
    const call = new Call(run, run.calls.length, emit);
    call.#startEmitted = false;
    run.calls.push({
      ...fields,
      phase: 'validating',
      id: formatCallId(call.index + 1),
      effect: 'none',
      reused: false,
      startMs: roundMs(run.clocks.total.elapsedMs),
      approvalRequests: 0,
      matchesEarlierWrite: false,
    });
    return call;
  }

  get state(): CallState {
    return this.run.calls[this.index] as CallState;
  }

  /** The effect that the call has had if it is given up now. */
  get effectIfInterrupted(): Effect {
    return this.state.phase === 'in-flight' || this.state.resent ? 'unknown' : 'none';
  }

  /** Moves the call to a phase that needs no other change. */
  enter(phase: 'validating' | 'queued' | 'checkpointing' | 'in-flight'): void {
    // The effect becomes 'unknown' before the checkpoint, because the host could die just after it sends the call.
    const mayBeSent = phase === 'checkpointing' || phase === 'in-flight' || this.state.resent;
    this.#update({ phase, effect: mayBeSent ? 'unknown' : 'none' });
  }

  /** Starts again a write that was in flight when its host stopped. Unless it now succeeds, its effect stays unknown. */
  resend(): void {
    this.#update({ phase: 'validating', resent: true });
  }

  /** Records the validated input. */
  setInput({ json, sent }: ValidInput): void {
    this.#update({ input: json, sent });
  }

  /** Cancels an approval that no longer fits the call. The new request gets a new id, which no old decision has. */
  revokeApproval(): void {
    this.#update({ decision: undefined, coveredBy: undefined, approvalRequests: this.state.approvalRequests + 1 });
  }

  /** Fixes the call's idempotency key, and announces the call now that its input and key are final. */
  beginAuthorizing({ idempotencyKey, earlier }: WriteMatch): void {
    this.#update({ phase: 'authorizing', idempotencyKey, matchesEarlierWrite: earlier !== undefined });
    this.#emitStart();
  }

  /** Marks the call as answered by an earlier attempt's write, and shows the input that was really sent then. */
  markReused(earlier: CallState): void {
    this.#update({ reused: true, input: earlier.input ?? this.state.input });
  }

  awaitApproval({ reason, singleUse }: ApprovalRequest): void {
    this.#update({
      phase: 'awaiting-approval',
      approvalReason: reason,
      singleUse,
      approvalRequests: Math.max(this.state.approvalRequests, 1),
    });
  }

  /**
   * Starts a waiting call again, with a person's decision if it has one. It is validated again because the tool or the
   * policy may have changed. Its time counts from here, so that it leaves out the calls that ran while it waited.
   */
  restart(decision?: Decision): void {
    this.#update({
      phase: 'validating',
      decision: copyJson(decision),
      startMs: roundMs(this.run.clocks.total.elapsedMs),
    });
  }

  /** Approves the call with the `forRun` decision of an earlier one. */
  approveLike({ id, decision }: CallState): void {
    this.#update({ decision: copyJson(decision), coveredBy: id });
  }

  /** `outputCopy` is for listeners. The caller makes it, because copying a large value takes several turns. */
  succeed(output: Json | undefined, effect: Effect, outputCopy: Json | undefined): void {
    this.#finish({ phase: 'succeeded', output, effect }, { output: outputCopy });
  }

  /** `metadataCopy` is for listeners, and is needed if the failure has metadata. */
  fail(failure: ToolError, metadataCopy?: Json): void {
    const { reason, cause } = failure;
    const effect = failure.effect === 'none' && this.state.resent ? 'unknown' : failure.effect;
    // A call that was never sent gives up its match, so that the earlier write also stops the script's next try.
    if (effect === 'none' || reason === 'unknown_effect') this.#update({ matchesEarlierWrite: false });
    const errorCopy = { ...failure.toJSON(), ...(metadataCopy !== undefined && { metadata: metadataCopy }) };
    this.#finish({ phase: 'failed', error: failure.toJSON(), effect, cause }, { error: errorCopy });
  }

  #finish(changes: Partial<CallState>, copies: Copies): void {
    if (isFinished(this.state)) return;
    this.#emitStart();
    this.#update({ ...changes, durationMs: roundMs(this.run.clocks.total.elapsedMs - this.state.startMs) });
    this.#emitEvent('call_end', copies);
  }

  /** A finished call never changes. Its tool or a hook may still be running, as when the run ended first. */
  #update(changes: Partial<CallState>): void {
    if (!isFinished(this.state)) this.run.calls[this.index] = { ...this.state, ...changes };
  }

  #emitStart(): void {
    if (this.#startEmitted) return;
    this.#startEmitted = true;
    this.#emitEvent('call_start');
  }

  /** Listeners get a copy, so that one which redacts a field cannot change what is approved, sent or reused. */
  #emitEvent(type: 'call_start' | 'call_end', copies?: Copies): void {
    const { state, emit } = this;
    if (!emit) return;
    const { input, sent, decision } = state;
    const call = toCallRecord({ ...state, ...runCharged(() => copyJson({ input, sent, decision })), ...copies });
    emit({ type, runId: this.run.runId, call: attachCause(call, state) });
  }
}
