// Estimates what JSON costs to hold and to process, either as a value or as text that has not been parsed yet.
import { MAX_DEPTH } from '../../sandbox/json.js';

export interface JsonSize {
  /** Roughly the length of the value's JSON. */
  chars: number;
  /** The number of values in it, counting objects and arrays. */
  values: number;
}

/** Measures a value. It stops early once `chars` is over `maxChars`. */
export function measureValue(
  root: unknown,
  maxChars = Number.POSITIVE_INFINITY,
  listKeys: (object: object) => readonly string[] = Object.keys,
): JsonSize {
  const size = { chars: 0, values: 0 };

  function add(value: unknown): void {
    size.values++;
    size.chars += typeof value === 'string' ? value.length + 3 : 3;
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length && size.chars <= maxChars; index++) add(value[index]);
      return;
    }
    // Class instances are not entered: a tool's result may hold a Buffer, or an object whose getters do work.
    if (Object.getPrototypeOf(value) !== Object.prototype) return;
    for (const key of listKeys(value)) {
      if (size.chars > maxChars) return;
      const field = Reflect.get(value, key);
      if (field === undefined) continue;
      size.chars += key.length + 3;
      add(field);
    }
  }

  add(root);
  return size;
}

/** V8 builds a hidden class for each new sequence of field names. That takes as long as parsing this many values. */
const VALUES_PER_NEW_FIELD = 10;

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,:[]{}');

/** The seed is random so that the text's author cannot choose field names whose hashes collide. */
const HASH_SEED = (Math.random() * 2 ** 32) | 0;

function addToHash(hash: number, char: number): number {
  const product = Math.imul(hash ^ char, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Returns the index of the quote that closes the string opened at `open`, or the text's length if there is none. */
export function findStringEnd(text: string, open: number): number {
  for (let end = text.indexOf('"', open + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/**
 * Counts the values in JSON text without parsing it, weighted by what they cost to parse. It stops early once the
 * count is over `maxValues`. Returns `undefined` if the text is nested deeper than `MAX_DEPTH`.
 */
export function countValuesInText(text: string, maxValues: number): number | undefined {
  const seenShapes = new Set<number>();
  const outerShapes: number[] = [];
  // A shape is a hash of the field names so far in the current object.
  let shape = HASH_SEED;
  // The latest string, from its opening quote. It is hashed only if a colon shows that it is a field's name.
  let stringStart = 0;
  let stringEnd = 0;
  let values = 1;
  for (let index = 0; index < text.length && values <= maxValues; index++) {
    const char = text.charCodeAt(index);
    if (char === QUOTE) {
      stringStart = index;
      stringEnd = findStringEnd(text, index);
      index = stringEnd;
    } else if (char === COLON) {
      for (; stringStart < stringEnd; stringStart++) shape = addToHash(shape, text.charCodeAt(stringStart));
      if (seenShapes.has(shape)) continue;
      seenShapes.add(shape);
      values += VALUES_PER_NEW_FIELD - 1;
    } else if (char === COMMA) {
      values++;
    } else if (char === OPEN_ARRAY || char === OPEN_OBJECT) {
      values++;
      if (outerShapes.push(shape) > MAX_DEPTH) return undefined;
      shape = HASH_SEED;
    } else if (char === CLOSE_ARRAY || char === CLOSE_OBJECT) {
      shape = outerShapes.pop() ?? HASH_SEED;
    }
  }
  return values;
}
