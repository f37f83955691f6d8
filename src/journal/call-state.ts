// What a run knows about one tool call. Only the class `Call` in src/call/call.ts produces a call's next state.
import type { Json } from '../../sandbox/json.js';
import type { CallError, CallRecord, Decision, Effect } from '../core/result.js';

/** docs/internals/architecture.md has the diagram of these phases. */
export type CallPhase =
  /** The input is being checked against the tool's schema. A call starts here, and restarts here when a run resumes. */
  | 'validating'
  /** The policy is deciding. */
  | 'authorizing'
  /** A person must decide. The run pauses once nothing else can go on. */
  | 'awaiting-approval'
  /** The call is allowed. It waits for its turn under `maxConcurrentCalls`, and for `aroundCall` to call `next`. */
  | 'queued'
  /** The store is being told that this call is about to be sent. See `Checkpointer.savesBeforeWrite`. */
  | 'checkpointing'
  /** The tool has been called. */
  | 'in-flight'
  | 'succeeded'
  | 'failed';

/** Fields without a comment are as in the public `CallRecord`. */
export interface CallState {
  readonly phase: CallPhase;
  readonly id: string;
  readonly module: string;
  readonly tool: string;
  readonly input: Json;
  readonly sent?: Json | undefined;
  readonly output?: Json | undefined;
  readonly error?: CallError | undefined;
  readonly cause?: unknown;
  readonly effect: Effect;
  readonly write: boolean;
  readonly reused: boolean;
  readonly idempotencyKey: string;
  readonly decision?: Decision | undefined;
  readonly startMs: number;
  readonly durationMs?: number | undefined;

  /** A hash of the module, the tool and the input as the script sent it. */
  readonly fingerprint: string;
  /** The step of the script in which it made this call. A record from an earlier release lacks it. */
  readonly step?: number | undefined;
  /** How many times approval has been requested for this call. Each request has its own id. */
  readonly approvalRequests: number;
  /** The policy's reason for the latest of those requests. */
  readonly approvalReason?: string | undefined;
  /** No `forRun` decision may answer the latest request. */
  readonly singleUse?: true | undefined;
  /** The id of the call whose `forRun` decision approved this one. */
  readonly coveredBy?: string | undefined;
  /** This call is the same write as one that an earlier attempt made, and has taken over its idempotency key. */
  readonly matchesEarlierWrite: boolean;
  /** The call was in flight when its host stopped, and is being sent again because its tool is idempotent. */
  readonly resent?: true | undefined;
  /** Set when the input was too large to store and is now null. It is the fingerprint of the validated input. */
  readonly droppedInputFingerprint?: string | undefined;
  /** Set when the output was too large to store. */
  readonly outputDropped?: true | undefined;
}

/** The script numbers its calls from 1, and call number 3 has the id 'c3'. */
export const formatCallId = (number: number) => `c${number}`;
export const parseCallId = (id: string) => Number(id.slice(1));

export function isFinished({ phase }: CallState): boolean {
  return phase === 'succeeded' || phase === 'failed';
}

/**
 * Whether a call must be recorded before it is sent, so that another host does not send it again unawares. That is true
 * of writes. It is also true of any call that needed approval, even one hinted as read-only, because the policy did not
 * believe that hint.
 */
export function needsCheckpoint({ write, decision }: CallState): boolean {
  return write || decision !== undefined;
}

/** Whether a call changed something, or may have, and was not merely answered from an earlier attempt. */
export function isNewWrite({ write, reused, effect }: CallState): boolean {
  return write && !reused && effect !== 'none';
}

/** Whether a call's result or error may hold text from its tool. An error from Glovebox may quote the tool, too. */
export function isSource(call: CallState): boolean {
  const wasRefused = call.error?.reason === 'unknown_tool' || call.error?.reason === 'denied';
  return isFinished(call) && !(wasRefused && call.effect === 'none');
}

/** Whether this very write may have been made already, by an earlier attempt or by a host that stopped. */
export function mayRepeat({ matchesEarlierWrite, resent }: CallState): boolean {
  return matchesEarlierWrite || resent === true;
}

/** Adds the call's cause to its record. It is not enumerable, so that it never reaches JSON or a model. */
export function attachCause(record: CallRecord, { cause }: CallState): CallRecord {
  return cause === undefined ? record : Object.defineProperty(record, 'cause', { value: cause });
}

/** Builds the public view of a call, for results, events and policies. It leaves out the `cause`. */
export function toCallRecord(call: CallState): CallRecord {
  const { phase, id, module, tool, input, effect, write, reused, idempotencyKey, startMs } = call;
  const outcome = phase === 'succeeded' ? 'ok' : phase === 'failed' ? 'failed' : 'pending';
  const record: CallRecord = { id, module, tool, input, outcome, effect, write, reused, idempotencyKey, startMs };
  if (call.sent !== undefined) record.sent = call.sent;
  if (call.approvalReason !== undefined) record.approvalReason = call.approvalReason;
  if (call.decision) record.decision = call.decision;
  if (call.output !== undefined) record.output = call.output;
  if (call.error) record.error = call.error;
  if (call.durationMs !== undefined) record.durationMs = call.durationMs;
  return record;
}
