// Takes an approver's decisions on one run, and resumes it with its owner's executor.
import { isRecord } from '../../../sandbox/json.js';
import { RunFailure } from '../../core/errors.js';
import type { Approval, Decision, RunResult } from '../../core/result.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { type DecideRequest, type DecideResponse, MAX_REASON_CHARS } from '../api-types.js';
import { badRequest, HttpError, readJsonBody } from '../http.js';
import type { Route } from './route.js';
import { loadResult, openRun } from './run.js';

const REQUEST_FIELDS: OptionChecks<DecideRequest> = {
  runId: is.required(is.string),
  scope: is.string,
  decisions: is.required(is.matching(isRecord, 'an object')),
};

/** There is no `by`, as that is always the identity that signed in. */
const DECISION_FIELDS: OptionChecks<Omit<Decision, 'by'>> = {
  approved: is.required(is.boolean),
  reason: is.matching(
    (reason) => typeof reason === 'string' && reason.length <= MAX_REASON_CHARS,
    `a string of at most ${MAX_REASON_CHARS} characters`,
  ),
  forRun: is.object({ maxCalls: is.required(is.wholeNumber()) }),
};

export const decide: Route<DecideResponse> = async (context) => {
  const { identity, options } = context;
  if (identity.role !== 'approver') throw new HttpError(403, 'viewer', 'You are a viewer, so you cannot decide.');
  if (!options.executorFor) throw new HttpError(403, 'read_only', 'This console is read-only.');
  const request = parseRequest(await readJsonBody(context.request));
  const approvals = selectApprovals(await loadResult(openRun(context, request)), Object.keys(request.decisions));

  const executor = await options.executorFor(request.scope);
  if (!executor) {
    throw new HttpError(
      409,
      'no_executor',
      "This console has no tools for the run's user, so it cannot resume the run.",
    );
  }
  const decisions = Object.entries(request.decisions).map(([id, decision]) => [id, { ...decision, by: identity.id }]);
  // The resume does not get the request's signal, because closing the tab must not abort a run between two writes.
  const result = await executor.resume(request.runId, { decisions: Object.fromEntries(decisions) });
  if (result.status === 'error' && result.error.code === 'unknown_run') {
    const message =
      "The user's executor cannot find the run. It has expired, or executorFor gave another store or scope.";
    throw new HttpError(409, 'unknown_run', message);
  }
  if (result.status === 'error' && (result.resumable || result.error.kind === 'refused')) {
    throw new RunFailure(result.error);
  }
  return describeOutcome(result, approvals, identity.id);
};

function parseRequest(body: unknown): DecideRequest {
  try {
    checkOptions('The request', body, REQUEST_FIELDS);
    for (const decision of Object.values((body as DecideRequest).decisions)) {
      checkOptions('A decision', decision, DECISION_FIELDS);
      if (decision.forRun && !decision.approved) throw new TypeError('forRun needs approved: true.');
    }
    return body as DecideRequest;
  } catch (error) {
    throw badRequest((error as Error).message);
  }
}

/**
 * Returns the approvals with these ids, or refuses if one is not waiting. An executor accepts a repeat of a decision,
 * which would let a second approver believe that the decision was theirs.
 */
function selectApprovals(run: RunResult, ids: readonly string[]): Approval[] {
  const waiting = new Map(run.status === 'paused' ? run.approvals.map((approval) => [approval.id, approval]) : []);
  const selected = ids.flatMap((id) => waiting.get(id) ?? []);
  if (run.status === 'paused' && selected.length === ids.length) return selected;
  const cause = run.status === 'paused' ? 'An approval is no longer waiting' : 'The run has already ended';
  throw new HttpError(409, 'not_waiting', `${cause}, so nothing was changed. The run's page shows who decided.`);
}

function describeOutcome(result: RunResult, approvals: readonly Approval[], by: string): DecideResponse {
  const callsById = new Map(result.calls.map((call) => [call.id, call]));
  const calls = approvals.map(({ id, callId }) => {
    const { outcome = 'pending', error, decision } = callsById.get(callId) ?? {};
    const earlierDecision = decision && decision.by !== by ? { by: decision.by } : undefined;
    return [id, { outcome, message: error?.message, earlierDecision }];
  });
  const error = result.status === 'error' ? result.error : undefined;
  return { status: result.status, error, calls: Object.fromEntries(calls) };
}
