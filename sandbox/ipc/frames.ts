// Shared by the host and its child processes. The host runs the reader on untrusted bytes.
// Encodes messages as frames on a pipe, and decodes them. A frame has four parts:
//
//   header length (uint32 BE) | text length (uint32 BE) | header | text
//
// The header is the message as JSON, without its `text` field. The text follows as plain UTF-8. It is usually JSON
// already, so keeping it out of the header avoids escaping and parsing it twice.
import type { Writable } from 'node:stream';

export interface Message {
  type: string;
  text?: string;
}

/** A message whose fields have not been validated yet. */
export type UncheckedMessage = Record<string, unknown> & { text: string };

const PREFIX_BYTES = 8;
const MAX_BYTES_PER_CHAR = 3;
const BATCH_BYTES = 64 * 1024;

export function encodeFrame(message: Message): Buffer {
  const text = message.text ?? '';
  const header = JSON.stringify({ ...message, text: undefined });
  // Counting the bytes first would take longer than writing them. The unused end of a large buffer takes no memory.
  const frame = Buffer.allocUnsafe(PREFIX_BYTES + (header.length + text.length) * MAX_BYTES_PER_CHAR);
  const headerBytes = frame.write(header, PREFIX_BYTES);
  const textBytes = frame.write(text, PREFIX_BYTES + headerBytes);
  frame.writeUInt32BE(headerBytes, 0);
  frame.writeUInt32BE(textBytes, 4);
  return frame.subarray(0, PREFIX_BYTES + headerBytes + textBytes);
}

/** A message that `canWait` goes out with the next one, or after this long. */
const MAX_WAIT_MS = 1;

export type Send<Outgoing = Message> = (message: Outgoing, canWait?: boolean) => void;

/** Returns a function that sends a message. It writes once in each tick, or sooner if the messages fill a batch. */
export function createFrameWriter(stream: Writable): Send {
  const frames: Buffer[] = [];
  let pendingBytes = 0;
  let isFlushQueued = false;
  let timer: NodeJS.Timeout | undefined;

  function flush(): void {
    const batch = frames.splice(0);
    pendingBytes = 0;
    isFlushQueued = false;
    if (batch.length > 0) stream.write(batch.length === 1 ? batch[0] : Buffer.concat(batch));
  }

  return (message, canWait = false) => {
    const frame = encodeFrame(message);
    frames.push(frame);
    pendingBytes += frame.length;
    if (pendingBytes >= BATCH_BYTES) {
      flush();
    } else if (canWait) {
      if (frames.length === 1) timer = timer?.refresh() ?? setTimeout(flush, MAX_WAIT_MS);
    } else if (!isFlushQueued) {
      isFlushQueued = true;
      process.nextTick(flush);
    }
  };
}

/**
 * Returns a function that takes a stream's chunks, and calls `onMessage` for each complete frame. That function throws
 * on a malformed frame. It throws on an oversized frame as soon as it has read the lengths, so it never buffers one.
 */
export function createFrameReader(
  onMessage: (message: UncheckedMessage) => void,
  maxBytes: () => number,
): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let bufferedBytes = 0;
  // The chunks are joined only once this much has arrived, so that a large frame is not copied again for each chunk.
  let neededBytes = PREFIX_BYTES;

  return (chunk) => {
    chunks.push(chunk);
    bufferedBytes += chunk.length;
    if (bufferedBytes < neededBytes) return;

    let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    neededBytes = PREFIX_BYTES;
    while (rest.length >= neededBytes) {
      const headerEnd = PREFIX_BYTES + rest.readUInt32BE(0);
      const end = headerEnd + rest.readUInt32BE(4);
      if (end > maxBytes()) throw new Error(`A message of ${end} bytes is too large.`);
      if (rest.length < end) {
        neededBytes = end;
        break;
      }
      const fields: unknown = JSON.parse(rest.toString('utf8', PREFIX_BYTES, headerEnd));
      if (typeof fields !== 'object' || fields === null) throw new Error("A message's header is not a JSON object.");
      const message = fields as UncheckedMessage;
      message.text = rest.toString('utf8', headerEnd, end);
      onMessage(message);
      rest = rest.subarray(end);
    }
    chunks = rest.length === 0 ? [] : [rest];
    bufferedBytes = rest.length;
  };
}
