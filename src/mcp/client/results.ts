// Reads the result of a server's tool. Unlike a local handler, a server may report an error after it has acted, and may
// put part of its answer in text beside `structuredContent`.
import { isRecord, type Json } from '../../../sandbox/json.js';
import type { Media } from '../../core/tool-output.js';
import { addEnvelopeInPlace } from '../../modules/json-values.js';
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
import { repeatsValue } from './repeated-text.js';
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
async function keepExtraText(
  { value, media = [] }: ToolOutput,
  content: readonly Media[],
  tool: CalledTool,
): Promise<ToolOutput> {
  const extraText: Media[] = [];
  for (const [index, block] of content.entries()) {
    const { type, text } = block;
    if (type === 'text' && typeof text === 'string' && !(await repeatsValue(text, index, value))) extraText.push(block);
  }
  if (extraText.length === 0) return { value, media };
  const envelope = tool.output ? undefined : addEnvelopeInPlace(value as Json);
  if (!isRecord(envelope) || 'text' in envelope) return { value, media: [...extraText, ...media] };
  return { value: Object.assign(envelope, { text: joinTextBlocks(extraText) }), media };
}
