import { createHash } from 'node:crypto';
import type { ResponseInputItem } from 'openai/resources/responses/responses';
import { isRecord } from '../../sandbox/json.js';
import type { Session } from '../model/session.js';
import type { Approval } from '../result.js';
import type { Decisions } from '../run/approvals.js';
import type { FunctionCall } from './tools.js';

const VERSION = 1;

/** Plain JSON. Keep it on the server: with it, anyone can approve the run and rewrite the conversation. */
export interface PausedAgent {
  version: typeof VERSION;
  runId: string;
  approvals: Approval[];
  expiresAt: string;
  session: Session;
  /** The call whose script is paused, then those behind it. */
  calls: FunctionCall[];
  /** It ends with a provisional output for each of `calls`. */
  history: ResponseInputItem[];
}

export const pausedAgent = (fields: Omit<PausedAgent, 'version'>): PausedAgent =>
  structuredClone({ version: VERSION, ...fields });

/**
 * Every run counts its approvals from one, and a conversation has many runs. Without this mark, a decision that came
 * twice could approve a call of the next script, which nobody has seen.
 */
const markOf = (runId: string) => `${createHash('sha256').update(runId).digest('hex').slice(0, 8)}-`;

export function markedApprovals(runId: string, approvals: readonly Approval[]): Approval[] {
  return approvals.map((approval) => ({ ...approval, id: markOf(runId) + approval.id }));
}

/** An id with another run's mark stays as it is, for the executor to refuse. */
export function unmarkedDecisions(runId: string, decisions: Decisions): Decisions {
  const mark = markOf(runId);
  const unmarked = (id: string) => (id.startsWith(mark) ? id.slice(mark.length) : id);
  return Object.fromEntries(Object.entries(decisions).map(([id, decision]) => [unmarked(id), decision]));
}

export function checkPaused(paused: unknown): void {
  const { version, runId, approvals, session, calls, history } = isRecord(paused) ? paused : {};
  if (typeof version === 'number' && version > VERSION) {
    throw new TypeError(`paused is in format ${version}, from a newer Glovebox. This one reads format ${VERSION}.`);
  }
  if (version === VERSION && typeof runId === 'string' && Array.isArray(approvals) && isRecord(session)) {
    if (Array.isArray(calls) && Array.isArray(history) && endsWithOutputs(history, calls)) return;
  }
  throw new TypeError("paused must be the `paused` of a result whose status is 'paused', parsed and unchanged.");
}

function endsWithOutputs(history: unknown[], calls: unknown[]): boolean {
  const isAnswered = (call: unknown, index: number) => {
    const item = history.at(index - calls.length);
    return isRecord(call) && isRecord(item) && item.type === 'function_call_output' && item.call_id === call.call_id;
  };
  return calls.length > 0 && calls.every(isAnswered);
}
