// Asks the user of an MCP client to approve a paused run's calls, with MCP's elicitation feature. The answers come from
// the client itself and never from a tool's arguments, so a model cannot approve its own calls.
import {
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { denyAll } from '../../agent/decide.js';
import type { Decisions } from '../../core/decisions.js';
import type { Approval } from '../../core/result.js';
import { formatApprovalPrompt, splitIntoBatches } from './approval-prompt.js';
import { approveBatch, type BatchItem, MAX_LATER_CALLS, parseCallNumbers } from './batch-decisions.js';

export const ANSWER_TIMEOUT_MS = 600_000;

/** Whether the client can show a form to its user. */
export function canElicit({ elicitation }: ClientCapabilities = {}): boolean {
  // Clients that predate the `form` and `url` modes declare neither, and support forms.
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** What a client sends back for a form. */
export interface FormAnswer {
  action: string;
  content?: Record<string, unknown> | undefined;
}

/** Shows a form to the user of a legacy client, and waits for the answer. */
export type SendForm = (form: ReturnType<typeof buildForm>) => Promise<FormAnswer | undefined>;

const EXCEPT_FIELD = {
  type: 'string',
  title: 'Except',
  description: 'The numbers of any calls to deny, such as "2, 5".',
} as const;

const LATER_CALLS_FIELD = {
  type: 'integer',
  title: 'Also allow later calls',
  description: 'How many more calls like these the script may make to each tool. You will not see their inputs.',
  minimum: 0,
  default: 0,
} as const;

/**
 * Builds a form with one required field. The client's own accept button is not enough, because Codex in full-access
 * mode accepts a form that has no fields without showing it to anybody.
 */
function buildForm(batch: readonly Approval[]) {
  const isSingle = batch.length === 1;
  const approve = {
    type: 'boolean',
    title: isSingle ? 'Allow this call' : 'Allow these calls',
    default: false,
  } as const;
  const properties = { approve, ...(!isSingle && { except: EXCEPT_FIELD }), laterCalls: LATER_CALLS_FIELD };
  return {
    mode: 'form' as const,
    message: `${formatApprovalPrompt(batch)}\n\nAllow ${isSingle ? 'it' : 'them'}?`,
    requestedSchema: { type: 'object' as const, properties, required: ['approve'] },
  };
}

const isAnswered = (answer: FormAnswer | undefined) => answer?.action === 'accept' || answer?.action === 'decline';

const OptionalFieldsSchema = z.object({
  except: z.string().nullish(),
  laterCalls: z.int().min(0).max(MAX_LATER_CALLS).nullish(),
});

/** An answer that cannot be understood denies the whole batch, because it may have been meant to deny a part of it. */
function toDecisions(batch: readonly BatchItem[], answer: FormAnswer | undefined): Decisions {
  if (!isAnswered(answer)) return denyAll(batch, 'The question was not answered.');
  if (answer?.action === 'decline') return denyAll(batch);
  if (answer?.content?.approve !== true) return denyAll(batch, 'The form came back without "Allow" set to true.');
  const fields = OptionalFieldsSchema.safeParse(answer.content).data;
  const except = fields && parseCallNumbers(fields.except ?? '', batch.length);
  if (!except) return denyAll(batch, 'The form came back with an invalid list of calls or number of later calls.');
  return approveBatch(batch, { except, laterCalls: fields.laterCalls ?? 0 });
}

/**
 * Asks in the legacy protocol, where the server sends its own requests while the tool call stays open. Once a question
 * goes unanswered, the remaining calls are denied without asking.
 */
export async function elicitDecisions(approvals: readonly Approval[], sendForm: SendForm): Promise<Decisions> {
  const decisions: Decisions = {};
  let answer: FormAnswer | undefined;
  for (const [index, batch] of splitIntoBatches(approvals).entries()) {
    if (index === 0 || isAnswered(answer)) answer = await sendForm(buildForm(batch)).catch(() => undefined);
    Object.assign(decisions, toDecisions(batch, answer));
  }
  return decisions;
}

const BatchItemSchema = z.object({
  id: z.string(),
  module: z.string(),
  tool: z.string(),
  reason: z.string().optional(),
});

/** The client sends this back with its answers. `number` is the round of questions, and each batch is one question. */
const RequestStateSchema = z.object({
  runId: z.string(),
  number: z.number(),
  batches: z.array(z.array(BatchItemSchema)),
});

const toQuestionKey = (index: number) => `approvals-${index + 1}`;

/**
 * Asks in the modern protocol, where the tool call returns the questions as its result. The client then sends the same
 * call again with the answers, and `readAnswers` reads them.
 */
export function buildInputRequest(runId: string, round: number, approvals: readonly Approval[]): InputRequiredResult {
  const batches = splitIntoBatches(approvals);
  const forms = batches.map((batch, index) => [toQuestionKey(index), inputRequired.elicit(buildForm(batch))] as const);
  return inputRequired({
    inputRequests: Object.fromEntries(forms),
    // The state need not be signed. A run id cannot be guessed and works only in its own scope, and the client is
    // entitled to give any answer. Parsing it leaves out the calls' inputs.
    requestState: JSON.stringify(RequestStateSchema.parse({ runId, number: round, batches })),
  });
}

/** Returns the answers to an earlier `buildInputRequest`, or `undefined` if this request is a new tool call. */
export function readAnswers({ mcpReq }: ServerContext) {
  const state = mcpReq.requestState<string>();
  if (state === undefined) return undefined;
  const { runId, number: round, batches } = parseRequestState(state);
  const decisions = batches.flatMap((batch, index) => {
    const response = inputResponse(mcpReq.inputResponses, toQuestionKey(index));
    return Object.entries(toDecisions(batch, response.kind === 'elicit' ? response : undefined));
  });
  return { runId, round, decisions: Object.fromEntries(decisions) };
}

function parseRequestState(state: string): z.infer<typeof RequestStateSchema> {
  try {
    return RequestStateSchema.parse(JSON.parse(state));
  } catch {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'This requestState was not given out by this server.');
  }
}
