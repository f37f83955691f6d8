// The JSON that the console's handler and its page exchange. Times are ISO 8601 strings.
import type { Approval, CallRecord, Decision, RunOutcome, RunResult } from '../core/result.js';
import type { RunPage, RunStatus } from '../run/list-runs.js';
import type { RunAddress } from './links.js';
import type { ConsoleIdentity, ServerHealth } from './options.js';

export type { RunStatus };

export const TOOLS_PER_PAGE = 50;
export const MAX_REASON_CHARS = 2000;

export interface ApiFailure {
  error: { code: string; message: string; signInUrl?: string | undefined };
}

export interface Session extends Pick<ConsoleIdentity, 'id' | 'role'> {
  /** True if the console has no executors, so that nobody can decide. */
  readOnly: boolean;
}

export interface ListPage<Run> extends RunPage<Run> {
  /** The number of runs that were left out because they cannot be read. */
  unreadable: number;
}

export interface RunRow extends RunAddress {
  status: RunStatus;
  createdAt: string;
  /** Each tool that it called, as `module.tool`. A long list is cut, and `toolCount` has the whole number. */
  tools: string[];
  toolCount: number;
  calls: number;
  errorCode?: string | undefined;
}

export interface WaitingRun extends RunAddress {
  createdAt: string;
  expiresAt: string;
  /** Each is whole. Those that would make the inbox too large are left out, and counted in `omitted`. */
  approvals: Approval[];
  omitted: number;
}

/** A call without its values, which may be large. */
export interface CallRow extends Omit<CallRecord, 'input' | 'sent' | 'output' | 'error' | 'idempotencyKey' | 'cause'> {
  /** The start of the input's JSON. */
  preview: string;
  errorReason?: string | undefined;
}

export interface FileView {
  name: string;
  mimeType?: string | undefined;
  /** The call that returned it. It is absent for a file that the script attached. */
  callId?: string | undefined;
  /** Where a tool says that it is. The console never opens this. */
  uri?: string | undefined;
  /** It is absent for a mere link to a file. */
  bytes?: number | undefined;
  /** The content, in base64. A run's page gets it only for the first few megabytes, and asks for the rest. */
  data?: string | undefined;
}

export interface RunView extends RunAddress {
  status: RunStatus;
  /** It changes whenever the rest does. */
  version: string;
  /** It is absent for a run that was stored in format 1. */
  createdAt?: string | undefined;
  result: RunOutcome & Pick<RunResult, 'code' | 'logs' | 'warnings' | 'timings'> & { calls: CallRow[] };
  files: FileView[];
}

export interface DecideRequest extends RunAddress {
  /** With none, it finishes an interrupted run. */
  decisions: Record<string, Omit<Decision, 'by'>>;
}

export interface DecidedCall {
  outcome: CallRecord['outcome'];
  message?: string | undefined;
  /** It is set if somebody else made the same decision a moment sooner. Theirs is the one on record. */
  earlierDecision?: Pick<Decision, 'by'> | undefined;
}

export interface DecideResponse {
  status: RunResult['status'];
  error?: { code: string; message: string } | undefined;
  /** What became of each call that was decided, by the id of its approval. */
  calls: Record<string, DecidedCall>;
}

export interface ToolRow {
  module: string;
  tool: string;
  description: string;
  /** Whether the tool is marked read-only, and the host trusts that mark. */
  readOnly: boolean;
}

export interface ModuleRow extends ServerHealth {
  tools: number;
  /** The name of each disabled tool, with the reason. */
  disabled: [string, string][];
}

export interface ToolsView {
  /** The scope whose tools these are. */
  scope?: string | undefined;
  hasExecutor: boolean;
  modules: ModuleRow[];
  tools: ToolRow[];
  /** The number of tools that match, on all pages. */
  total: number;
}
