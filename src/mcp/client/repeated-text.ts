// Recognises a text block that is only a copy of `structuredContent`, for clients that cannot read that.
// Both can be as large as a result, so they are compared in steps.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../../sandbox/json.js';
import { listKeys } from '../../modules/large-json/known-keys.js';
import { parseInSlices } from '../../modules/large-json/parse.js';
import { runInSlices, type Steps } from '../../util/time-slicer.js';

const MEMBERS_PER_STEP = 1000;

/** Servers copy the whole value, or one of its fields, or a list with one block for each item. */
export async function repeatsValue(text: string, blockIndex: number, value: unknown): Promise<boolean> {
  if (text.trim() === '') return true;
  let parsed: unknown;
  try {
    parsed = await parseInSlices(text);
  } catch {
    parsed = text;
  }
  return runInSlices(findCopy(text, parsed, listCandidates(value, blockIndex)));
}

/** The whole value comes first, because it is the usual match, and listing a large one's fields is slow. */
function* listCandidates(value: unknown, blockIndex: number): Iterable<unknown> {
  const withItem = (part: unknown) => (Array.isArray(part) ? [part, part[blockIndex]] : [part]);
  yield* withItem(value);
  if (isRecord(value)) for (const key of Object.keys(value)) yield* withItem(value[key]);
}

function* findCopy(text: string, parsed: unknown, candidates: Iterable<unknown>): Steps<boolean> {
  let count = 0;
  for (const candidate of candidates) {
    if (candidate === text || (yield* isCopyOf(parsed, candidate))) return true;
    if (++count % MEMBERS_PER_STEP === 0) yield;
  }
  return false;
}

/** Objects are compared by their keys, because a server may serialise a date or a null differently in the two forms. */
function* isCopyOf(copy: unknown, original: unknown): Steps<boolean> {
  if (isRecord(copy) && isRecord(original)) {
    return yield* every(listKeys(copy), (key) => copy[key] === null || Object.hasOwn(original, key));
  }
  if (!Array.isArray(copy) || !Array.isArray(original)) return isDeepStrictEqual(copy, original);
  if (copy.length !== original.length) return false;
  return yield* every(copy, (item, index) => isDeepStrictEqual(item, original[index]));
}

function* every<Item>(items: readonly Item[], test: (item: Item, index: number) => boolean): Steps<boolean> {
  for (const [index, item] of items.entries()) {
    if (!test(item, index)) return false;
    if ((index + 1) % MEMBERS_PER_STEP === 0) yield;
  }
  return true;
}
