// Deals with the session's waiting run when a new script arrives.
import { ABANDON } from '../executor.js';
import type { Conversation } from './conversation.js';
import {
  buildInterruptionHeading,
  formatWrites,
  STILL_WAITING_NOTICE,
  STORE_UNAVAILABLE_NOTICE,
  WAIT_ENDED_HEADING,
} from './notices.js';
import { describeOutcome, formatDiscardedRun } from './outcomes.js';
import { collectWrites, endWaitingRun, isResumable, type Session } from './session.js';

interface Clearance {
  /** Tells the model what became of the run. */
  notice?: string;
  /** Set if the new script must not run: the run still waits, the store is down, or the script might repeat its writes. */
  refusal?: string;
}

/** Removes the session's waiting run if it has ended, and discards it first if it is `abandoned` or was interrupted. */
export async function clearWaitingRun(conversation: Conversation, abandoned: Session['waiting']): Promise<Clearance> {
  const { executor, maxChars } = conversation;
  const { waiting, retry } = conversation.session;
  if (!waiting) return {};
  // The host may have resumed or discarded the run directly through the executor.
  const run = await executor.inspect(waiting.runId);
  const mustDiscard = run !== undefined && isResumable(run);
  if (mustDiscard) {
    // No person has been asked about an interrupted run, so the model could otherwise wait for it for ever.
    if (waiting !== abandoned && !waiting.interrupted) return { refusal: STILL_WAITING_NOTICE };
    // The error can be dropped, because a store's failure has already been reported as a process warning.
    const hasEnded = await executor[ABANDON](waiting.runId).then(
      () => true,
      () => false,
    );
    if (!hasEnded) return { refusal: STORE_UNAVAILABLE_NOTICE };
  } else if (run?.status === 'error' && run.error.code === 'store_unavailable') {
    return { refusal: STORE_UNAVAILABLE_NOTICE };
  }

  conversation.includeRun(run);
  conversation.session = endWaitingRun(conversation.session, run);
  const writes = { ...waiting.writes, ...collectWrites(run?.calls ?? []) };
  const discardNotice = mustDiscard && !waiting.interrupted ? formatDiscardedRun(run, maxChars / 4) : '';
  if (Object.keys(writes).length === 0) {
    if (waiting.interrupted) return {};
    return { notice: discardNotice || describeOutcome(conversation, run, waiting, maxChars / 4) };
  }
  conversation.endRetryLink();
  const heading = waiting.interrupted ? buildInterruptionHeading(run) : WAIT_ENDED_HEADING;
  const refusal = formatWrites(heading, { ...retry?.writes, ...writes }, maxChars - discardNotice.length);
  return { notice: discardNotice, refusal };
}
