// TRUSTED. Applies people's decisions to a run's calls.
import type { Decisions } from '../core/decisions.js';
import { refused } from '../core/errors.js';
import type { RunError } from '../core/result.js';
import { formatApprovalId, listApprovals } from '../journal/approval-ids.js';
import { type CallState, isFinished, mayRepeat } from '../journal/call-state.js';
import type { RunState, RunSummary } from '../journal/run-state.js';
import { Call } from './call.js';
import type { ApprovalRequest } from './hooks.js';

export { checkDecisions, type Decisions } from '../core/decisions.js';

/**
 * Returns an error if a decision names an approval that this run never requested, or contradicts an earlier decision.
 * The same decision may be sent twice.
 */
export function findInvalidDecision(
  run: Pick<RunSummary, 'runId' | 'calls'>,
  decisions: Decisions,
): RunError | undefined {
  // For each id, whether it was approved. An id that a later request has replaced was approved, for another input.
  const answers = new Map<string, boolean | undefined>();
  for (const call of run.calls) {
    for (let nth = 1; nth <= call.approvalRequests; nth++) {
      answers.set(formatApprovalId(run.runId, call, nth), nth < call.approvalRequests || call.decision?.approved);
    }
  }
  for (const [id, { approved }] of Object.entries(decisions)) {
    if (!answers.has(id)) {
      const waiting = listApprovals(run).map((approval) => approval.id);
      return refused(
        'unknown_approval',
        `This run has no approval '${id}'. It waits for: ${waiting.join(', ') || 'none'}.`,
      );
    }
    if (answers.get(id) === !approved) {
      return refused('already_decided', `The approval '${id}' has already been ${approved ? 'denied' : 'approved'}.`);
    }
  }
  return undefined;
}

/** Records the decisions on the calls that await them. Returns whether any call got one. */
export function applyDecisions(run: RunState, decisions: Decisions): boolean {
  const decided: CallState[] = [];
  for (const [index, state] of run.calls.entries()) {
    if (state.phase !== 'awaiting-approval') continue;
    const call = new Call(run, index);
    const decision = decisions[formatApprovalId(run.runId, state)];
    if (decision) {
      call.restart(decision);
      decided.push(call.state);
    } else if (decided.some((earlier) => isRunApprovalFor(earlier, state, state.approvalReason))) {
      // It starts again, and `applyRunApproval` then decides whether it is covered.
      call.restart();
    }
  }
  return decided.length > 0;
}

/** Approves a call that the policy asks about, if an earlier call's `forRun` decision covers it and is not used up. */
export function applyRunApproval(
  call: Call,
  request: ApprovalRequest,
  repeat: boolean | undefined,
  run: RunState,
): void {
  const { state } = call;
  if (state.decision && !state.coveredBy) return;
  const repeatsUnknownWrite = (other: CallState) =>
    other.fingerprint === state.fingerprint && other.effect === 'unknown' && isFinished(other);
  // A call is asked about a second time only if its input has changed.
  const inputChanged = state.approvalRequests > 1;
  const needsOwnApproval = request.singleUse || mayRepeat(state) || repeat === true || inputChanged;
  const hasCallsLeft = ({ id, decision }: CallState) =>
    run.calls.filter((other) => other.coveredBy === id && other !== state).length < (decision?.forRun?.maxCalls ?? 0);
  const source = run.calls.find(
    (earlier, index) => index < call.index && isRunApprovalFor(earlier, state, request.reason) && hasCallsLeft(earlier),
  );
  if (source && !needsOwnApproval && !run.calls.some(repeatsUnknownWrite)) call.approveLike(source);
  // It was covered before the run was last stored, and the policy now asks for another reason.
  else if (state.coveredBy) call.revokeApproval();
}

function isRunApprovalFor(source: CallState, { module, tool }: CallState, reason: string | undefined): boolean {
  const isOwnRunApproval = source.decision?.forRun !== undefined && source.coveredBy === undefined && !source.singleUse;
  return isOwnRunApproval && source.module === module && source.tool === tool && source.approvalReason === reason;
}
