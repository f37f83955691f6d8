// Converts a toolbox's reply, and the files that its scripts attached, to the result of an MCP tool call.
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { AttachedFile } from '../../agent/attached-files.js';
import type { Reply } from '../../agent/format-result.js';
import { toOneLine } from '../../util/text.js';

/** The SDK's stdio transport drops the connection at a message of 10 MiB. */
const MAX_CONTENT_CHARS = 8 * 1024 * 1024;
const MAX_NAMES_CHARS = 1000;

/** Each file becomes an embedded resource for the user. The text names those that do not fit. */
export function toCallToolResult(
  { text, images, isError }: Reply,
  files: readonly AttachedFile[] = [],
): CallToolResult {
  const blocks: ContentBlock[] = images.map((image) => ({ type: 'image', ...image }));
  const omitted: string[] = [];
  let charsLeft = images.reduce((left, { data }) => left - data.length, MAX_CONTENT_CHARS);
  for (const { id, name, mimeType, data } of files) {
    if (data.length > charsLeft) {
      omitted.push(name);
      continue;
    }
    charsLeft -= data.length;
    const uri = `glovebox://files/${encodeURIComponent(id)}/${encodeURIComponent(name.toWellFormed())}`;
    blocks.push({ type: 'resource', resource: { uri, mimeType, blob: data }, annotations: { audience: ['user'] } });
  }
  const names = toOneLine(omitted.join(', '), MAX_NAMES_CHARS);
  const notice = names && `\n\nThese files were too large to send, so the user does not have them: ${names}`;
  return { content: [{ type: 'text', text: text + notice }, ...blocks], isError };
}
