// Extracts what the agent loop needs from a chat completion. Servers differ, so little is assumed about its shape.
// Fields that this file does not know stay in the message, because some must be sent back: Gemini's `extra_content`,
// OpenRouter's `reasoning_details` and DeepSeek's `reasoning_content`, for example.
import type { OpenAI } from 'openai';
import { isRecord } from '../../../../sandbox/json.js';
import { createCallId } from '../../../agent/loop/functions.js';
import { citesSources } from '../../../agent/loop/hosted-search.js';
import { parseJson } from '../../../agent/loop/json.js';
import type { Turn } from '../../../agent/loop/model-api.js';
import { createFailedTurn, createIncompleteTurn, createInvalidResponseTurn } from '../../../agent/loop/request.js';
import type { ChatCall, ChatMessage } from './types.js';

export type Fields = Record<string, unknown>;
export type ChatTurn = Turn<ChatMessage, ChatCall>;

/** The reasons of a response that is whole. After any other, such as 'length' or vLLM's 'abort', no call runs. */
const COMPLETE_REASONS = [
  'stop',
  'tool_calls',
  'tool_call',
  'tool_use',
  'function_call',
  'eos',
  'eos_token',
  'end_turn',
  'stop_sequence',
];

/** These appear in a response, but a strict server refuses them in a request. */
const RESPONSE_ONLY_FIELDS = ['index', 'annotations'];

export function parseCompletion(completion: unknown): ChatTurn {
  const { choices, usage, error } = isRecord(completion) ? completion : {};
  const choice: Fields = Array.isArray(choices) && isRecord(choices[0]) ? choices[0] : {};
  const counts = usage as Partial<OpenAI.CompletionUsage> | null | undefined;
  const tokens = {
    inputTokens: counts?.prompt_tokens ?? 0,
    cachedTokens: counts?.prompt_tokens_details?.cached_tokens ?? 0,
    outputTokens: counts?.completion_tokens ?? 0,
    reasoningTokens: counts?.completion_tokens_details?.reasoning_tokens ?? 0,
  };
  const usedHostedTool = citesSources(completion) || citesSources(choice.message);
  return { ...parseChoice(choice, error ?? choice.error), tokens, usedHostedTool };
}

function parseChoice({ message, finish_reason }: Fields, error: unknown): ChatTurn {
  const reason = readText(finish_reason).toLowerCase() || 'stop';
  // OpenRouter reports a failure of its provider with the status 200.
  if (isRecord(error) || reason === 'error') {
    const { code, message: detail = 'It gave no reason.' } = isRecord(error) ? error : {};
    const failure = `The model's server failed: ${String(detail)}`;
    return createFailedTurn({ code: typeof code === 'string' ? code : 'request_failed', message: failure });
  }
  const text = readText(isRecord(message) ? message.content : undefined);
  if (!COMPLETE_REASONS.includes(reason)) {
    return createIncompleteTurn(reason, text, text ? [{ role: 'assistant', content: text.toWellFormed() }] : []);
  }
  const rawCalls = isRecord(message) ? (message.tool_calls ?? []) : undefined;
  if (!isRecord(message) || !Array.isArray(rawCalls) || !rawCalls.every(isFunctionCall)) {
    return createInvalidResponseTurn('Chat Completions API');
  }

  const ids = new Set<string>();
  const toolCalls = rawCalls.map((toolCall) => parseToolCall(toolCall, ids));
  const calls = toolCalls.map(({ call }) => call);
  const refusal = readText(message.refusal);
  const item = {
    ...keepRequestFields(message),
    role: 'assistant',
    content: Array.isArray(message.content) ? message.content : (text || refusal).toWellFormed() || null,
    ...(calls.length > 0 && { tool_calls: toolCalls.map(({ stored }) => stored) }),
  } as ChatMessage;
  // Servers refuse an assistant message that has neither text nor calls.
  const items = text || refusal || calls.length > 0 ? [item] : [];
  // The calls decide whether the model has finished, because Gemini's reason is 'stop' even when it makes some.
  if (!refusal) return { text, items, calls, hasAnswer: true };
  return { text, items, calls, outcome: { status: 'refused', error: { code: 'refusal', message: refusal } } };
}

type RawCall = Fields & { function: Fields & { name: string } };

const isFunctionCall = (call: unknown): call is RawCall =>
  isRecord(call) && isRecord(call.function) && readText(call.function.name) !== '';

/** Returns a call for the loop, and its form for the history. It gets a new id if its own is missing or in `ids`. */
function parseToolCall(raw: RawCall, ids: Set<string>): { call: ChatCall; stored: Fields } {
  const id = typeof raw.id === 'string' && raw.id && !ids.has(raw.id) ? raw.id : createCallId();
  ids.add(id);
  const { name } = raw.function;
  const text = readArguments(raw.function.arguments);
  // vLLM and Ollama parse the arguments of every call in the history, and refuse the request if any is not an object.
  const storedFunction = { ...raw.function, arguments: isJsonObject(text) ? text.toWellFormed() : '{}' };
  return {
    call: { id, name, arguments: text },
    stored: { ...keepRequestFields(raw), id, type: 'function', function: storedFunction },
  };
}

/** Some servers send the arguments as an object, in place of JSON text. */
export const readArguments = (value: unknown) => (isRecord(value) ? JSON.stringify(value) : readText(value));

export function isJsonObject(text: string): boolean {
  const parsed = parseJson(text);
  return 'value' in parsed && isRecord(parsed.value);
}

/** Reads a string, or the text in a list of content parts. */
export function readText(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.map((part) => (part?.type === 'text' ? readText(part.text) : '')).join('');
}

/** Also drops nulls and empty lists. OpenAI refuses `tool_calls: []`, which vLLM returns with every answer. */
function keepRequestFields(fields: Fields): Fields {
  const isEmpty = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(
    Object.entries(fields).filter(([name, value]) => !isEmpty(value) && !RESPONSE_ONLY_FIELDS.includes(name)),
  );
}
