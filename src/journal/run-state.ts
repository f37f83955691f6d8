// The in-memory state of a run, and the public result that is built from it. format-2.ts maps it to the stored form.
import type { Limits } from '../core/limits.js';
import type { Attachment, Diagnostic, Log, RunOutcome, RunResult, Timings } from '../core/result.js';
import { mergeSources, type Source, UNKNOWN_SOURCE } from '../core/sources.js';
import type { Stopwatch } from '../util/stopwatch.js';
import { attachCause, type CallState, isSource, toCallRecord } from './call-state.js';
import type { Journal } from './journal.js';
import type { RetryContext } from './write-history.js';

/** What a result reports about a run, apart from its outcome. Even a run that never started has one. */
export interface RunSummary {
  runId: string;
  /** The script as it was submitted. */
  code: string;
  /** The sources that had reached the script's author, with those of the runs that this one retries. */
  authorSeen: readonly Source[];
  /** In the order in which the script made them. */
  calls: CallState[];
  logs: Log[];
  attachments: Attachment[];
  warnings: Diagnostic[];
  timings: Timings;
}

/** Everything that is needed to go on with a run. */
export interface RunState extends Omit<RunSummary, 'timings'> {
  limits: Readonly<Limits>;
  retry: RetryContext;
  /** What the user typed, for the policy. */
  userText: string;
  journal: Journal;
  compileMs: number;
  /** All three stand still while the run is stored. */
  clocks: {
    /** Measures `timings.totalMs` and the times of calls. */
    total: Stopwatch;
    /** Measures the time that counts against `limits.timeoutMs`. */
    timeout: Stopwatch;
    /** Drives the script's timers. It also stands still once a call awaits approval. */
    timers: Stopwatch;
  };
  /** For each pending timer of the script, the reading of `clocks.timers` at which it is due. */
  timers: Map<number, number>;
  /** The amount used of `limits.maxLogBytes`. */
  logBytes: number;
  /** The amount used of `limits.maxAttachmentBytes`. */
  fileBytes: number;
  /** The amount used of `limits.maxJournalBytes`. */
  journalBytes: number;
}

/** A run as the store holds it. */
export type SavedRun = UnfinishedRun | EndedRun;

interface UnfinishedRun {
  /**
   * 'paused': it waits for decisions. 'running': it was saved at a checkpoint, and if its host has since stopped, it has
   * work to do even without a new decision. 'expired': it was not resumed in time, and is kept only as history.
   */
  status: 'paused' | 'running' | 'expired';
  expiresAt: string;
  state: RunState;
}

export interface EndedRun {
  status: 'ended';
  outcome: RunOutcome;
  summary: RunSummary;
  retry: RetryContext;
  /** Whether the store held the run before it ended, so that a resume of it could have been under way. */
  wasResumable: boolean;
  /** The whole run, with its journal. Only history keeps it. */
  state?: RunState | undefined;
}

/** What an author is assumed to have read, where nothing says otherwise. */
export const ASSUMED_SEEN: readonly Source[] = [UNKNOWN_SOURCE];

export function createRunSummary(runId: string, code = '', authorSeen = ASSUMED_SEEN): RunSummary {
  const timings = { totalMs: 0, compileMs: 0, cpuMs: 0 };
  return { runId, code, authorSeen, calls: [], logs: [], attachments: [], warnings: [], timings };
}

export function summarize(state: RunState): RunSummary {
  const { runId, code, authorSeen, calls, logs, attachments, warnings, clocks, compileMs, journal } = state;
  const timings = { totalMs: clocks.total.elapsedMs, compileMs, cpuMs: journal.cpuMs };
  return { runId, code, authorSeen, calls, logs, attachments, warnings, timings };
}

/** Whether a run with this outcome has yet to end. Such a run has been saved already. */
export function isResumable(outcome: RunOutcome): boolean {
  return outcome.status === 'paused' || (outcome.status === 'error' && outcome.resumable === true);
}

export const roundMs = (ms: number) => Math.round(ms * 100) / 100;

export function buildResult(summary: RunSummary, outcome: RunOutcome): RunResult {
  const { runId, code, calls, logs, attachments, warnings } = summary;
  const { totalMs, compileMs, cpuMs } = summary.timings;
  return {
    runId,
    // The error is copied because some errors are shared constants, and the caller may change the result.
    ...(outcome.status === 'error' ? { ...outcome, error: { ...outcome.error } } : outcome),
    code,
    logs,
    calls: calls.map((call) => attachCause(toCallRecord(call), call)),
    attachments,
    warnings,
    seen: mergeSources(summary.authorSeen, calls.filter(isSource)),
    timings: { totalMs: roundMs(totalMs), compileMs: roundMs(compileMs), cpuMs: roundMs(cpuMs) },
  };
}

/** Without this cap, a script could cause any number of warnings. */
const MAX_WARNINGS = 50;

/** Adds a warning to a run, unless it has the same one already. */
export function addWarning({ warnings }: Pick<RunSummary, 'warnings'>, warning: Omit<Diagnostic, 'severity'>): void {
  if (warnings.length >= MAX_WARNINGS || warnings.some(({ message }) => message === warning.message)) return;
  warnings.push({ severity: 'warning', ...warning });
}
