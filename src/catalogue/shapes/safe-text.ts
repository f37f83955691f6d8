// Decides which keys and tags of a result may be kept and shown to a model. They come from a tool, so they can be ids,
// addresses, tokens or instructions. Only text that looks like a name from source code passes.
import { splitWords } from '../../../declarations/names.js';

const MAX_KEY_BYTES = 40;
const MAX_KEY_WORDS = 6;
const MAX_TAG_CHARS = 32;
const MAX_TAG_WORDS = 4;
/** A longer word is a token, or a sentence with no spaces. */
const MAX_WORD_CHARS = 20;

const IDENTIFIER = /^[\p{L}_$][\p{L}\p{M}\d_$-]*$/u;

/** A name has one short number at most, as `line2` and `sha256` do. `user_104`, `INV2041` and `a1b2` are ids. */
const DIGITS_OF_AN_ID = /\d{4}|[^a-z\d]\d{3}|\d\D+\d/;

const TAG = /^[A-Za-z][A-Za-z_.-]*\d?$/;

/** Returns whether a key of a tool's result is short and like an identifier, so that a model may be shown it. */
export function isSafeKey(key: string): boolean {
  return (
    key.length <= MAX_KEY_BYTES &&
    IDENTIFIER.test(key) &&
    // Counting bytes leaves less room in scripts such as Chinese, where 40 characters are several sentences.
    Buffer.byteLength(key) <= MAX_KEY_BYTES &&
    !DIGITS_OF_AN_ID.test(key) &&
    hasFewShortWords(key, MAX_KEY_WORDS) &&
    key !== '__proto__'
  );
}

/** Returns whether a value may be kept as the tag of a union's member, as `'text'` and `'invoice.paid'` may. */
export function isSafeTag(value: unknown): value is string {
  return (
    typeof value === 'string' &&
    value.length <= MAX_TAG_CHARS &&
    TAG.test(value) &&
    hasFewShortWords(value, MAX_TAG_WORDS)
  );
}

function hasFewShortWords(name: string, maxWords: number): boolean {
  const words = splitWords(name);
  return words.length <= maxWords && words.every((word) => word.length <= MAX_WORD_CHARS);
}
