// Checks the messages that the AI SDK passes to a tool, for text that the session's `seen` does not cover.
import { isRecord } from '../../../sandbox/json.js';
import type { Conversation } from '../../agent/conversation.js';
import { isInputMessage, readMessageText } from '../../agent/history.js';
import { RUN_TYPESCRIPT, SEARCH_MODULES } from '../../agent/tool-definitions.js';
import { listRecords, type Part } from './parts.js';

const MODEL_TEXT_TYPES: unknown[] = ['text', 'reasoning'];

export const isOwnTool = (name: unknown) => name === RUN_TYPESCRIPT.name || name === SEARCH_MODULES.name;

/** Whether the messages hold a file or an image, or a call or a result of a tool that is not Glovebox's. */
export function hasOutsideContent(messages: unknown): boolean {
  const isOutside = ({ type, toolName }: Part) =>
    type === 'tool-call' || type === 'tool-result' ? !isOwnTool(toolName) : !MODEL_TEXT_TYPES.includes(type);
  return listRecords(messages).some(({ content }) => listRecords(content).some(isOutside));
}

/**
 * Checks the messages of a loop that the SDK runs. The toolbox never sees the text that the model writes there, only
 * its own replies. So a turn of the model counts as known if it holds such a reply, and nothing from elsewhere.
 */
export function checkModelMessages(conversation: Conversation, messages: unknown): void {
  if (conversation.hasUnknownSource) return;
  const history = listRecords(messages).filter((message) => !isNotice(message));
  if (hasOutsideContent(messages) || splitTurns(history).some((turn) => listResults(turn).length === 0)) {
    conversation.addUnknownSource();
    return;
  }
  const notices = listRecords(messages).filter(isNotice).map(readMessageText);
  conversation.checkHistory({ entries: [...listResults(history).map(readResultText), ...notices], hasFiles: false });
}

/** Whether the host added a message to pass on the text of `takeOutcomes`. */
const isNotice = (message: Part) => message.role !== 'assistant' && message.role !== 'tool' && !isInputMessage(message);

/** Groups the messages that come between those of the user or the host. */
function splitTurns(messages: readonly Part[]): Part[][] {
  const turns: Part[][] = [[]];
  for (const message of messages) {
    if (isInputMessage(message)) turns.push([]);
    else turns.at(-1)?.push(message);
  }
  return turns.filter((turn) => turn.length > 0);
}

const listResults = (messages: readonly Part[]) =>
  messages.flatMap(({ content }) => listRecords(content)).filter(({ type }) => type === 'tool-result');

/** Returns a reply's text. The SDK sends the whole reply as JSON if it converts stored messages without the tools. */
function readResultText({ output }: Part): unknown {
  const value = isRecord(output) ? output.value : output;
  if (Array.isArray(value)) return readMessageText({ content: value });
  return isRecord(value) ? (value.text ?? value) : value;
}
