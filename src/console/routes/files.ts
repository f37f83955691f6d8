// Gives a run's attachments one form. Their content leaves the handler only as base64 inside JSON, so no URL exists at
// which a browser could open an HTML or SVG file in the console's origin.
import { isRecord } from '../../../sandbox/json.js';
import type { Attachment } from '../../core/result.js';
import type { FileView } from '../api-types.js';

const MAX_INLINE_BYTES = 4 * 2 ** 20;

const asString = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** An attachment is a script's file, or an MCP content block whose fields a tool chose, so none is taken on trust. */
export function describeFile(attachment: Attachment, index: number): FileView {
  const fields = isRecord(attachment.resource) ? attachment.resource : attachment;
  const text = asString(fields.text);
  const base64 = asString(fields.data) ?? asString(fields.blob);
  const content = base64 === undefined ? text !== undefined && Buffer.from(text) : Buffer.from(base64, 'base64');
  const uri = asString(fields.uri);
  const mimeType = asString(fields.mimeType) ?? (text === undefined ? undefined : 'text/plain');
  const extension = mimeType === 'text/plain' ? 'txt' : (/^\w+\/([a-z\d]{1,5})\b/.exec(mimeType ?? '')?.[1] ?? 'bin');
  return {
    name: asString(fields.name) || uri?.split('/').at(-1) || `file-${index + 1}.${extension}`,
    mimeType,
    callId: attachment.callId || undefined,
    uri,
    ...(content && { bytes: content.length, data: content.toString('base64') }),
  };
}

/** Describes all of a run's files, with the content of as many as fit in a few megabytes. */
export function describeFiles(attachments: readonly Attachment[]): FileView[] {
  let room = MAX_INLINE_BYTES;
  return attachments.map(describeFile).map((file) => {
    const { bytes = 0 } = file;
    if (bytes > room) return { ...file, data: undefined };
    room -= bytes;
    return file;
  });
}
