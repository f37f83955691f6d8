// Answers one `tools/call` request of a gateway with a toolbox, and asks the client's user for approvals on the way.
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Answer } from '../../agent/answer.js';
import { type Decide, denyAll } from '../../agent/decide.js';
import type { AnswerOptions, Toolbox } from '../../agent/toolbox.js';
import type { Decisions } from '../../core/decisions.js';
import type { RunOptions } from '../../executor.js';
import { formatToolName } from '../../modules/build-toolset.js';
import { buildInputRequest, canElicit, elicitDecisions, readAnswers, type SendForm } from './elicitation.js';
import { createProgressSender } from './progress.js';

export interface ToolCallOptions {
  /** Whether the client's user decides approvals. If not, the toolbox must keep waiting runs for the host's approver. */
  asksClient: boolean;
  /** Shows a form to the user of a legacy client. It is absent if that client cannot show one. */
  sendForm: SendForm | undefined;
  /** Recorded as the one who made the client's decisions. */
  by?: string;
  signal: AbortSignal;
  onEvent: RunOptions['onEvent'];
}

/** A toolbox's answer. If it has `questions`, they go to the client in place of the reply. */
export type ToolCallAnswer = Answer & { questions?: InputRequiredResult };

/**
 * The SDK's client gives up on a call after ten rounds of questions, and its model would then not learn which calls had
 * been made. The gateway denies further calls before that happens.
 */
const MAX_APPROVAL_ROUNDS = 8;
const TOO_MANY_ROUNDS_REASON =
  'This script has asked for approval too many times in a row. Make the remaining calls in another script, under ' +
  'Promise.all where you can.';
const CANNOT_ASK_REASON = 'It needs approval, and this MCP client has no way to ask for it (elicitation).';

/** Runs a script or a search. If the request carries the user's answers, it resumes the paused run instead. */
export async function answerToolCall(
  toolbox: Toolbox,
  call: { name: string; arguments?: unknown },
  request: ServerContext,
  options: ToolCallOptions,
): Promise<ToolCallAnswer> {
  const answers = readAnswers(request);
  // A client can make up answers for any run whose id it knows, so they count only where it is the approver.
  if (answers && !options.asksClient) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'This gateway does not take approvals from its client.');
  }
  const round = (answers?.round ?? 0) + 1;
  const decide = options.asksClient ? chooseDecider(request, round, options) : undefined;
  const runOptions = buildRunOptions(request, options);
  const answer = answers
    ? await toolbox.resume(answers.runId, { ...runOptions, decisions: addBy(answers.decisions, options.by) }, decide)
    : await toolbox.answer(call.name, call.arguments, { ...runOptions, decide, abandonWaitingRun: true });
  const { run, waiting } = answer;
  if (run?.status !== 'paused' || !waiting || decide || !options.asksClient) return answer;
  return { ...answer, questions: buildInputRequest(run.runId, round, run.approvals) };
}

/** A modern client sends its capabilities with each request. A legacy client sends them once, in the handshake. */
export function getRequestCapabilities({ mcpReq }: ServerContext): ClientCapabilities | undefined {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  return envelope?.[CLIENT_CAPABILITIES_META_KEY];
}

/**
 * Returns the function that decides this request's approvals. Returns `undefined` if the run should stay paused, so
 * that the questions go back to the client as the call's result.
 */
function chooseDecider(request: ServerContext, round: number, { sendForm, by }: ToolCallOptions): Decide | undefined {
  const capabilities = getRequestCapabilities(request);
  if (!capabilities && sendForm) return async (approvals) => addBy(await elicitDecisions(approvals, sendForm), by);
  if (!canElicit(capabilities)) return (approvals) => denyAll(approvals, CANNOT_ASK_REASON);
  return round > MAX_APPROVAL_ROUNDS ? (approvals) => denyAll(approvals, TOO_MANY_ROUNDS_REASON) : undefined;
}

function addBy(decisions: Decisions, by: string | undefined): Decisions {
  if (by === undefined) return decisions;
  return Object.fromEntries(Object.entries(decisions).map(([id, decision]) => [id, { ...decision, by }]));
}

/** Connects a run to its request: cancelling the request aborts the run, and the run's events become progress. */
function buildRunOptions(request: ServerContext, { signal, onEvent }: ToolCallOptions): AnswerOptions {
  const sendProgress = createProgressSender(request);
  let progress = 0;
  return {
    signal,
    onEvent(event) {
      if (event.type === 'progress') sendProgress({ progress: ++progress, message: event.message });
      if (event.type === 'call_start') {
        sendProgress({ progress: ++progress, message: formatToolName(event.call.module, event.call.tool) });
      }
      return onEvent?.(event);
    },
  };
}
