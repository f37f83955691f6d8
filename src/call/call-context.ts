import type { Checkpointer } from '../journal/checkpointer.js';
import type { RunState } from '../journal/run-state.js';
import type { WriteHistory } from '../journal/write-history.js';
import type { Permit } from '../pool/admission.js';
import type { Semaphore } from '../util/semaphore.js';
import type { CallHistory } from './call-history.js';
import type { CallOrder } from './call-order.js';
import type { RunContext } from './run-context.js';

/** What a call needs from the run that it belongs to. */
export interface CallContext {
  run: RunState;
  /** What the host's code supplied: the tools, the secrets, the policy and the hooks. */
  host: RunContext;
  /** The writes of the attempts that this run retries. */
  earlierWrites: WriteHistory;
  /** What the policy may ask about the run so far. */
  history: CallHistory;
  /** The run's place in the pool, which is charged for the memory that inputs and results take. */
  permit: Permit;
  checkpointer: Checkpointer;
  /** Aborted when the run ends or pauses. Aborting it with a `RunFailure` ends the run with that error. */
  runEnd: AbortController;
  /** The signal that tools get. It aborts after `runEnd`, once writes in flight have had their grace period. */
  toolSignal: AbortSignal;
  /** Makes calls reach the policy in the order in which the script made them. */
  order: CallOrder;
  /** Enforces `limits.maxConcurrentCalls`. */
  concurrency: Semaphore;
  /** The work on the calls that people were asked about, as this execution restarted them. A denial waits for it. */
  decidedCalls: Promise<unknown>[];
}

/** The reason with which tools' signals abort, and with which a call stops if its run ends before it is sent. */
export const RUN_ENDED = new DOMException('The run has ended.', 'AbortError');

export function throwIfRunEnded({ runEnd }: CallContext): void {
  if (runEnd.signal.aborted) throw RUN_ENDED;
}
