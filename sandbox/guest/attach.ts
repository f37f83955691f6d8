// Untrusted (guest). Implements `attach`, which sends the host a file for the user.
import { FILE_OVERHEAD_BYTES, isFileName, isMimeType } from '../protocol.js';
import { limits, report, reportExceeded } from './bridge.js';

const BASE64 = /^[\w+/\s-]*={0,2}\s*$/;
/** A call takes only so many arguments. */
const CHUNK_BYTES = 8192;

let attachedBytes = 0;

export function attach(file: unknown): void {
  const { name, mimeType, data, encoding } = Object(file) as Record<string, unknown>;
  if (!isFileName(name)) throw new TypeError("attach needs a file's `name` with no folder, such as 'report.csv'.");
  if (!isMimeType(mimeType)) throw new TypeError("attach needs a `mimeType`, such as 'text/csv'.");
  const content = encodeData(data, encoding);
  // This is never more than the host counts.
  attachedBytes += Math.floor(content.text.length * 0.7) + FILE_OVERHEAD_BYTES;
  if (attachedBytes > limits.maxAttachmentBytes) reportExceeded('maxAttachmentBytes');
  report({ type: 'file', name, mimeType, encoding: content.encoding }, content.text);
}

function encodeData(data: unknown, encoding: unknown): { text: string; encoding: 'utf8' | 'base64' | 'latin1' } {
  if (encoding !== undefined) {
    if (encoding === 'base64' && typeof data === 'string' && BASE64.test(data)) return { text: data, encoding };
    throw new TypeError("attach takes only the `encoding` 'base64', with `data` that is base64 text.");
  }
  if (typeof data === 'string') return { text: data, encoding: 'utf8' };
  if (!(data instanceof Uint8Array || data instanceof ArrayBuffer)) {
    throw new TypeError('attach needs `data` that is text or a Uint8Array. Use JSON.stringify or csv.stringify.');
  }
  const bytes = data instanceof Uint8Array ? data : new Uint8Array(data);
  let text = '';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK_BYTES));
  }
  return { text, encoding: 'latin1' };
}
