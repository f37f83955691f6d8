// Serialises a log entry. An entry can take tens of megabytes, so the work is spread over several turns of the event loop.
import { isRecord } from '../../sandbox/json.js';
import { type JsonText, stringifyInSlices } from '../modules/large-json/stringify.js';
import { runAsSlice } from '../util/time-slicer.js';
import type { Entry } from './format-2.js';

/** Each value counts this much on top of its text, because `[{},{},…]` is short but slow to parse. */
const BYTES_PER_VALUE = 16;

const countStoredBytes = ({ text, values }: JsonText) => Buffer.byteLength(text) + values * BYTES_PER_VALUE;

/** Returns what a value counts towards `maxStoredBytes`. */
export async function measureStoredBytes(value: unknown): Promise<number> {
  return countStoredBytes(await stringifyInSlices(value));
}

/** Returns the entry's JSON and what it counts towards `maxStoredBytes`, or `undefined` as soon as that is over `maxBytes`. */
export async function serializeEntry(
  entry: Entry,
  maxBytes: number,
): Promise<{ text: string; bytes: number } | undefined> {
  let text = '';
  let bytes = 0;
  for (const { prefix, value } of splitIntoPieces(entry)) {
    const json = value === undefined ? { text: '', values: 0 } : await stringifyInSlices(value);
    text += prefix + json.text;
    bytes += Buffer.byteLength(prefix) + (await runAsSlice(() => countStoredBytes(json)));
    if (bytes > maxBytes) return undefined;
  }
  return runAsSlice(() => ({ text, bytes }));
}

/** A part of the JSON: some punctuation, then a value, such as a call or a log. */
interface Piece {
  prefix: string;
  value?: unknown;
}

/** Splits objects into their fields and arrays into their items. */
function splitIntoPieces(entry: Entry): Piece[] {
  const pieces: Piece[] = [];

  function split(value: unknown, prefix: string): void {
    if (Array.isArray(value)) {
      pieces.push({ prefix: `${prefix}[` });
      for (const [index, item] of value.entries()) pieces.push({ prefix: index === 0 ? '' : ',', value: item });
      pieces.push({ prefix: ']' });
    } else if (isRecord(value)) {
      const fields = Object.entries(value).filter(([, field]) => field !== undefined);
      pieces.push({ prefix: `${prefix}{` });
      for (const [index, [name, field]] of fields.entries()) {
        const label = `${index === 0 ? '' : ','}${JSON.stringify(name)}:`;
        // These are not split, because a script's input or its returned value could make millions of pieces.
        if (name === 'outcome' || name === 'environment') pieces.push({ prefix: label, value: field });
        else split(field, label);
      }
      pieces.push({ prefix: '}' });
    } else {
      pieces.push({ prefix, value });
    }
  }

  split(entry, '');
  return pieces;
}
