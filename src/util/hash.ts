import { once } from './memoize.js';
import type { Steps } from './time-slicer.js';

/** node:crypto is loaded on first use, because it is slow to load and not needed before the first run. */
const crypto = once(() => process.getBuiltinModule('node:crypto'));

export function sha256(text: string, encoding: 'hex' | 'base64url' = 'hex'): string {
  return crypto().hash('sha256', text, encoding);
}

const CHARS_PER_STEP = 1024 * 1024;

/** Returns the same hex digest as `sha256`, for text that may be too long to hash in one turn of the event loop. */
export function* sha256InSteps(text: string): Steps<string> {
  const hash = crypto().createHash('sha256');
  for (let start = 0, end = 0; start < text.length; start = end) {
    if (start > 0) yield;
    end = start + CHARS_PER_STEP;
    // The two halves of a surrogate pair must be encoded together.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    hash.update(text.slice(start, end));
  }
  return hash.digest('hex');
}

export function randomId(): string {
  return crypto().randomUUID();
}
