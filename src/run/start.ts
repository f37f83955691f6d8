// Starts a run: it waits for a place in the pool, compiles the script, executes it, and stores what must outlast it.
import { type Json, toJson } from '../../sandbox/json.js';
import { RunFailure } from '../core/errors.js';
import { limitError } from '../core/limits.js';
import type { RunOutcome, RunResult } from '../core/result.js';
import { mergeSources, type Source } from '../core/sources.js';
import { isNewWrite } from '../journal/call-state.js';
import { Checkpointer } from '../journal/checkpointer.js';
import { createJournal, serializeToolNames } from '../journal/journal.js';
import type { RunRepository } from '../journal/run-repository.js';
import {
  buildResult,
  createRunSummary,
  type EndedRun,
  isResumable,
  type RunState,
  type RunSummary,
  summarize,
} from '../journal/run-state.js';
import { type RetryContext, WriteHistory } from '../journal/write-history.js';
import type { Permit } from '../pool/admission.js';
import { abortable, withTimeout } from '../util/abort.js';
import { Stopwatch } from '../util/stopwatch.js';
import { keepLastWords } from '../util/text.js';
import { type CompileRequest, compileScript } from './compile-script.js';
import { Execution } from './execution.js';
import {
  beginRetry,
  createRefusedRunId,
  createRetryContext,
  getUnsavedEmptyRuns,
  type Inheritance,
  isKnownToBeEmpty,
} from './retry.js';

export interface StartRequest extends CompileRequest {
  runId: string;
  state: Json | undefined;
  /** The sources that had reached the script's author. */
  seen: readonly Source[];
  userText: string;
  repository: RunRepository;
  /** The id of the failed run that this one retries. */
  retryOf: string | undefined;
  /** Called when the pool has admitted the run. Only then is its id final. */
  onAdmitted(): void;
}

/** How a run's first execution ended. It has no `state` if the script never started. */
interface Attempt {
  outcome: RunOutcome;
  summary: RunSummary;
  state?: RunState;
  refusedByPool?: boolean;
}

/** A run that has nothing to lose waits this long for the store. The save then goes on in the background. */
const EMPTY_RUN_WAIT_MS = 100;
/** The text is stored with the run. Dropping its start can only make the data-flow guard ask more often. */
const MAX_USER_TEXT_CHARS = 100_000;

/** Throws `RunFailure` if `retryOf` names no run that can be retried. */
export async function startRun(request: StartRequest): Promise<RunResult> {
  const stateJson = JSON.stringify(toJson(request.state, 'state')) ?? '{}';
  const inherited = request.retryOf === undefined ? undefined : await inherit(request, request.retryOf);
  const retry = inherited?.retry ?? createRetryContext();
  const seen = mergeSources(request.seen, inherited?.seen ?? []);
  const checkpointer = new Checkpointer(request.repository, request.limits);
  try {
    const { outcome, summary, state, refusedByPool } = await compileAndExecute(
      { ...request, seen },
      stateJson,
      retry,
      checkpointer,
    );
    if (refusedByPool && retry.earlierCalls.length === 0) {
      return buildResult({ ...summary, runId: createRefusedRunId() }, outcome);
    }
    if (!isResumable(outcome)) {
      const run: EndedRun = { status: 'ended', outcome, summary, retry, state, wasResumable: checkpointer.isStored };
      await saveEndedRun(run, request, checkpointer, inherited !== undefined);
    }
    return buildResult(summary, outcome);
  } finally {
    await Promise.all([checkpointer.releaseLease(), inherited?.releaseLease?.()]);
  }
}

async function inherit(
  { runId, repository, limits, host, pool }: StartRequest,
  retryOf: string,
): Promise<Inheritance | undefined> {
  const failed = repository.openOther(retryOf);
  if (isKnownToBeEmpty(retryOf, failed)) return undefined;
  const throwIfCancelled = () => pool.admission.throwIfCancelled(host.signal);
  return beginRetry(runId, failed, limits, { maxWaitMs: limits.timeoutMs, throwIfCancelled });
}

async function compileAndExecute(
  request: StartRequest,
  stateJson: string,
  retry: RetryContext,
  checkpointer: Checkpointer,
): Promise<Attempt> {
  const { runId, source, limits, host, pool } = request;
  const startedAt = performance.now();
  // This is the run's summary if it fails before its script starts.
  const summary = createRunSummary(runId, source, request.seen);
  let permit: Permit | undefined;
  try {
    const sourceBytes = Buffer.byteLength(source);
    const stateBytes = Buffer.byteLength(stateJson);
    const inputBytes = Buffer.byteLength(JSON.stringify(request.input) ?? '');
    if (sourceBytes > limits.maxSourceBytes) throw new RunFailure(limitError('maxSourceBytes', limits));
    if (stateBytes > limits.maxStateBytes) throw new RunFailure(limitError('maxStateBytes', limits));
    if (inputBytes > limits.maxToolInputBytes) throw new RunFailure(limitError('maxToolInputBytes', limits));

    permit = await pool.admission.admit(limits.timeoutMs, host.signal);
    request.onAdmitted();
    const { script, environment } = await compileScript(request, summary);
    const savedBytes = environment.scripts?.reduce((bytes, { code }) => bytes + code.length, 0) ?? 0;
    const journalBytes = sourceBytes + stateBytes + inputBytes + savedBytes;
    permit.charge(journalBytes);
    const history = await WriteHistory.create(retry, summary.calls);

    const { timings, ...fields } = summary;
    const { seed, startTime } = retry;
    const toolNames = serializeToolNames(host.toolsets);
    const state: RunState = {
      ...fields,
      limits,
      retry,
      userText: keepLastWords(request.userText, MAX_USER_TEXT_CHARS),
      journal: createJournal({ script, toolNames, stateJson, environment, seed, startTime }),
      compileMs: timings.compileMs,
      clocks: {
        total: new Stopwatch(performance.now() - startedAt),
        timeout: new Stopwatch(),
        timers: new Stopwatch(),
      },
      timers: new Map(),
      logBytes: 0,
      fileBytes: 0,
      journalBytes,
    };
    const outcome = await new Execution(state, { host, pool, permit, checkpointer, history }).execute();
    return { outcome, summary: summarize(state), state };
  } catch (error) {
    if (!(error instanceof RunFailure)) throw error;
    summary.timings.totalMs = performance.now() - startedAt;
    const refusedByPool = !permit && error.error.kind === 'unavailable';
    return { outcome: { status: 'error', error: error.error }, summary, refusedByPool };
  } finally {
    permit?.release();
  }
}

/** Stores as much of an ended run as anything will need. Most runs that succeed need nothing. */
async function saveEndedRun(run: EndedRun, request: StartRequest, checkpointer: Checkpointer, isRetry: boolean) {
  const { outcome, summary, retry } = run;
  const { repository, pool } = request;
  const error = outcome.status === 'error' ? outcome.error : undefined;
  // A store that has just failed is not waited for again, unless it may yet hold the run as unfinished.
  if (error?.code === 'store_unavailable' && !repository.hasUnconfirmedSave) return;
  // The limit on a script's size also bounds what is stored of it.
  const code = error?.code === 'source_too_large' ? '' : summary.code;
  const stored = { ...run, summary: { ...summary, code } };

  const needsResult = repository.keepMs !== undefined || repository.isStored;
  if (!error) {
    // Another retry of the same run must be able to find this one's writes.
    if (needsResult || (isRetry && summary.calls.some(isNewWrite))) await checkpointer.saveResult(stored);
    return;
  }
  const save = () => (needsResult ? checkpointer.saveResult(stored) : checkpointer.saveFailure(stored));
  if (summary.calls.length > 0 || retry.earlierCalls.length > 0) return save();

  const unsaved = getUnsavedEmptyRuns().set(repository.key(), true);
  const saving = pool.admission.track(save().then(() => repository.isStored && unsaved.delete(repository.key())));
  await withTimeout(EMPTY_RUN_WAIT_MS, (timeout) => abortable(saving, timeout)).catch(() => {});
  // The result gets a copy, so that a save which fails later does not change it.
  summary.warnings = [...summary.warnings];
}
