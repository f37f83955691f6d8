// Converts an MCP tool result, from a local handler or from a server, to the value that a script receives.
import { isRecord } from '../../sandbox/json.js';
import type { Media } from '../core/tool-output.js';
import { brandClass } from '../util/brand.js';
import { parseInSlices } from './large-json/parse.js';
import { ErrorCode, ModuleError } from './module-error.js';
import type { ToolOutput } from './toolset.js';

export interface ToolResult<Structured = unknown> {
  content?: readonly { type: string; [field: string]: unknown }[] | undefined;
  structuredContent?: Structured | undefined;
  isError?: boolean | undefined;
  _meta?: unknown;
}

/** An error that an MCP tool or server reported without a `ModuleError` code. The script may see its message. */
export class ToolResultError extends Error {
  override readonly name = 'ErrorResult';

  constructor(
    message: string,
    readonly effect: 'none' | 'unknown' = 'none',
    cause?: unknown,
  ) {
    super(message, { cause });
  }
}
// Released copies of the package recognise this error by the name 'ErrorResult', so the brand must keep it.
brandClass(ToolResultError, 'ErrorResult');

/** A `ModuleError` that a server sent. Its code does not show whether the tool acted, so it carries its own effect. */
export class RemoteModuleError extends ModuleError {
  constructor(
    { code, message, metadata }: ModuleError,
    readonly effect: 'none' | 'unknown',
  ) {
    super(code, message, metadata);
  }
}
brandClass(RemoteModuleError, 'RemoteModuleError');

/**
 * Splits a result into the script's value and the media that becomes the run's attachments. The value is
 * `structuredContent` if there is any, and otherwise the readable content blocks. Throws if the result has `isError`,
 * or a block of type 'error', which is not in the protocol but which some servers send in its place.
 */
export async function readToolResult(result: ToolResult): Promise<ToolOutput> {
  if (!isRecord(result) || !(Array.isArray(result.content) || 'structuredContent' in result || 'isError' in result)) {
    throw new TypeError(
      'A registerTool handler must return { content, structuredContent }. To return a bare value, use registerFunction.',
    );
  }
  const { content = [], structuredContent, isError } = result as ToolResult;
  if (isError || content.some(({ type }) => type === 'error')) {
    throw await parseErrorResult(joinTextBlocks(content.map(errorBlockToText)), structuredContent);
  }
  if (structuredContent !== undefined) {
    return { value: structuredContent, media: content.filter(({ type }) => type !== 'text') };
  }
  const values = await Promise.all(
    content.filter(isReadable).map((block) => (block.type === 'text' ? parseIfJson(String(block.text)) : block)),
  );
  return {
    value: values.length > 1 ? values : values[0],
    media: content.filter((block) => !isReadable(block)),
    isPrivate: content.every((block) => block.type === 'text' || !isReadable(block)),
  };
}

function errorBlockToText(block: Media): Media {
  if (block.type !== 'error') return block;
  const reason = block.text ?? block.message ?? block.error ?? block;
  return { type: 'text', text: typeof reason === 'string' ? reason : JSON.stringify(reason) };
}

export function joinTextBlocks(blocks: readonly Media[]): string {
  return blocks.flatMap((block) => (block.type === 'text' ? [String(block.text)] : [])).join('\n');
}

/** Whether a script can read a block: it is text, a link to a resource, or a resource that holds text. */
function isReadable({ type, resource }: Media): boolean {
  return (
    type === 'text' || type === 'resource_link' || (type === 'resource' && isRecord(resource) && 'text' in resource)
  );
}

/** Returns a `ModuleError` if the result holds the JSON of one, and otherwise a `ToolResultError`. */
async function parseErrorResult(text: string, structured: unknown): Promise<Error> {
  for (const json of [structured, await parseIfJson(text)]) {
    if (!isRecord(json) || typeof json.error !== 'string') continue;
    const code = Object.values(ErrorCode).find((known) => known === json.code);
    if (code) return new ModuleError(code, json.error, isRecord(json.metadata) ? json.metadata : undefined);
  }
  return new ToolResultError(text || JSON.stringify(structured) || 'The tool reported an error and gave no reason.');
}

/** The closing quote is optional, so that text with an unclosed string is still scanned only once. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|NaN|-?Infinity/g;
/** A quick test for a number that needs rewriting: one with 16 digits or a three-digit exponent, or one not in JSON. */
const MAY_HAVE_UNSAFE_NUMBER = /\d{16}|\d[eE]\+?\d{3}|NaN|Infinity/;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/**
 * Parses JSON. An integer that would be rounded, such as a 64-bit id, becomes a string. So does a number that would
 * overflow. Python also writes `NaN`, which becomes null, and `Infinity`, which becomes a string.
 */
export async function parseJsonLosslessly(text: string): Promise<unknown> {
  return parseInSlices(text, parsePieceLosslessly);
}

function parsePieceLosslessly(text: string): unknown {
  return JSON.parse(MAY_HAVE_UNSAFE_NUMBER.test(text) ? text.replace(STRING_OR_NUMBER, rewriteUnsafeNumber) : text);
}

/** Parses text that is a JSON object or array, and returns any other text unchanged. */
async function parseIfJson(text: string): Promise<unknown> {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return await parseJsonLosslessly(text);
  } catch {
    return text;
  }
}

function rewriteUnsafeNumber(token: string): string {
  if (token === 'NaN') return 'null';
  if (token === 'Infinity' || token === '-Infinity') return `"${token}"`;
  if (!JSON_NUMBER.test(token)) return token;
  const fits = /^-?\d+$/.test(token) ? Number.isSafeInteger(Number(token)) : Number.isFinite(Number(token));
  return fits ? token : `"${token}"`;
}
