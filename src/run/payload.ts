// JSON text from a worker is sized up before it is parsed, because parsing is what would hurt the host.
import { type Json, MAX_DEPTH } from '../../sandbox/json.js';
import type { RunError } from '../result.js';

/** `[[],[],…]` is small as text, but each value takes room once parsed. An input is also validated and recorded. */
const BYTES_PER_VALUE = { maxToolInputBytes: 64, maxReturnBytes: 32, maxStateBytes: 32 };

export type PayloadLimit = keyof typeof BYTES_PER_VALUE;

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

export function tooDeep(problem = `A value is nested more than ${MAX_DEPTH} deep`): RunError {
  return { kind: 'limit', code: 'too_deep', message: `${problem}. Flatten it.` };
}

/** The host memory that the text will take once parsed, or `undefined` if it is nested too deep. */
export function footprint(text: string, kind: PayloadLimit): number | undefined {
  let values = 1;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const char = text.charCodeAt(index);
    if (char === QUOTE) {
      for (index++; index < text.length && text.charCodeAt(index) !== QUOTE; index++) {
        if (text.charCodeAt(index) === BACKSLASH) index++;
      }
    } else if (char === COMMA) {
      values++;
    } else if (char === OPEN_ARRAY || char === OPEN_OBJECT) {
      values++;
      if (++depth > MAX_DEPTH) return undefined;
    } else if (char === CLOSE_ARRAY || char === CLOSE_OBJECT) {
      depth--;
    }
  }
  return text.length + values * BYTES_PER_VALUE[kind];
}

/** Empty text stands for `undefined`. */
export function parsePayload(text: string): Json | undefined {
  return text === '' ? undefined : JSON.parse(text);
}
