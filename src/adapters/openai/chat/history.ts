// Reads and extends a history of Chat Completions messages.
import type { Reply } from '../../../agent/format-result.js';
import { NOTICE_MARKERS } from '../../../agent/history.js';
import type { HistoryFormat } from '../../../agent/loop/model-api.js';
import { buildProviderFields } from './provider-fields.js';
import type { ChatCall, ChatMessage } from './types.js';

/** A tool message holds only text. So its images follow in a user message, whose first part starts with this. */
const IMAGES_LABEL = NOTICE_MARKERS.images;
const IMAGES_NOT_SENT = 'The script attached images, but you cannot be shown them.';

export function createChatHistory(settings: {
  model: string;
  sendImages: boolean;
}): HistoryFormat<ChatMessage, ChatCall> {
  const createUserMessage = (content: string) => ({ role: 'user', content }) as const;
  return {
    api: 'chat',
    createUserMessage,
    // The templates of many models accept a system message only at the start.
    createCorrection: createUserMessage,
    getCallId: (call) => call.id,
    listRepliedIds: (history) =>
      history
        .slice(findFirstReply(history))
        .flatMap((message) => (message.role === 'tool' ? [message.tool_call_id] : [])),

    endsWithUserMessage(history) {
      const last = history.findLast(({ role }) => role !== 'developer' && role !== 'system');
      return last?.role === 'user' && !readImagesLabel(last);
    },

    setReply(history, { id }, reply) {
      const isShown = settings.sendImages || reply.images.length === 0;
      const shown = isShown ? reply : { ...reply, text: `${reply.text}\n\n${IMAGES_NOT_SENT}`, images: [] };
      const replies = history.splice(findFirstReply(history));
      history.push(...mergeReply(replies, id, shown));
    },

    createCall(id, name, history) {
      const fields = buildProviderFields(id, settings.model, history);
      const toolCall = { id, type: 'function' as const, function: { name, arguments: '{}' }, ...fields.call };
      const item = { role: 'assistant' as const, content: null, tool_calls: [toolCall], ...fields.message };
      return { call: { id, name, arguments: '{}' }, item };
    },
  };
}

/** Returns the position of the first of the replies that end the history. */
const findFirstReply = (history: readonly ChatMessage[]) =>
  history.findLastIndex((message) => message.role !== 'tool' && !readImagesLabel(message)) + 1;

function readImagesLabel({ role, content }: ChatMessage): string | undefined {
  const part = role === 'user' && Array.isArray(content) ? content[0] : undefined;
  return part?.type === 'text' && part.text?.startsWith(IMAGES_LABEL) ? part.text : undefined;
}

/** Adds or replaces one reply. Images come last, because nothing may stand between a call and its tool message. */
function mergeReply(replies: readonly ChatMessage[], id: string, { text, images }: Reply): ChatMessage[] {
  const toolMessages = replies.filter((message) => message.role === 'tool');
  const position = toolMessages.findIndex((message) => message.tool_call_id === id);
  toolMessages[position === -1 ? toolMessages.length : position] = { role: 'tool', tool_call_id: id, content: text };

  const label = `${IMAGES_LABEL} ${id}. The user did not send them.`;
  const imageMessages = replies.filter((message) => message.role !== 'tool' && readImagesLabel(message) !== label);
  const parts = images.map(({ mimeType, data }) => ({
    type: 'image_url' as const,
    image_url: { url: `data:${mimeType};base64,${data}` },
  }));
  if (parts.length > 0) imageMessages.push({ role: 'user', content: [{ type: 'text', text: label }, ...parts] });
  return [...toolMessages, ...imageMessages];
}
