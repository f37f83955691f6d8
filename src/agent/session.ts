// Defines the session, which carries data from one script of a conversation to the next, and updates it after each run.
//
// When a script fails, the model usually sends a corrected one that contains the same writes. So the session keeps a
// retry link: a reference to the failed run, which the next script gets as its `retryOf`. A write that the failed run
// already made is then reused, and is not made again. The link must also end, or no write could be repeated on purpose.
//
// Hosts store sessions as JSON, so every field must keep its name.
import { isRecord, type Json } from '../../sandbox/json.js';
import type { CallRecord, RunResult } from '../core/result.js';
import { isSourceList, type Source } from '../core/sources.js';
import { type CallSummary, mayHaveWritten, summariseCall } from './call-list.js';
import { type ImageCount, isImageCount } from './image-limits.js';
import { isKeptResult, type KeptResult, removeKeptResults } from './kept-results.js';

/** The writes that scripts made, or may have made, by idempotency key. */
export type Writes = Record<string, CallSummary>;

/** A session is plain JSON. Keep it on the server: it may hold a run's id, and whoever can edit it can clear `seen`. */
export interface Session {
  /** The next script's `state`. */
  state: Json;
  /** The failed run that the next script is assumed to correct. Remove it when the user sends a new message. */
  retry?: Link | undefined;
  /**
   * The run that is paused for approval, or that an outage has `interrupted`. No other script runs until it has ended
   * or been discarded.
   */
  waiting?: { runId: string; writes: Writes; interrupted?: true } | undefined;
  /** The runs that wait for approval while other scripts run, or whose outcome the model has yet to be told. */
  background?: BackgroundRun[] | undefined;
  /** The images that the model has been shown. Remove it when you remove them from the conversation's history. */
  images?: ImageCount | undefined;
  /** The sources of all that the model has read, or `state` holds. Without it, both count as untrusted. */
  seen?: Source[] | undefined;
  /** The hashes of the history's entries whose sources are in `seen`. */
  history?: string[] | undefined;
  /** Set once the host has said that the user's messages may hold text which the user did not type. */
  hasPastedText?: true | undefined;
  /** The hashes of the tools whose results' shapes the model has been shown. */
  shapes?: string[] | undefined;
  /** The latest results that were too long for the model to read. */
  kept?: KeptResult[] | undefined;
}

/** What the model has been told of a run that waits in the background. */
export interface BackgroundRun {
  runId: string;
  writes: Writes;
  /** The calls that wait for approval. */
  pending: CallSummary[];
  expiresAt?: string;
  /** The hash of the `state` that the run began with. Its own `state` is taken only while the session's still has it. */
  stateHash: string;
}

/** The retry link to the latest failed run. */
interface Link {
  runId: string;
  /** The writes of failed scripts that no successful script has made or reused since. */
  writes: Writes;
  /** When the run failed, in milliseconds since 1970. */
  failedAt: number;
  /**
   * How many scripts have succeeded since the failure without making a new write. A model often runs such a script (a
   * probe) to look at some data before it sends the correction.
   */
  probes: number;
}

// A correction comes soon after the failure. Past these limits, an identical write is more likely to be intended.
const MAX_PROBES = 2;
const MAX_LINK_AGE_MS = 600_000;

export const isLinkExpired = ({ failedAt }: Link) => Date.now() - failedAt > MAX_LINK_AGE_MS;

/** Whether a value has the shape of a session. */
export function isSession(value: unknown): boolean {
  if (!isRecord(value) || value.state === undefined) return false;
  const { retry, waiting, background, images, seen, history, shapes, kept } = value;
  if (!isOptionalList(background, isBackgroundRun) || !isOptionalList(kept, isKeptResult)) return false;
  if (![history, shapes].every((hashes) => isOptionalList(hashes, (hash) => typeof hash === 'string'))) return false;
  if (seen !== undefined && !isSourceList(seen)) return false;
  if (images !== undefined && !isImageCount(images)) return false;
  return (retry === undefined || isLink(retry)) && (waiting === undefined || isRunReference(waiting));
}

const isOptionalList = (value: unknown, isItem: (item: unknown) => boolean) =>
  value === undefined || (Array.isArray(value) && value.every(isItem));
const isRunReference = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && typeof value.runId === 'string' && isRecord(value.writes);
const isBackgroundRun = (value: unknown) =>
  isRunReference(value) && Array.isArray(value.pending) && typeof value.stateHash === 'string';
const isLink = (value: unknown) => isRunReference(value) && [value.failedAt, value.probes].every(Number.isFinite);

/** Whether a run has not ended: it is paused, or it was interrupted and the store still holds it. */
export const isResumable = (result: RunResult) =>
  result.status === 'paused' || (result.status === 'error' && result.resumable === true);

/** Whether a run failed and is in the store, so that its id can be a `retryOf`. */
export function isRetriable(result: RunResult): boolean {
  if (result.status !== 'error' || result.resumable || result.error.kind === 'refused') return false;
  return result.error.code !== 'store_unavailable' && !result.warnings.some(({ code }) => code === 'not_stored');
}

/** Summarises the calls that may have written. A reused write is described by its effect, like any other. */
export const collectWrites = (calls: readonly CallRecord[]): Writes =>
  Object.fromEntries(
    calls.filter(mayHaveWritten).map((call) => [call.idempotencyKey, summariseCall({ ...call, reused: false })]),
  );

interface SessionUpdate {
  session: Session;
  /** If the retry link has just ended, these are the writes that it still held. A script would now make them again. */
  unprotectedWrites?: Writes;
}

/** Returns the session that follows a run. The session passed in is not changed. */
export function updateSession({ waiting, ...rest }: Session, result: RunResult): SessionUpdate {
  // A repeated resume returns the result of an old run. That must not clear a different run that is waiting now.
  const session = waiting && waiting.runId !== result.runId ? { ...rest, waiting } : rest;
  if (result.status === 'ok')
    return updateLinkAfterSuccess({ ...session, state: removeKeptResults(result.state) }, result.calls);
  const { runId } = result;
  const writes = collectWrites(result.calls);
  if (result.status === 'paused') return { session: { ...session, waiting: { runId, writes } } };
  // Another replica may finish this run, and a retry beside it would make the remaining writes twice.
  if (result.resumable) return { session: { ...session, waiting: { runId, writes, interrupted: true } } };
  if (!isRetriable(result)) return { session };
  const retry = { runId, writes: { ...session.retry?.writes, ...writes }, failedAt: Date.now(), probes: 0 };
  return { session: { ...session, retry } };
}

/** Returns the session without its waiting run, which ended elsewhere. `run` is what the store has of it. */
export function endWaitingRun({ waiting: _ended, ...session }: Session, run: RunResult | undefined): Session {
  return run?.status === 'ok' ? { ...session, state: removeKeptResults(run.state) } : session;
}

/** Ends the retry link, unless the script may have been a probe and the correction is still to come. */
function updateLinkAfterSuccess({ retry, ...session }: Session, calls: readonly CallRecord[]): SessionUpdate {
  if (!retry) return { session };
  const writes = { ...retry.writes };
  for (const { idempotencyKey, effect } of calls) if (effect === 'done') delete writes[idempotencyKey];
  const isNewWrite = (call: CallRecord) =>
    mayHaveWritten(call) && !call.reused && !(call.idempotencyKey in retry.writes);
  const keepsLink = Object.keys(writes).length > 0 && !calls.some(isNewWrite) && retry.probes < MAX_PROBES;
  if (!keepsLink) return { session, unprotectedWrites: writes };
  return { session: { ...session, retry: { ...retry, writes, probes: retry.probes + 1 } } };
}
