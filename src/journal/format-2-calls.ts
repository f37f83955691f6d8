// The stored form of a call in run record format 2. The rules at the top of format-2.ts hold here too.
import type { Json } from '../../sandbox/json.js';
import type { CallError, Decision, Effect } from '../core/result.js';
import type { CallPhase, CallState } from './call-state.js';
import type { RetryContext } from './write-history.js';

export interface StoredRetry {
  salt: string;
  seed: string;
  startTime: number;
  earlierCalls: StoredCall[];
}

/** A field that is false, zero or unset is left out. */
export interface StoredCall {
  id: string;
  /** The phases before a call is sent are all stored as 'validating', and 'checkpointing' as 'in-flight'. */
  phase: 'validating' | 'awaiting-approval' | 'in-flight' | 'succeeded' | 'failed';
  module: string;
  tool: string;
  /** This and `sent` are left out if they are the same as in the call's previous entry. */
  input?: Json | undefined;
  sent?: Json | undefined;
  output?: Json | undefined;
  error?: CallError | undefined;
  effect: Effect;
  write?: true | undefined;
  reused?: true | undefined;
  key: string;
  decision?: Decision | undefined;
  startMs: number;
  durationMs?: number | undefined;
  fingerprint: string;
  step?: number | undefined;
  approvalRequests?: number | undefined;
  approvalReason?: string | undefined;
  singleUse?: true | undefined;
  /** These marks are also the count of how much of a `forRun` decision is used. */
  coveredBy?: string | undefined;
  matchesEarlierWrite?: true | undefined;
  resent?: true | undefined;
  droppedInput?: string | undefined;
  outputDropped?: true | undefined;
}

const STORED_PHASES: Record<CallPhase, StoredCall['phase']> = {
  validating: 'validating',
  authorizing: 'validating',
  'awaiting-approval': 'awaiting-approval',
  queued: 'validating',
  // The call is sent as soon as the store has this entry.
  checkpointing: 'in-flight',
  'in-flight': 'in-flight',
  succeeded: 'succeeded',
  failed: 'failed',
};

export function writeCall(call: CallState): StoredCall {
  const { id, module, tool, input, output, error, effect, decision, startMs, durationMs, fingerprint } = call;
  return {
    id,
    phase: STORED_PHASES[call.phase],
    module,
    tool,
    input,
    sent: call.sent,
    output,
    error,
    effect,
    write: call.write || undefined,
    reused: call.reused || undefined,
    key: call.idempotencyKey,
    decision,
    startMs,
    durationMs,
    fingerprint,
    step: call.step,
    approvalRequests: call.approvalRequests || undefined,
    approvalReason: call.approvalReason,
    singleUse: call.singleUse,
    coveredBy: call.coveredBy,
    matchesEarlierWrite: call.matchesEarlierWrite || undefined,
    resent: call.resent,
    droppedInput: call.droppedInputFingerprint,
    outputDropped: call.outputDropped,
  };
}

export function readCall(call: StoredCall): CallState {
  const { id, phase, module, tool, output, error, effect, decision, startMs, durationMs, fingerprint } = call;
  return {
    id,
    phase,
    module,
    tool,
    input: call.input ?? null,
    sent: call.sent,
    output,
    error,
    effect,
    write: call.write ?? false,
    reused: call.reused ?? false,
    idempotencyKey: call.key,
    decision,
    startMs,
    durationMs,
    fingerprint,
    step: call.step,
    approvalRequests: call.approvalRequests ?? 0,
    approvalReason: call.approvalReason,
    singleUse: call.singleUse,
    coveredBy: call.coveredBy,
    matchesEarlierWrite: call.matchesEarlierWrite ?? false,
    resent: call.resent,
    droppedInputFingerprint: call.droppedInput,
    outputDropped: call.outputDropped,
  };
}

export function writeRetry({ salt, seed, startTime, earlierCalls }: RetryContext): StoredRetry {
  return { salt, seed, startTime, earlierCalls: earlierCalls.map(writeCall) };
}

export function readRetry({ salt, seed, startTime, earlierCalls }: StoredRetry): RetryContext {
  return { salt, seed, startTime, earlierCalls: earlierCalls.map(readCall) };
}
