// Turns the body of a successful response into the script's value, or into an attachment.
import { MIMEType } from 'node:util';
import type { Media } from '../../core/tool-output.js';
import { parseJsonLosslessly } from '../../modules/tool-result.js';
import type { ToolOutput } from '../../modules/toolset.js';
import type { Operation } from '../document/operation.js';
import { classifyMediaType, stripParameters } from '../media-types.js';

export async function decodeBody({ results, name }: Operation, headers: Headers, bytes: Buffer): Promise<ToolOutput> {
  const declaredKinds = results.map((result) => (typeof result === 'object' ? result.kind : result));
  const contentType = headers.get('content-type');
  const kind = contentType === null ? undefined : classifyMediaType(contentType);
  const expectsText = declaredKinds.includes('text');
  if (bytes.length === 0) return { value: expectsText && !declaredKinds.includes('empty') ? '' : null };

  const expectsJson = declaredKinds.includes('json');
  const expectsFile = declaredKinds.includes('binary');
  // Servers mislabel JSON, so the document's word counts too. A downloaded file that happens to be JSON stays text.
  const mayBeJson =
    kind === 'json' ? expectsJson || !(expectsText || expectsFile) : expectsJson && !expectsText && !expectsFile;
  if (mayBeJson) {
    try {
      return { value: await parseJsonLosslessly(decodeText(bytes, contentType)), isPrivate: true };
    } catch {
      // The script gets the body as it is, and the output check reports that it is not what the document promised.
    }
  }
  const isText = kind === undefined ? expectsText : kind !== 'binary' && kind !== 'multipart';
  if (isText) return { value: decodeText(bytes, contentType) };

  const mimeType = stripParameters(contentType ?? 'application/octet-stream');
  return { value: { mimeType, bytes: bytes.length }, media: [toMedia(name, mimeType, bytes.toString('base64'))] };
}

export function decodeText(bytes: Buffer, contentType: string | null): string {
  try {
    return new TextDecoder(new MIMEType(contentType ?? 'text/plain').params.get('charset') ?? 'utf-8').decode(bytes);
  } catch {
    // The header is malformed, or names an unknown character set.
    return new TextDecoder().decode(bytes);
  }
}

/** Builds an MCP content block. Its URI is not the request's URL, which may hold a key or a signature. */
function toMedia(toolName: string, mimeType: string, data: string): Media {
  const [type] = mimeType.split('/');
  if (type === 'image' || type === 'audio') return { type, mimeType, data };
  return { type: 'resource', resource: { uri: `attachment:${encodeURIComponent(toolName)}`, mimeType, blob: data } };
}
