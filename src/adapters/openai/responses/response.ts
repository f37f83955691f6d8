// Extracts what the agent loop needs from a response of the Responses API.
import type { Response, ResponseInputItem, ResponseStreamEvent } from 'openai/resources/responses/responses';
import { isRecord } from '../../../../sandbox/json.js';
import { citesSources } from '../../../agent/loop/hosted-search.js';
import type { StreamListener, Turn } from '../../../agent/loop/model-api.js';
import {
  createCutStreamTurn,
  createFailedTurn,
  createIncompleteTurn,
  createInvalidResponseTurn,
} from '../../../agent/loop/request.js';
import { findUnsupportedCall } from './hosted-tools.js';
import type { FunctionCall } from './tools.js';

type ResponsesTurn = Turn<ResponseInputItem, FunctionCall>;

/** The types of the items that the model writes. Any other comes from a hosted tool. */
const MODEL_ITEM_TYPES = ['message', 'reasoning', 'function_call'];

/** Passes on the text of a stream, and parses its final response. */
export async function readStream(
  events: AsyncIterable<ResponseStreamEvent>,
  listener: StreamListener,
): Promise<ResponsesTurn> {
  const commentaryIds = new Set<string>();
  listener.onActivity();
  for await (const event of events) {
    listener.onActivity();
    switch (event.type) {
      case 'response.output_item.added':
        if (event.item.type === 'message' && event.item.phase === 'commentary') commentaryIds.add(event.item.id);
        break;
      case 'response.output_text.delta':
        listener.onText(event.delta, commentaryIds.has(event.item_id));
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        return parseResponse(event.response);
      case 'error':
        return createFailedTurn({ code: event.code ?? 'request_failed', message: event.message });
    }
  }
  return createCutStreamTurn();
}

export function parseResponse(response: Response): ResponsesTurn {
  if (!Array.isArray(response?.output) || !response.output.every(isOutputItem)) {
    return createInvalidResponseTurn('Responses API');
  }
  const { usage } = response;
  const tokens = {
    inputTokens: usage?.input_tokens ?? 0,
    cachedTokens: usage?.input_tokens_details?.cached_tokens ?? 0,
    outputTokens: usage?.output_tokens ?? 0,
    reasoningTokens: usage?.output_tokens_details?.reasoning_tokens ?? 0,
  };
  const usedHostedTool = response.output.some(
    (item) => !MODEL_ITEM_TYPES.includes(item.type) || (item.type === 'message' && item.content.some(citesSources)),
  );
  return { ...parseOutput(response), tokens, usedHostedTool };
}

/** Whether an item has the fields that the loop reads. */
function isOutputItem(item: unknown): boolean {
  if (!isRecord(item)) return false;
  if (item.type === 'message') return Array.isArray(item.content) && item.content.every(isRecord);
  return item.type !== 'function_call' || (typeof item.name === 'string' && typeof item.call_id === 'string');
}

function parseOutput({ status = 'completed', output, error, incomplete_details }: Response): ResponsesTurn {
  const messages = output.filter((item) => item.type === 'message');
  // Commentary is the model's remarks about its progress.
  const finalMessage = messages.findLast(({ phase }) => phase !== 'commentary');
  const textMessage = finalMessage ?? messages.at(-1);
  const text = textMessage?.content.map((part) => (part.type === 'output_text' ? part.text : '')).join('') ?? '';

  if (status === 'incomplete') {
    // Only the text is kept. The calls may be truncated, and the API accepts the other items only together with them.
    const phase = textMessage?.phase;
    const items = text ? [{ role: 'assistant' as const, content: text.toWellFormed(), ...(phase && { phase }) }] : [];
    return createIncompleteTurn(incomplete_details?.reason ?? 'incomplete', text, items);
  }
  if (status !== 'completed') {
    const { code = status, message = `The response's status is '${status}'.` } = error ?? {};
    return createFailedTurn({ code, message });
  }

  const unsupported = findUnsupportedCall(output);
  if (unsupported) {
    const message = `The model sent a '${unsupported.type}', which the agent cannot answer. Offer it only tools that OpenAI runs without approval.`;
    return createFailedTurn({ code: 'unsupported_call', message });
  }

  // Reasoning items at the end are dropped, because the API refuses one that no other item follows.
  const items = output.slice(0, output.findLastIndex(({ type }) => type !== 'reasoning') + 1) as ResponseInputItem[];
  const calls = output
    .filter((item) => item.type === 'function_call')
    .map(({ call_id, name, arguments: input }) => ({ call_id, name, arguments: input }));
  const refusal = messages.flatMap(({ content }) => content).find((part) => part.type === 'refusal');
  if (!refusal) return { text, items, calls, hasAnswer: finalMessage !== undefined };
  return { text, items, calls, outcome: { status: 'refused', error: { code: 'refusal', message: refusal.refusal } } };
}
