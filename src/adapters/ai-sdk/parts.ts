// Reads the files and images in the AI SDK's content parts, whose forms differ between versions and kinds of message.
import { isRecord } from '../../../sandbox/json.js';
import { addImage, type ImageCount, NO_IMAGES } from '../../agent/image-limits.js';

export type Part = Record<string, unknown>;

/** Returns the bytes that a part holds, or `undefined` if it holds none, as text or a link does. */
export function readPartBytes(part: Part): Buffer | undefined {
  const source = part.image ?? part.data ?? part.url;
  // AI SDK 7 wraps a file's content in an object that says what kind it is.
  const data = isRecord(source) && 'type' in source ? (source.data ?? source.url) : source;
  if (data instanceof Uint8Array) return Buffer.from(data);
  if (data instanceof ArrayBuffer) return Buffer.from(data);
  if (typeof data !== 'string' && !(data instanceof URL)) return undefined;
  const base64 = String(data).replace(/^data:[^,]*;base64,/, '');
  // Any other URL has a colon, and base64 has none.
  return base64.includes(':') ? undefined : Buffer.from(base64, 'base64');
}

export const isImagePart = ({ type, mediaType }: Part) =>
  [type, mediaType].some((name) => /^image\b/.test(String(name)));

export const listRecords = (content: unknown): Part[] => (Array.isArray(content) ? content.filter(isRecord) : []);

/** Counts the images in a conversation's messages: those of the user, and those in any tool's result. */
export function countImages(messages: unknown): ImageCount {
  return listRecords(messages)
    .flatMap(({ content }) => listRecords(content))
    .flatMap((part) =>
      isRecord(part.output) && part.output.type === 'content' ? listRecords(part.output.value) : [part],
    )
    .filter(isImagePart)
    .reduce<ImageCount>((count, part) => addImage(count, readPartBytes(part)), NO_IMAGES);
}
