// Reads a conversation's history for the data-flow guard: what the user typed, and what else the model has read.
//
// The session's `seen` covers only what happened under that session. So the session also keeps a fingerprint of each
// entry of the history that it covers, and any other entry counts as untrusted text of unknown origin.
import { isRecord } from '../../sandbox/json.js';
import { toCanonicalJson } from '../util/canonical-json.js';
import { sha256 } from '../util/hash.js';

/**
 * Every text of Glovebox's that can end up in a user's message contains one of these. Such a text quotes tools or the
 * model, so it must never count as typed. Stored histories hold these words, so none may be changed or removed.
 */
export const NOTICE_MARKERS = {
  outcome: 'An earlier script that waited for approval',
  chat: 'Notice from the host',
  correction: 'The answer does not fit the output schema',
  images: 'These images are part of the result of the tool call',
} as const;

/** The roles of the messages that the user or the host writes. */
const INPUT_ROLES: unknown[] = ['user', 'system', 'developer'];

export interface HistoryContents {
  /** The texts that the user typed. */
  typed: string[];
  /** What neither the user nor the host wrote: the model's turns, tools' results and Glovebox's notices. */
  entries: unknown[];
  /** Whether the user or the host sent anything but text, such as a document or an image. */
  hasFiles: boolean;
}

/** Sorts the contents of a history. All the APIs write a message as `{ role, content }`, with a string or parts. */
export function splitHistory(history: readonly unknown[]): HistoryContents {
  const contents: HistoryContents = { typed: [], entries: [], hasFiles: false };
  for (const message of history) {
    if (!isInputMessage(message)) {
      contents.entries.push(message);
      continue;
    }
    for (const part of listContent(message)) {
      const text = readText(part);
      if (text === undefined && isRecord(part) && part.type === 'tool_result') contents.entries.push(part);
      else if (text === undefined) contents.hasFiles = true;
      else if (message.role === 'user') contents.typed.push(text);
    }
  }
  return contents;
}

/** Whether the user or the host wrote a message. A host may add its own words to a notice, so a marker counts anywhere. */
export function isInputMessage(message: unknown): message is Record<string, unknown> {
  if (!isRecord(message) || !INPUT_ROLES.includes(message.role)) return false;
  const text = readMessageText(message);
  return !Object.values(NOTICE_MARKERS).some((marker) => text.includes(marker));
}

export const readMessageText = (message: Record<string, unknown>) => listContent(message).map(readText).join('');

const listContent = ({ content }: Record<string, unknown>): unknown[] => [content].flat();

function readText(part: unknown): string | undefined {
  if (typeof part === 'string') return part;
  const isText = isRecord(part) && (part.type === 'text' || part.type === 'input_text');
  return isText && typeof part.text === 'string' ? part.text : undefined;
}

/** Returns a short hash that stays the same when the value is stored as JSON, even if its keys are reordered. */
export function hashEntry(value: unknown): string {
  return sha256(toCanonicalJson(JSON.parse(JSON.stringify(value ?? null))), 'base64url').slice(0, 12);
}
