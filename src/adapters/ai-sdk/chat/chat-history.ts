// Compares the messages that a browser posts with what the server streamed to it, for the data-flow guard.
//
// The session records each piece of a response that the model will read again: its text, its calls' inputs and outputs,
// and the notices. A posted piece that is not recorded came from elsewhere, or from a request whose session was lost.
import { isRecord } from '../../../../sandbox/json.js';
import type { Conversation } from '../../../agent/conversation.js';
import { type HistoryContents, splitHistory } from '../../../agent/history.js';
import { createSerialQueue } from '../../../agent/serial-queue.js';
import { hasOutsideContent, isOwnTool } from '../model-messages.js';
import type { Part } from '../parts.js';
import type { ToolCall } from '../tools.js';
import { isApprovalPart } from './approval-parts.js';
import { type Chunk, listParts, NOTICE_PART, type UiMessage } from './messages.js';

/** The SDK streams a call at once. This is reached only if `respond` holds the model's stream back, or filters it. */
const MAX_STREAM_WAIT_MS = 1000;

/** Matches the chunks that show what a provider looked up or made. */
const OUTSIDE_CHUNK = /^(source-|custom$)|file$/;

/** Sorts the contents of the posted messages. */
export function splitPostedMessages(messages: readonly UiMessage[]): HistoryContents {
  const answers = messages.filter(({ role }) => role === 'assistant');
  const others = messages.filter(({ role }) => role !== 'assistant');
  const contents = splitHistory(others.map(({ role, parts }) => ({ role, content: parts })));
  return { ...contents, entries: [...contents.entries, ...listParts(answers).flatMap(listEntries)] };
}

/** Lists what the model reads of one part of an answer. */
function listEntries(part: Part): unknown[] {
  const type = String(part.type);
  if (type === NOTICE_PART) return [isRecord(part.data) ? part.data.text : part.data];
  if (type === 'step-start' || type.startsWith('data-') || isApprovalPart(part)) return [];
  if (type === 'text' || type === 'reasoning') return part.text ? [part.text] : [];
  return type.startsWith('tool-') && isOwnTool(type.slice('tool-'.length)) ? listCallEntries(part) : [part];
}

const listCallEntries = ({ input, rawInput, output, errorText }: Part) =>
  [input, rawInput, output, errorText].filter((entry) => entry !== undefined);

/** Watches one response, and records it in the session. */
export class ResponseRecorder {
  /** The text and the reasoning so far, by the kind and the id of their part. */
  readonly #texts = new Map<string, string>();
  /** The ids of the calls that the model's stream has shown, and that have yet to be checked. */
  readonly #streamedCalls = new Set<unknown>();
  #onCallStreamed: (() => void) | undefined;
  /** Keeps the calls in their order while they wait for the stream. */
  readonly #enqueue = createSerialQueue();

  constructor(private readonly conversation: Conversation) {}

  /** Takes each chunk of the model's stream. */
  record(chunk: Chunk): void {
    const { type } = chunk;
    const isOutsideCall = 'toolName' in chunk && (!isOwnTool(chunk.toolName) || chunk.providerExecuted === true);
    if (isOutsideCall || OUTSIDE_CHUNK.test(type)) this.conversation.addUnknownSource();
    if (type.startsWith('tool-')) this.conversation.recordHistory(listCallEntries(chunk));
    if (type === 'text-delta' || type === 'reasoning-delta') {
      const key = `${type} ${chunk.id}`;
      this.#texts.set(key, (this.#texts.get(key) ?? '') + chunk.delta);
    }
    if (type === 'text-end' || type === 'reasoning-end') this.#endText(`${type.replace('-end', '-delta')} ${chunk.id}`);
    if (type === 'tool-input-available') {
      this.#streamedCalls.add(chunk.toolCallId);
      this.#onCallStreamed?.();
    }
  }

  /** Records the text of a stream that was cut short. */
  end(): void {
    for (const key of this.#texts.keys()) this.#endText(key);
  }

  /**
   * Checks what the model had read when it made a call. A provider can run its own tool within the same response, which
   * only the stream shows. So this waits until the stream has reached the call.
   */
  checkCall({ toolCallId, messages }: ToolCall): Promise<void> {
    return this.#enqueue(async () => {
      if (this.conversation.hasUnknownSource) return;
      if (hasOutsideContent(messages) || !(await this.#waitForCall(toolCallId))) this.conversation.addUnknownSource();
    });
  }

  /** Returns whether the stream showed the call in time. */
  #waitForCall(toolCallId: string): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_STREAM_WAIT_MS, false);
      this.#onCallStreamed = () => {
        // The id is removed, because some providers use it again in a later step.
        if (!this.#streamedCalls.delete(toolCallId)) return;
        this.#onCallStreamed = undefined;
        clearTimeout(timer);
        resolve(true);
      };
      this.#onCallStreamed();
    });
  }

  #endText(key: string): void {
    const text = this.#texts.get(key);
    if (text) this.conversation.recordHistory([text]);
    this.#texts.delete(key);
  }
}
