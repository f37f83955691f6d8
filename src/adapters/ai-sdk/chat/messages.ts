// Reads the messages that `useChat` posts, and rewrites them for the model. They come from a browser, so nothing in them
// is trusted.
import { isRecord } from '../../../../sandbox/json.js';
import type { Reply } from '../../../agent/format-result.js';
import { RUN_TYPESCRIPT } from '../../../agent/tool-definitions.js';
import type { Part } from '../parts.js';
import { isApprovalPart } from './approval-parts.js';

/** The fields of the SDK's `UIMessage` that Glovebox reads. */
export interface UiMessage {
  id: string;
  role: string;
  parts: readonly object[];
}

/** One item of the SDK's UI message stream. */
export type Chunk = { type: string } & Record<string, unknown>;

/** Something that the model must be told between two of its turns, such as how an earlier script ended. */
export interface Notice {
  id: string;
  text: string;
}

export const NOTICE_PART = 'data-glovebox-notice';

const isMessage = (value: unknown) =>
  isRecord(value) &&
  typeof value.id === 'string' &&
  typeof value.role === 'string' &&
  Array.isArray(value.parts) &&
  value.parts.every(isRecord);

export const isMessageList = (value: unknown) => Array.isArray(value) && value.length > 0 && value.every(isMessage);

export const listParts = (messages: readonly UiMessage[]) => messages.flatMap(({ parts }) => parts as Part[]);

/**
 * Returns the assistant's message that the browser will add the response to, or `undefined` if it will start a new one.
 * The browser can update only the parts of that message.
 */
export function findContinuedMessage(messages: readonly UiMessage[], messageId: string | undefined) {
  const message = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
  return message?.role === 'assistant' ? message : undefined;
}

const isScriptPart = ({ type }: Part) => type === `tool-${RUN_TYPESCRIPT.name}`;

/** Some providers use a tool call's id again in a later step. Like the browser, this takes the last part that has it. */
export const findScriptPart = (message: UiMessage, toolCallId: string) =>
  listParts([message]).findLast((part) => isScriptPart(part) && part.toolCallId === toolCallId);

export function isInLastStep(message: UiMessage, part: Part): boolean {
  return message.parts.indexOf(part) > listParts([message]).findLastIndex(({ type }) => type === 'step-start');
}

/** Counts the scripts' results in the answer to a user's message. Returns `undefined` if there is no such message. */
export function countScriptResults(messages: readonly UiMessage[], userMessageId: string): number | undefined {
  const start = messages.findIndex(({ id }) => id === userMessageId);
  if (start === -1) return undefined;
  const end = messages.findIndex(({ role }, index) => index > start && role === 'user');
  const parts = listParts(messages.slice(start + 1, end === -1 ? undefined : end));
  return parts.filter((part) => isScriptPart(part) && part.state === 'output-available').length;
}

/** A notice is sent as a data part, so that the browser keeps it in the history. */
export const buildNoticePart = ({ id, text }: Notice): Chunk => ({ type: NOTICE_PART, id, data: { text } });

export const hasNotice = (messages: readonly UiMessage[], { id }: Notice) =>
  listParts(messages).some((part) => part.type === NOTICE_PART && part.id === id);

const buildNoticeMessage = ({ id, text }: Notice) => ({ id, role: 'user', parts: [{ type: 'text', text }] });

/**
 * Returns the messages as the model should read them. The approval parts are left out, because the model never made
 * those calls. A resumed script's part gets its new reply, and each notice becomes a message of its own.
 */
export function buildHistory(
  messages: readonly UiMessage[],
  replies: ReadonlyMap<Part, Reply>,
  newNotices: readonly Notice[],
): UiMessage[] {
  const history: UiMessage[] = [];
  for (const message of messages) {
    let parts: Part[] = [];
    for (const part of listParts([message])) {
      const output = replies.get(part);
      if (output) {
        parts.push({ ...part, state: 'output-available', output });
      } else if (part.type === NOTICE_PART && isRecord(part.data)) {
        history.push({ ...message, parts }, buildNoticeMessage({ id: String(part.id), text: String(part.data.text) }));
        parts = [];
      } else if (!isApprovalPart(part)) {
        parts.push(part);
      }
    }
    history.push({ ...message, parts });
  }
  return [...history.filter(({ parts }) => parts.length > 0), ...newNotices.map(buildNoticeMessage)];
}
