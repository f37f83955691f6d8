// Names the approvals that a run waits for.
import type { Approval } from '../core/result.js';
import { sha256 } from '../util/hash.js';
import { type CallState, mayRepeat } from './call-state.js';
import type { RunSummary } from './run-state.js';

/**
 * Returns the id of the nth request to approve a call, counting from 1. Every request in every run has its own id, so
 * that a decision which is sent twice cannot approve something that nobody saw.
 */
export function formatApprovalId(runId: string, call: CallState, nth = call.approvalRequests): string {
  return `${sha256(runId).slice(0, 8)}-${call.id}${nth > 1 ? `.${nth}` : ''}`;
}

export function listApprovals({ runId, calls }: Pick<RunSummary, 'runId' | 'calls'>): Approval[] {
  return calls
    .filter(({ phase }) => phase === 'awaiting-approval')
    .map((call) => {
      const { id: callId, module, tool, input, sent = input, approvalReason: reason } = call;
      const id = formatApprovalId(runId, call);
      return {
        id,
        callId,
        module,
        tool,
        input: sent,
        ...(reason !== undefined && { reason }),
        ...(mayRepeat(call) && { mayRepeat: true }),
        ...(call.singleUse && { singleUse: true }),
      };
    });
}
