// Run record format 2: the JSON of a run's log entries, and their mapping to and from the objects in memory.
//
// A run's first entry holds all of it so far. Each later entry holds only what has changed since the one before, so a
// save costs no more as the run grows. An ended run that is not kept as history is one 'result' entry instead.
//
// Users have these records in their stores, and replicas of other releases read them, so no key here may be renamed or
// change its meaning. The objects in memory are free to change, as long as the mappings below follow them.
// Public types such as `Log` and `Decision` are stored as they are, because they cannot change either.
import type { Script } from '../compile/script.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import type { Attachment, Diagnostic, Log, RunOutcome, Timings } from '../core/result.js';
import type { Source } from '../core/sources.js';
import { Stopwatch } from '../util/stopwatch.js';
import { type CallState, isFinished, parseCallId } from './call-state.js';
import type { Environment } from './environment.js';
import { readCall, readRetry, type StoredCall, type StoredRetry, writeCall, writeRetry } from './format-2-calls.js';
import { createJournal, restoreOutputs } from './journal.js';
import { ASSUMED_SEEN, type EndedRun, type RunState, type RunSummary, summarize } from './run-state.js';

export type Entry = ProgressEntry | ResultEntry;

interface ProgressEntry {
  type: 'progress';
  /** Only the first entry has this. */
  start?: StoredStart | undefined;
  /** The calls that are new or have changed. They have no `output`, because `events` holds the same text. */
  calls: StoredCall[];
  // These five lists hold the new items only.
  events: { type: 'resolve' | 'reject' | 'fire' | 'valid' | 'invalid'; id: number; at: number; text: string }[];
  requests: { module: string; tool: string; sendable: boolean; text: string; repeat?: boolean | undefined }[];
  logs: Log[];
  attachments: Attachment[];
  warnings: Diagnostic[];
  timersSet: [id: number, dueAtMs: number][];
  /** The timers that have fired or were cleared. */
  timersEnded: number[];
  totals: StoredTotals;
  /** Only the last entry of a run that is kept as history has this. */
  end?: StoredEnd | undefined;
}

interface StoredEnd {
  outcome: RunOutcome;
  wasResumable: boolean;
}

interface StoredStart {
  runId: string;
  code: string;
  seen?: readonly Source[] | undefined;
  userText?: string | undefined;
  /** A record lacks the limits that were added after it was written. */
  limits: Partial<Limits>;
  retry: StoredRetry;
  script: Script;
  toolNames: string;
  state: string;
  environment?: Environment | undefined;
  compileMs: number;
}

interface StoredTotals {
  clocks: [totalMs: number, timeoutMs: number, timersMs: number];
  lastIdle: [steps: number, calls: number, timers: number];
  timers: number;
  logs: number;
  cpuMs: number;
  logBytes: number;
  files?: [count: number, bytes: number] | undefined;
  journalBytes: number;
}

interface ResultEntry extends StoredEnd {
  type: 'result';
  runId: string;
  code: string;
  seen?: readonly Source[] | undefined;
  retry: StoredRetry;
  calls: StoredCall[];
  logs: Log[];
  attachments: Attachment[];
  warnings: Diagnostic[];
  timings: Timings;
}

/** How much of a run the entries so far hold. */
export interface Cursor {
  lengths: Record<'calls' | 'events' | 'requests' | 'logs' | 'attachments' | 'warnings', number>;
  /** The unfinished calls as they were saved, by index. A finished call never changes. */
  unfinished: Map<number, CallState>;
  timerIds: Set<number>;
}

/** Returns a cursor for the run as it is now. `previous` spares it a look at every call. */
export function createCursor(run: RunState, previous?: Cursor): Cursor {
  const { calls, journal, logs, attachments, warnings } = run;
  return {
    lengths: {
      calls: calls.length,
      events: journal.events.length,
      requests: journal.requests.length,
      logs: logs.length,
      attachments: attachments.length,
      warnings: warnings.length,
    },
    unfinished: new Map(listCallsAfter(run, previous).filter(([, call]) => !isFinished(call))),
    timerIds: new Set(run.timers.keys()),
  };
}

/** Lists the calls that were unfinished at the cursor, or did not exist yet, with their indexes. */
function listCallsAfter({ calls }: RunState, cursor: Cursor | undefined): [number, CallState][] {
  const known = cursor?.lengths.calls ?? 0;
  const added = Array.from({ length: calls.length - known }, (_, offset) => known + offset);
  return [...(cursor?.unfinished.keys() ?? []), ...added].map((index) => [index, calls[index] as CallState]);
}

/** Returns what has changed since `cursor`, or the whole run without one. What the run does later does not change it. */
export function writeProgress(run: RunState, cursor: Cursor | undefined, ended?: EndedRun): Entry {
  const { journal, clocks } = run;
  const { steps, calls, timers } = journal.lastIdle;
  const lengths = cursor?.lengths;
  return {
    type: 'progress',
    start: cursor ? undefined : writeStart(run),
    calls: listCallsAfter(run, cursor).flatMap(([index, call]) => {
      const saved = cursor?.unfinished.get(index);
      if (call === saved) return [];
      const sameInput = call.input === saved?.input && call.sent === saved.sent;
      return { ...writeCall(call), output: undefined, ...(sameInput && { input: undefined, sent: undefined }) };
    }),
    events: journal.events.slice(lengths?.events),
    requests: journal.requests.slice(lengths?.requests),
    logs: run.logs.slice(lengths?.logs),
    attachments: run.attachments.slice(lengths?.attachments),
    warnings: run.warnings.slice(lengths?.warnings),
    timersSet: [...run.timers].filter(([id]) => !cursor?.timerIds.has(id)),
    timersEnded: [...(cursor?.timerIds ?? [])].filter((id) => !run.timers.has(id)),
    totals: {
      clocks: [clocks.total.elapsedMs, clocks.timeout.elapsedMs, clocks.timers.elapsedMs],
      lastIdle: [steps, calls, timers],
      timers: journal.timerCount,
      logs: journal.logCount,
      cpuMs: journal.cpuMs,
      logBytes: run.logBytes,
      files: journal.fileCount > 0 ? [journal.fileCount, run.fileBytes] : undefined,
      journalBytes: run.journalBytes,
    },
    end: ended && { outcome: ended.outcome, wasResumable: ended.wasResumable },
  };
}

export function writeResult({ summary, outcome, wasResumable, retry }: EndedRun): Entry {
  const { runId, code, calls, logs, attachments, warnings, timings } = summary;
  return {
    type: 'result',
    runId,
    code,
    seen: summary.authorSeen,
    outcome,
    wasResumable,
    retry: writeRetry(retry),
    calls: calls.map(writeCall),
    logs,
    attachments,
    warnings: [...warnings],
    timings,
  };
}

/** Rebuilds a run from all of its entries. */
export async function readEntries(entries: readonly Entry[]): Promise<RunState | EndedRun> {
  const [first] = entries;
  if (first?.type === 'result') return readResult(first);

  const progress = entries as readonly ProgressEntry[];
  const run = readStart(first?.start as StoredStart);
  for (const entry of progress) applyProgress(run, entry);
  run.calls = await restoreOutputs(run.calls, run.journal.events);
  const end = progress.at(-1)?.end;
  return end ? { status: 'ended', ...end, summary: summarize(run), retry: run.retry, state: run } : run;
}

function readResult(entry: ResultEntry): EndedRun {
  const { runId, code, seen: authorSeen = ASSUMED_SEEN, logs, attachments, warnings, timings } = entry;
  const calls = entry.calls.map(readCall);
  const summary: RunSummary = { runId, code, authorSeen, calls, logs, attachments, warnings, timings };
  return {
    status: 'ended',
    outcome: entry.outcome,
    wasResumable: entry.wasResumable,
    summary,
    retry: readRetry(entry.retry),
  };
}

function writeStart({ runId, code, authorSeen, userText, limits, retry, journal, compileMs }: RunState): StoredStart {
  return {
    runId,
    code,
    seen: authorSeen,
    userText: userText || undefined,
    limits,
    retry: writeRetry(retry),
    script: journal.script,
    toolNames: journal.toolNames,
    state: journal.stateJson,
    environment: journal.environment,
    compileMs,
  };
}

function readStart(start: StoredStart): RunState {
  const { runId, code, limits, retry, script, toolNames, state: stateJson, environment, compileMs } = start;
  const { seed, startTime } = retry;
  return {
    runId,
    code,
    authorSeen: start.seen ?? ASSUMED_SEEN,
    userText: start.userText ?? '',
    calls: [],
    logs: [],
    attachments: [],
    warnings: [],
    limits: { ...DEFAULT_LIMITS, ...limits },
    retry: readRetry(retry),
    journal: createJournal({ script, toolNames, stateJson, environment, seed, startTime }),
    compileMs,
    clocks: { total: new Stopwatch(), timeout: new Stopwatch(), timers: new Stopwatch() },
    timers: new Map(),
    logBytes: 0,
    fileBytes: 0,
    journalBytes: 0,
  };
}

function applyProgress(run: RunState, entry: ProgressEntry): void {
  const { journal } = run;
  for (const call of entry.calls) {
    const index = parseCallId(call.id) - 1;
    const { input, sent } = call.input === undefined ? (run.calls[index] as CallState) : call;
    run.calls[index] = readCall({ ...call, input, sent });
  }
  for (const event of entry.events) journal.events.push(event);
  for (const request of entry.requests) journal.requests.push(request);
  for (const log of entry.logs) run.logs.push(log);
  for (const attachment of entry.attachments) run.attachments.push(attachment);
  for (const warning of entry.warnings) run.warnings.push(warning);
  for (const [id, dueAtMs] of entry.timersSet) run.timers.set(id, dueAtMs);
  for (const id of entry.timersEnded) run.timers.delete(id);

  const { totals } = entry;
  const [totalMs, timeoutMs, timersMs] = totals.clocks;
  const [steps, calls, timers] = totals.lastIdle;
  run.clocks = { total: new Stopwatch(totalMs), timeout: new Stopwatch(timeoutMs), timers: new Stopwatch(timersMs) };
  run.logBytes = totals.logBytes;
  [journal.fileCount, run.fileBytes] = totals.files ?? [0, 0];
  run.journalBytes = totals.journalBytes;
  journal.lastIdle = { steps, calls, timers };
  journal.timerCount = totals.timers;
  journal.logCount = totals.logs;
  journal.cpuMs = totals.cpuMs;
}
