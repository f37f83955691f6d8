// Extracts what the agent loop needs from a response of the Messages API.
import type { MessageStream } from '@anthropic-ai/sdk/lib/MessageStream';
import type { ContentBlock, ContentBlockParam, Message, MessageParam } from '@anthropic-ai/sdk/resources/messages';
import { isRecord } from '../../../sandbox/json.js';
import { citesSources } from '../../agent/loop/hosted-search.js';
import type { StreamListener, Turn } from '../../agent/loop/model-api.js';
import {
  createCutStreamTurn,
  createFailedTurn,
  createIncompleteTurn,
  createInvalidResponseTurn,
} from '../../agent/loop/request.js';
import type { ToolUse } from './tools.js';

type MessagesTurn = Turn<MessageParam, ToolUse> & { containerId?: string | undefined };

/** The reasons of a response that is whole. After any other, such as 'max_tokens', no call runs. */
const COMPLETE_REASONS: unknown[] = ['end_turn', 'stop_sequence', 'tool_use', 'pause_turn'];

/** The types of the blocks that the model writes. Any other comes from a server tool. */
const MODEL_BLOCK_TYPES = ['text', 'thinking', 'redacted_thinking', 'tool_use'];

/** Passes on the text of a stream, and parses the message that the client builds from its events. */
export function readStream(stream: MessageStream, listener: StreamListener): Promise<MessagesTurn> {
  return new Promise((resolve, reject) => {
    let isOpen = false;
    stream
      .on('connect', () => {
        isOpen = true;
        listener.onActivity();
      })
      .on('streamEvent', () => listener.onActivity())
      .on('text', (delta) => listener.onText(delta))
      .on('message', (message) => resolve(parseMessage(message)));
    // The client also throws if the stream merely ends early. That error has neither a type from the API nor a cause.
    stream.done().then(
      () => resolve(createCutStreamTurn()),
      (error) => (isOpen && !error.type && !error.cause ? resolve(createCutStreamTurn()) : reject(error)),
    );
  });
}

export function parseMessage(message: Message): MessagesTurn {
  if (!Array.isArray(message?.content) || !message.content.every(isContentBlock)) {
    return createInvalidResponseTurn('Messages API');
  }
  const usage: Partial<Message['usage']> = message.usage ?? {};
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const tokens = {
    // The API's own count leaves out what was read from the cache or written to it.
    inputTokens: (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + cachedTokens,
    cachedTokens,
    outputTokens: usage.output_tokens ?? 0,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? 0,
  };
  const usedHostedTool = message.content.some(
    (block) => !MODEL_BLOCK_TYPES.includes(block.type) || citesSources(block),
  );
  return { ...parseContent(message), tokens, usedHostedTool, containerId: message.container?.id };
}

/** Whether a block has the fields that the loop reads. */
function isContentBlock(block: unknown): boolean {
  if (!isRecord(block)) return false;
  if (block.type === 'text') return typeof block.text === 'string';
  return block.type !== 'tool_use' || (typeof block.id === 'string' && typeof block.name === 'string');
}

function parseContent({ content, stop_reason: reason, stop_details: details }: Message): MessagesTurn {
  if (reason === 'refusal') {
    // The API stopped the response part-way. None of it is kept, because it could get the next request refused too.
    const error = { code: 'refusal', message: details?.explanation ?? 'The model declined to answer.' };
    return { text: '', items: [], calls: [], outcome: { status: 'refused', error } };
  }
  if (reason === 'schema_enforcement_failed') {
    return createFailedTurn({ code: reason, message: "The model's response did not fit its schema, and was dropped." });
  }
  const text = readLastText(content);
  if (!COMPLETE_REASONS.includes(reason)) {
    // A cut call must not run, and cut thinking has no signature. Only the text is kept, with the results that the
    // server tools of an earlier response still need.
    const ids = content.map((block) => ('id' in block ? block.id : undefined));
    const lateResults = content.filter((block) => 'tool_use_id' in block && !ids.includes(block.tool_use_id));
    const kept = [...lateResults, { type: 'text' as const, text: text.trimEnd().toWellFormed() }];
    return createIncompleteTurn(reason ?? 'incomplete', text, toAssistantMessages(kept));
  }
  const calls = content
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input }) => ({ id, name, input }));
  // After 'pause_turn', the server goes on with its own tools once it is sent the response back.
  return { text, items: toAssistantMessages(content), calls, hasAnswer: reason !== 'pause_turn' };
}

/** Joins the last run of text blocks. Citations split an answer into many, and earlier text is about tool calls. */
function readLastText(content: readonly ContentBlock[]): string {
  const upToLast = content.slice(0, content.findLastIndex(({ type }) => type === 'text') + 1);
  const lastRun = upToLast.slice(upToLast.findLastIndex(({ type }) => type !== 'text') + 1);
  return lastRun.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

/**
 * Keeps the blocks as they are, because the API verifies thinking blocks and their order. It leaves out only what the
 * API refuses in a request: empty text, thinking that nothing follows, and a message with no content.
 */
function toAssistantMessages(blocks: readonly (ContentBlock | ContentBlockParam)[]): MessageParam[] {
  const kept = blocks.filter((block) => block.type !== 'text' || block.text !== '');
  const isSubstantial = (block: (typeof blocks)[number]) =>
    block.type === 'text' ? block.text.trim() !== '' : block.type !== 'thinking' && block.type !== 'redacted_thinking';
  const content = kept.slice(0, kept.findLastIndex(isSubstantial) + 1) as ContentBlockParam[];
  return content.length > 0 ? [{ role: 'assistant', content }] : [];
}
