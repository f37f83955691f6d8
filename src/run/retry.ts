// Works out what a retry inherits: the calls of the failed run, and the writes of any other retry of that same run.
import { LRUCache } from 'lru-cache';
import { RunFailure, refused, UNKNOWN_RUN } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import { mergeSources, type Source } from '../core/sources.js';
import { type CallState, isNewWrite, isSource } from '../journal/call-state.js';
import { Checkpointer } from '../journal/checkpointer.js';
import { BUSY, type LeaseOptions, type ReleaseLease } from '../journal/lease.js';
import type { RunRepository } from '../journal/run-repository.js';
import { type EndedRun, type SavedRun, summarize } from '../journal/run-state.js';
import { callStore } from '../journal/store-errors.js';
import { trimCalls } from '../journal/trim-calls.js';
import type { RetryContext } from '../journal/write-history.js';
import { randomId } from '../util/hash.js';
import { getSingleton } from '../util/singleton.js';

const SUPERSEDED = refused(
  'superseded',
  'This retry was interrupted, and a later retry of the same run took its place.',
);

export function createRetryContext(): RetryContext {
  const randomHex = () => randomId().replaceAll('-', '');
  return { salt: randomHex(), seed: randomHex(), startTime: Date.now(), earlierCalls: [] };
}

/**
 * Returns the id for a run that the pool refused and that inherited nothing. Such a run is never stored, so that a flood
 * of refusals does not flood the store. Its id says so instead: it is a UUID of version 8, and every other is of version 4.
 */
export function createRefusedRunId(): string {
  const id = randomId();
  return `${id.slice(0, 14)}8${id.slice(15)}`;
}

const isRefusedRunId = (runId: string) => /^[\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/.test(runId);

/** The keys of failed runs that made no call and inherited none, and that the store has not yet confirmed. */
export const getUnsavedEmptyRuns = () => getSingleton('emptyRuns', () => new LRUCache<string, true>({ max: 10_000 }));

/** Whether a failed run is known to have left nothing to inherit, without asking the store. */
export function isKnownToBeEmpty(runId: string, repository: RunRepository): boolean {
  return isRefusedRunId(runId) || getUnsavedEmptyRuns().has(repository.key());
}

export interface Inheritance {
  retry: RetryContext;
  /** Whoever corrects a run has read what its author had, and what it returned. */
  seen: Source[];
  releaseLease: ReleaseLease | undefined;
}

/**
 * Loads what the run `runId` inherits from the failed one. Retries of one run take turns under its lease, and each
 * inherits the writes of those before it. So a retry that is sent twice makes its new writes once. Throws `RunFailure`.
 */
export async function beginRetry(
  runId: string,
  failed: RunRepository,
  limits: Readonly<Limits>,
  leaseOptions: LeaseOptions,
): Promise<Inheritance> {
  /** Without `writeAhead`, a script may write while its store accepts nothing, and so may a retry. */
  function ignoreOutage(error: unknown): undefined {
    const isOutage = error instanceof RunFailure && error.error.code === 'store_unavailable';
    if (!isOutage || failed.store.writeAhead) throw error;
  }

  // A run that has not ended is refused without a wait for its lease, which its host may hold.
  if (!(await failed.peek())?.hasEnded) await loadFailedRun(failed);
  let hadToWait = false;
  const throwIfCancelled = () => {
    hadToWait = true;
    leaseOptions.throwIfCancelled?.();
  };
  const releaseLease = await failed.acquireLease({ ...leaseOptions, throwIfCancelled }).catch(ignoreOutage);
  try {
    // The run is loaded under the lease, so that retries which wait for their turn do not each hold a copy.
    const saved = await loadFailedRun(failed);
    const list = await loadRetryList(failed);
    await addToRetryList(failed, list, runId, limits).catch(ignoreOutage);

    const inherited = [...saved.retry.earlierCalls, ...saved.summary.calls];
    // A retry of a run that left nothing is like a first run, which may be made again on purpose once it has succeeded.
    const skipsSucceeded = inherited.length === 0 && !hadToWait;
    const calls = [...inherited, ...(await loadWrites(failed, list.runIds, leaseOptions, skipsSucceeded))];
    const seen = mergeSources(saved.summary.authorSeen, inherited.filter(isSource));
    return { retry: { ...saved.retry, earlierCalls: await trimCalls(calls, limits) }, seen, releaseLease };
  } catch (error) {
    await releaseLease?.();
    throw error;
  }
}

async function loadFailedRun(failed: RunRepository): Promise<EndedRun> {
  const saved = await failed.load();
  if (!saved || saved.status === 'expired') throw new RunFailure(UNKNOWN_RUN);
  if (saved.status === 'ended' && saved.outcome.status === 'error') return saved;
  const status = saved.status === 'ended' ? 'succeeded' : 'has not ended: resume it';
  throw new RunFailure(refused('not_failed', `Only a failed run can be retried, and this one ${status}.`));
}

interface RetryList {
  runIds: string[];
  version: number;
}

/** Beside a failed run, the store holds a JSON array of the ids of its retries. */
const toRetryListKey = (failed: RunRepository) => `${failed.key()}:retries`;

async function loadRetryList(failed: RunRepository): Promise<RetryList> {
  const stored = await callStore(() => failed.store.get(toRetryListKey(failed)));
  return { runIds: stored ? JSON.parse(stored.value) : [], version: stored?.version ?? 0 };
}

/** Throws `RunFailure` if another retry has changed the list, which it can if this host stalled and lost the lease. */
async function addToRetryList(
  failed: RunRepository,
  { runIds, version }: RetryList,
  runId: string,
  limits: Readonly<Limits>,
) {
  const options = { version, ttlMs: Math.max(limits.retryMs, failed.keepMs ?? 0), expendable: true };
  const list = JSON.stringify([...runIds, runId]);
  if (await callStore(() => failed.store.compareAndSet(toRetryListKey(failed), list, options))) return;
  // A client that reconnects may send a command twice, and then the second conflicts with the first.
  if ((await loadRetryList(failed)).runIds.at(-1) !== runId) throw new RunFailure(BUSY);
}

/** Loads the writes that these retries made or may have made, and those of their own retries. */
async function loadWrites(
  failed: RunRepository,
  runIds: readonly string[],
  leaseOptions: LeaseOptions,
  skipsSucceeded = false,
): Promise<CallState[]> {
  const writes: CallState[][] = [];
  for (const runId of runIds) {
    const repository = failed.openOther(runId);
    let saved = await repository.load();
    if (saved?.status === 'running') saved = await endIfInterrupted(repository, leaseOptions);
    // A retry that succeeded without a new write was never stored.
    if (!saved || (skipsSucceeded && saved.status === 'ended' && saved.outcome.status === 'ok')) continue;
    const { calls } = saved.status === 'ended' ? saved.summary : saved.state;
    writes.push((saved.status === 'paused' ? calls.map(assumeApproved) : calls).filter(isNewWrite));
    writes.push(await loadWrites(failed, (await loadRetryList(repository)).runIds, leaseOptions));
  }
  return writes.flat();
}

/** A write that another retry is waiting to have approved may be made at any moment, so this run must not make it unawares. */
function assumeApproved(call: CallState): CallState {
  return call.phase === 'awaiting-approval' ? { ...call, effect: 'unknown' } : call;
}

/**
 * Waits for an earlier retry that is still going, and ends it if its host has stopped. Otherwise it could be resumed
 * later, and make the writes that the new retry has made in its place. Returns the run as it is then stored.
 */
async function endIfInterrupted(repository: RunRepository, leaseOptions: LeaseOptions): Promise<SavedRun | undefined> {
  const releaseLease = await repository.acquireLease(leaseOptions);
  try {
    const saved = await repository.load();
    if (saved?.status !== 'running') return saved;
    const { state } = saved;
    await new Checkpointer(repository, state.limits).saveResult({
      status: 'ended',
      outcome: { status: 'error', error: SUPERSEDED },
      summary: summarize(state),
      retry: state.retry,
      state,
      wasResumable: true,
    });
    const ended = await repository.load();
    if (ended?.status === 'running') throw new RunFailure(BUSY);
    return ended ?? saved;
  } finally {
    await releaseLease();
  }
}
