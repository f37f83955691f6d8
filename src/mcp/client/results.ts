// Reads the result of a server's tool. Unlike a local handler, a server may report an error after it has acted, and may
// put part of its answer in text beside `structuredContent`.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type Json } from '../../../sandbox/json.js';
import type { Media } from '../../core/tool-output.js';
import { toSuccessEnvelope } from '../../modules/json-values.js';
import { ModuleError } from '../../modules/module-error.js';
import {
  joinTextBlocks,
  RemoteModuleError,
  readToolResult,
  type ToolResult,
  ToolResultError,
} from '../../modules/tool-result.js';
import type { Tool, ToolOutput } from '../../modules/toolset.js';
import { EFFECT_KEY } from '../constants.js';
import { isInvalidInputMessage, isUnknownToolMessage } from './sdk-messages.js';

type CalledTool = Pick<Tool, 'name' | 'annotations' | 'trusted' | 'output'>;

/** Returns the script's value and the run's attachments. Throws if the result reports an error. */
export async function readServerResult(result: ToolResult, tool: CalledTool): Promise<ToolOutput> {
  let output: ToolOutput;
  try {
    output = await readToolResult(result);
  } catch (error) {
    if (!(error instanceof ModuleError || error instanceof ToolResultError)) throw error;
    const effect = isKnownNotToHaveActed(result, error.message, tool) ? 'none' : 'unknown';
    throw error instanceof ModuleError
      ? new RemoteModuleError(error, effect)
      : new ToolResultError(error.message, effect);
  }
  return result.structuredContent === undefined ? output : keepExtraText(output, result.content ?? [], tool);
}

/** An error alone proves nothing, because a tool can charge a card and then fail to send the receipt. */
function isKnownNotToHaveActed({ _meta }: ToolResult, message: string, tool: CalledTool): boolean {
  const reportedEffect = isRecord(_meta) ? _meta[EFFECT_KEY] : undefined;
  if (reportedEffect !== undefined) return reportedEffect === 'none';
  if (tool.trusted && tool.annotations.readOnlyHint === true) return true;
  return isInvalidInputMessage(message, tool.name) || isUnknownToolMessage(message, tool.name);
}

/**
 * Adds the text that says more than the structured value does, as the field `text`. The text becomes an attachment
 * instead if the value has its own `text`, or an outputSchema: such a value must stay as its type describes it.
 */
function keepExtraText({ value, media = [] }: ToolOutput, content: readonly Media[], tool: CalledTool): ToolOutput {
  const extraText = content.filter(
    ({ type, text }, index) => type === 'text' && typeof text === 'string' && !repeatsValue(text, index, value),
  );
  if (extraText.length === 0) return { value, media };
  const envelope = tool.output ? undefined : toSuccessEnvelope(value as Json);
  if (!isRecord(envelope) || 'text' in envelope) return { value, media: [...extraText, ...media] };
  return { value: { ...envelope, text: joinTextBlocks(extraText) }, media };
}

/**
 * Whether a block's text is only a copy for clients that cannot read `structuredContent`. Servers copy the whole value,
 * or one of its fields, or a list with one block for each item.
 */
function repeatsValue(text: string, blockIndex: number, value: unknown): boolean {
  if (text.trim() === '') return true;
  const parts = [value, ...(isRecord(value) ? Object.values(value) : [])];
  const candidates = parts.flatMap((part) => (Array.isArray(part) ? [part, part[blockIndex]] : [part]));
  if (candidates.includes(text)) return true;
  try {
    const parsed: unknown = JSON.parse(text);
    return candidates.some((candidate) => isCopyOf(parsed, candidate));
  } catch {
    return false;
  }
}

/** Objects are compared by their keys, because a server may serialise a date or a null differently in the two forms. */
function isCopyOf(copy: unknown, original: unknown): boolean {
  if (!isRecord(copy) || !isRecord(original)) return isDeepStrictEqual(copy, original);
  return Object.entries(copy).every(([key, field]) => field === null || Object.hasOwn(original, key));
}
