// Joins the chunks of a streamed chat completion. The SDK's own helper cannot be used, because it needs an `index` on
// every call, and keeps only the last piece of a field that it does not know.
import { isRecord } from '../../../../sandbox/json.js';
import { citesSources } from '../../../agent/loop/hosted-search.js';
import type { StreamListener } from '../../../agent/loop/model-api.js';
import { createCutStreamTurn } from '../../../agent/loop/request.js';
import { type ChatTurn, type Fields, isJsonObject, parseCompletion, readArguments, readText } from './completion.js';

/** The fields of a message whose text arrives in pieces. Any other string arrives whole, and may be repeated. */
const STREAMED_TEXT_FIELDS = ['refusal', 'reasoning', 'reasoning_content', 'reasoning_text'];

/** For each type of OpenRouter's reasoning details that arrives in pieces, the field that holds its text. */
const DETAIL_TEXT_FIELDS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
]);

type PartialCall = Fields & { function: { name: string; arguments: string } };

/** Passes on the text of a stream, and parses the completion that its chunks add up to. */
export async function readChunks(chunks: AsyncIterable<unknown>, listener: StreamListener): Promise<ChatTurn> {
  const calls: PartialCall[] = [];
  const details: Fields[] = [];
  let fields: Fields = {};
  let content = '';
  let reason: unknown;
  let usage: unknown;
  let error: unknown;
  let hasCitations = false;
  listener.onActivity();
  for await (const chunk of chunks) {
    listener.onActivity();
    if (!isRecord(chunk)) continue;
    hasCitations ||= citesSources(chunk);
    // The usage comes last, often in a chunk with no choices.
    usage = chunk.usage ?? usage;
    const [choice = {}] = listRecords(chunk.choices);
    reason = choice.finish_reason || reason;
    error ??= choice.error;
    const { content: piece, tool_calls, reasoning_details, ...others } = isRecord(choice.delta) ? choice.delta : {};
    const text = readText(piece);
    if (text) listener.onText(text);
    content += text;
    for (const delta of listRecords(tool_calls)) addCallDelta(calls, delta);
    for (const delta of listRecords(reasoning_details)) addDetailDelta(details, delta);
    fields = mergeFields(fields, others, STREAMED_TEXT_FIELDS);
  }
  // The client does not say whether the stream ended properly, so only a reason shows that the calls are whole.
  if (!reason && !error) return createCutStreamTurn();
  const message = { ...fields, content, tool_calls: calls, reasoning_details: details };
  const turn = parseCompletion({ choices: [{ message, finish_reason: reason, error }], usage });
  return hasCitations ? { ...turn, usedHostedTool: true } : turn;
}

const listRecords = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isRecord) : []);

/** Returns `fields` with a delta added. The text of `streamedFields` is joined, and a null changes nothing. */
function mergeFields(fields: Fields, delta: Fields, streamedFields: readonly string[] = []): Fields {
  const merged = new Map(Object.entries(fields));
  for (const [name, value] of Object.entries(delta)) {
    const earlier = merged.get(name);
    if (typeof value === 'string' && streamedFields.includes(name)) merged.set(name, readText(earlier) + value);
    else if (Array.isArray(earlier) && Array.isArray(value)) merged.set(name, [...earlier, ...value]);
    else if (isRecord(earlier) && isRecord(value)) merged.set(name, mergeFields(earlier, value));
    else if (earlier === undefined || (value !== null && value !== '')) merged.set(name, value);
  }
  return Object.fromEntries(merged);
}

function addCallDelta(calls: PartialCall[], { function: part, ...fields }: Fields): void {
  const name = isRecord(part) ? readText(part.name) : '';
  const text = isRecord(part) ? readArguments(part.arguments) : '';
  const call = findCall(calls, fields);
  if (!call || (name && startsNewCall(call, fields, text))) {
    calls.push({ ...fields, function: { name, arguments: text } });
    return;
  }
  const earlier = call.function;
  // Some servers end a call by sending the whole of it once more.
  const isRepeat = name && text === earlier.arguments && isJsonObject(text);
  calls[calls.indexOf(call)] = {
    ...mergeFields(call, fields),
    id: call.id || fields.id,
    function: { name: earlier.name || name, arguments: earlier.arguments + (isRepeat ? '' : text) },
  };
}

/** Finds the call that a delta would continue: by its index, else by its id, else the latest. */
function findCall(calls: readonly PartialCall[], { index, id }: Fields): PartialCall | undefined {
  const candidates = typeof index === 'number' ? calls.filter((call) => call.index === index) : calls;
  return candidates.findLast((call) => id && call.id === id) ?? candidates.at(-1);
}

/**
 * Whether a delta that has a name is the start of another call. The index cannot always tell, because Gemini omits it
 * and older versions of Ollama give every call the index 0. Nor can the name, which some servers repeat in each delta.
 */
function startsNewCall(call: PartialCall, { index, id }: Fields, text: string): boolean {
  const { name, arguments: earlier } = call.function;
  if (!name) return false;
  if (id && call.id && id !== call.id) return true;
  if (!isJsonObject(earlier)) return false;
  if (id) return text.trim() !== '' && text !== earlier;
  return typeof index !== 'number' || text.trim() !== '';
}

/** Joins the pieces of one reasoning detail. Its signature comes last, and is valid only for the whole text. */
function addDetailDelta(details: Fields[], delta: Fields): void {
  const last = details.at(-1);
  const textField = DETAIL_TEXT_FIELDS.get(delta.type);
  const continuesLast = last && textField && last.type === delta.type && last.index === delta.index;
  if (continuesLast && !(last.signature && delta[textField])) {
    details[details.length - 1] = mergeFields(last, delta, [textField]);
  } else {
    details.push(delta);
  }
}
