// The public types of a run's result and events. All of it is JSON.
import type { Json } from '../../sandbox/json.js';
import type { Source } from './sources.js';
import type { Media, Progress } from './tool-output.js';

export type ErrorKind =
  | 'syntax'
  | 'type'
  | 'runtime'
  | 'tool'
  | 'timeout'
  | 'memory'
  | 'limit'
  | 'aborted'
  | 'crash'
  /** The pool is full or the store is down: try again. */
  | 'unavailable'
  /** This run cannot be resumed or retried. */
  | 'refused';

/** A place in the script as it was submitted. Lines and columns count from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface RunError extends Partial<Position> {
  kind: ErrorKind;
  /** A stable identifier, in snake_case. */
  code: string;
  message: string;
}

export interface Diagnostic extends Partial<Position> {
  /** An error keeps the script from running. */
  severity: 'error' | 'warning';
  /** A stable identifier, in snake_case. */
  code: string;
  message: string;
  /** The line of the script that the message refers to. */
  excerpt?: string;
  /** The tool declaration that the script contradicts. */
  declaration?: string;
}

export interface Log {
  level: 'debug' | 'log' | 'info' | 'warn' | 'error';
  message: string;
}

/** A file that a script attached has the type 'file', a `name`, a `mimeType` and `data`. */
export interface Attachment extends Media {
  /** The call whose tool sent it. It is empty for a file that the script attached. */
  callId: string;
}

/** Whether a call acted: 'none' if it surely did not, 'done' if it did, and 'unknown' if nobody can tell. */
export type Effect = 'none' | 'done' | 'unknown';

export type CallErrorReason =
  | 'unknown_tool'
  | 'invalid_input'
  | 'denied'
  /** `aroundCall` threw, or did not call `next`. */
  | 'blocked'
  /** The tool threw a `ModuleError`, returned an `isError` result, or ran past its `timeoutMs`. */
  | 'tool_error'
  /** The tool threw anything else. */
  | 'exception'
  | 'invalid_output'
  | 'result_too_large'
  /** The run ended, or its host stopped, before the call did. */
  | 'interrupted'
  /** An earlier attempt may have made the same write. */
  | 'unknown_effect'
  /** An earlier attempt made the same call, which may be a read, and its module has been written to since. */
  | 'stale_result';

export interface CallError {
  reason: CallErrorReason;
  message: string;
  /** The `ErrorCode`, if the tool threw a `ModuleError` or timed out. */
  code?: number;
  metadata?: Json;
}

export interface Decision {
  approved: boolean;
  by?: string;
  reason?: string;
  /**
   * Also approves up to `maxCalls` later calls of the same tool in this run, where the policy asks for the same reason.
   * It never covers a call that may repeat a write, whose input has changed since it was shown, or that is `singleUse`.
   */
  forRun?: { maxCalls: number };
}

export interface CallRecord {
  id: string;
  module: string;
  tool: string;
  /** The input after validation, with defaults applied. If validation failed, it is the input as sent. */
  input: Json;
  /** What a remote tool was sent. It is set only where that lacks defaults which `input` has. */
  sent?: Json;
  output?: Json;
  error?: CallError;
  outcome: 'ok' | 'failed' | 'pending';
  effect: Effect;
  /** False only for a tool that is marked read-only. */
  write: boolean;
  /** True if the tool was not called, because an earlier attempt made the same write and this is its result. */
  reused: boolean;
  idempotencyKey: string;
  /** Why the policy asked about this call, if it gave a reason. */
  approvalReason?: string;
  decision?: Decision;
  /** Milliseconds since the run began, not counting pauses. A call that waited for approval starts when it is decided. */
  startMs: number;
  durationMs?: number;
  /** What the tool or a hook threw. It is not enumerable, so it stays out of JSON. */
  readonly cause?: unknown;
}

export interface Approval {
  id: string;
  callId: string;
  module: string;
  tool: string;
  /** What the tool will be sent. */
  input: Json;
  /** Why the policy asks, if it returned `{ ask: reason }`. */
  reason?: string;
  /** Set if an earlier attempt may have made the same write. */
  mayRepeat?: true;
  /** Set if the policy wants each such call decided by itself, so that `forRun` covers no other. */
  singleUse?: true;
}

/** Time spent paused or replaying is not counted. */
export interface Timings {
  totalMs: number;
  /** The time to check and transpile the script. */
  compileMs: number;
  cpuMs: number;
}

export type RunOutcome =
  | { status: 'ok'; value: Json | undefined; state: Json }
  /** `resumable` is set when the run has not ended: the store still holds it, and `resume` can go on with it. */
  | { status: 'error'; error: RunError; resumable?: true }
  | { status: 'paused'; expiresAt: string; approvals: Approval[] };

export type RunResult = RunOutcome & {
  runId: string;
  /** The script as it was submitted. It is empty where that is not known, as when a resume is refused. */
  code: string;
  logs: Log[];
  calls: CallRecord[];
  attachments: Attachment[];
  warnings: Diagnostic[];
  /** What had reached the script's author, and the tools that answered this run. Pass it to the next `run`. */
  seen: Source[];
  timings: Timings;
};

/** More types may be added. */
export type RunEvent = { runId: string } & (
  | { type: 'run_start'; resumed: boolean }
  | { type: 'log'; log: Log }
  | { type: 'call_start'; call: CallRecord }
  | ({ type: 'progress'; callId: string } & Progress)
  | { type: 'call_end'; call: CallRecord }
  | { type: 'run_end'; result: RunResult }
);
