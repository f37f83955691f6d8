// Run record format 1, which earlier releases wrote: the whole run as one JSON object. This file maps it to the objects
// in memory. Users still have such records in their stores, so it must stay readable.
import type { Json } from '../../sandbox/json.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import type { Attachment, CallRecord, Diagnostic, Log, RunOutcome } from '../core/result.js';
import { Stopwatch } from '../util/stopwatch.js';
import type { CallPhase, CallState } from './call-state.js';
import { type Journal, restoreOutputs } from './journal.js';
import { ASSUMED_SEEN, type RunState, type RunSummary, type SavedRun } from './run-state.js';
import type { RetryContext } from './write-history.js';

export type StoredRun =
  /** `midway` is true for a run that was saved just before a write. */
  | { status: 'paused'; expiresAt: string; midway: boolean; data: StoredState }
  | { status: 'ended'; outcome: RunOutcome; account: StoredSummary; lineage: StoredRetry };

interface StoredSummary {
  runId: string;
  calls: StoredCall[];
  logs: Log[];
  attachments: Attachment[];
  warnings: Diagnostic[];
  totalMs: number;
  compileMs: number;
  cpuMs: number;
}

/** Its calls have no `output`, because the journal's events hold the same text. */
interface StoredState extends StoredSummary {
  /** A record lacks the limits that were added after it was written. */
  limits: Partial<Limits>;
  lineage: StoredRetry;
  journal: StoredJournal;
  timers: [id: number, remainingMs: number][];
  /** How much the run has used of each of these limits. */
  used: { timeoutMs: number; maxLogBytes: number; maxJournalBytes: number };
}

interface StoredCall {
  record: CallRecord;
  fingerprint: string;
  asks: number;
  claims: boolean;
  lostInput?: string | undefined;
  lostOutput?: true | undefined;
}

interface StoredRetry {
  salt: string;
  seed: string;
  at: number;
  earlier: StoredCall[];
}

interface StoredJournal {
  script: { code: string; positions: Json };
  names: string;
  state: string;
  seed: string;
  at: number;
  events: { type: 'resolve' | 'reject' | 'fire'; id: number; at: number; text: string }[];
  requests: { module: string; tool: string; sendable: boolean; text: string }[];
  timers: number;
  logs: number;
  checkpoint: { steps: number; calls: number; timers: number };
  cpuMs: number;
}

export async function fromFormat1(run: StoredRun): Promise<SavedRun> {
  if (run.status !== 'ended') {
    return { status: run.midway ? 'running' : 'paused', expiresAt: run.expiresAt, state: await readState(run.data) };
  }
  const wasResumable = run.account.calls.some(({ asks }) => asks > 0);
  return {
    status: 'ended',
    outcome: run.outcome,
    summary: readSummary(run.account),
    retry: readRetry(run.lineage),
    wasResumable,
  };
}

async function readState(data: StoredState): Promise<RunState> {
  const { timings, calls, ...summary } = readSummary(data);
  const { timeoutMs, maxLogBytes, maxJournalBytes } = data.used;
  return {
    ...summary,
    calls: await restoreOutputs(calls, data.journal.events),
    limits: { ...DEFAULT_LIMITS, ...data.limits },
    retry: readRetry(data.lineage),
    userText: '',
    journal: readJournal(data.journal),
    compileMs: timings.compileMs,
    clocks: { total: new Stopwatch(timings.totalMs), timeout: new Stopwatch(timeoutMs), timers: new Stopwatch() },
    timers: new Map(data.timers),
    logBytes: maxLogBytes,
    fileBytes: 0,
    journalBytes: maxJournalBytes,
  };
}

function readSummary(summary: StoredSummary): RunSummary {
  const { runId, calls, logs, attachments, warnings, totalMs, compileMs, cpuMs } = summary;
  // This format did not keep the script as it was submitted.
  return {
    runId,
    code: '',
    authorSeen: ASSUMED_SEEN,
    calls: calls.map(readCall),
    logs,
    attachments,
    warnings,
    timings: { totalMs, compileMs, cpuMs },
  };
}

function readCall(call: StoredCall): CallState {
  const { outcome: _outcome, ...fields } = call.record;
  return {
    ...fields,
    phase: readPhase(call),
    fingerprint: call.fingerprint,
    approvalRequests: call.asks,
    matchesEarlierWrite: call.claims,
    droppedInputFingerprint: call.lostInput,
    outputDropped: call.lostOutput,
  };
}

/** This format has no field for the phase, so it is inferred. */
function readPhase({ record, asks }: StoredCall): CallPhase {
  if (record.outcome !== 'pending') return record.outcome === 'ok' ? 'succeeded' : 'failed';
  if (asks > 0 && record.decision === undefined) return 'awaiting-approval';
  // A call that was saved as 'checkpointing' may have been sent since. Calls in earlier phases start again.
  return record.effect === 'unknown' ? 'in-flight' : 'validating';
}

function readRetry({ salt, seed, at, earlier }: StoredRetry): RetryContext {
  return { salt, seed, startTime: at, earlierCalls: earlier.map(readCall) };
}

function readJournal(journal: StoredJournal): Journal {
  return {
    script: journal.script,
    toolNames: journal.names,
    stateJson: journal.state,
    seed: journal.seed,
    startTime: journal.at,
    events: journal.events,
    requests: journal.requests,
    timerCount: journal.timers,
    logCount: journal.logs,
    fileCount: 0,
    lastIdle: journal.checkpoint,
    cpuMs: journal.cpuMs,
  };
}
