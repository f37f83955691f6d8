// What passes from one script of a conversation to the next.
import { isRecord, type Json } from '../../sandbox/json.js';
import type { RunResult } from '../result.js';
import { type CallNote, mayHaveWritten, noteOf } from './call-list.js';

/** Plain JSON. Keep it on the server, as it may hold a run's id. */
export interface Session {
  /** The next script's `state`. */
  state: Json;
  /** The failed run that the next script is taken to correct. Leave it out when the user has spoken again. */
  retry?: {
    runId: string;
    /** By idempotency key: what failed scripts wrote, or may have, and no successful one has taken over. */
    writes: Record<string, CallNote>;
  };
}

export function checkSession(session: unknown): void {
  if (isRecord(session) && session.state !== undefined) {
    const { retry } = session;
    if (retry === undefined || (isRecord(retry) && typeof retry.runId === 'string' && isRecord(retry.writes))) return;
  }
  throw new TypeError('session must be { state }, or a session that Glovebox gave out.');
}

/** Whether a failed run is in the store, so that it can be a `retryOf`. */
export function isRetriable(result: RunResult): boolean {
  if (result.status !== 'error' || result.error.kind === 'refused') return false;
  return result.error.code !== 'store_unavailable' && !result.warnings.some(({ code }) => code === 'not_stored');
}

/**
 * A success alone does not end the link to a failed run: the script may have been a probe, or have made the folder
 * that was missing, with the correction still to come. The link ends when no write is left that could be repeated.
 */
export function afterRun(session: Session, result: RunResult): Session {
  const writes = { ...session.retry?.writes };
  if (result.status === 'ok') {
    for (const { idempotencyKey, effect } of result.calls) if (effect === 'done') delete writes[idempotencyKey];
    const retry = session.retry && Object.keys(writes).length > 0 && { runId: session.retry.runId, writes };
    return { state: result.state, ...(retry && { retry }) };
  }
  if (!isRetriable(result)) return session;
  for (const call of result.calls.filter(mayHaveWritten)) {
    writes[call.idempotencyKey] = noteOf({ ...call, reused: false });
  }
  return { state: session.state, retry: { runId: result.runId, writes } };
}
