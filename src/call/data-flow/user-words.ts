// TRUSTED. Finds whether the values in a call's input are whole words that the user typed.
import { LRUCache } from 'lru-cache';
import type { JsonSchema } from '../../../declarations/index.js';
import { isRecord, type Json } from '../../../sandbox/json.js';
import { isObjectOrArray } from '../../util/canonical-json.js';
import { getOrCreate } from '../../util/memoize.js';

// Only punctuation around a word is dropped. A dot, a comma or a hyphen within one is part of it, so that neither
// 'acme.example' is found in 'kim@acme.example', nor 200 in '1,200', nor 5 in '-5' or '.5'.
const OPENING = new Set('"\'`([{<*“‘„«¿¡$€£¥');
const SENTENCE_END = new Set(',.;:!?…。、，');
const CLOSING = new Set([...'"\'`)]}>*”’»', ...SENTENCE_END]);

/** Every call of a run asks about the same text. */
const recentWords = new LRUCache<string, ReadonlySet<string>>({ max: 16 });

export function listWords(text: string): ReadonlySet<string> {
  const words = recentWords.get(text) ?? new Set(text.split(/\s+/).flatMap(splitAddresses).flatMap(listReadings));
  recentWords.set(text, words);
  return words;
}

/** People write lists of addresses with no space after the comma. */
function splitAddresses(word: string): string[] {
  const parts = word.split(/[,;]/).filter(Boolean);
  return parts.every((part) => part.includes('@')) ? parts : [word];
}

/** A bracket or a sign may also belong to the word, as in '*.tmp' or a URL that ends in ')'. Alone, it is no word. */
function listReadings(word: string): string[] {
  const bare = trimEnd(trimStart(word, OPENING), CLOSING);
  return bare === '' ? [] : [bare, trimEnd(word, SENTENCE_END)];
}

function trimStart(word: string, marks: ReadonlySet<string>): string {
  let start = 0;
  while (marks.has(word.charAt(start))) start++;
  return word.slice(start);
}

function trimEnd(word: string, marks: ReadonlySet<string>): string {
  let end = word.length;
  while (marks.has(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

/** Lists the top-level fields that hold anything which the user did not type. */
export function findUntypedFields(input: Json, words: ReadonlySet<string>, schema: JsonSchema | undefined): string[] {
  const declared = isObjectOrArray(schema) ? getOrCreate(declaredNames, schema, () => listNames(schema)) : new Set();
  // A key can name a recipient as well as a value can, as in `{ roles: { [address]: 'editor' } }`.
  const isTypedField = ([name, value]: [string, Json]) => (declared.has(name) || isTyped(name)) && isTyped(value);

  function isTyped(value: Json): boolean {
    if (typeof value === 'string' || typeof value === 'number') return words.has(String(value));
    // To some tools, an empty list or filter means everything.
    if (!isObjectOrArray(value) || Object.keys(value).length === 0) return false;
    return Array.isArray(value) ? value.every(isTyped) : Object.entries(value).every(isTypedField);
  }
  return Object.entries(isRecord(input) ? input : {}).flatMap((field) => (isTypedField(field) ? [] : field[0]));
}

const declaredNames = new WeakMap<object, Set<string>>();

/** Lists the names of the properties that a schema declares, at any depth. */
function listNames(schema: object): Set<string> {
  const names = new Set<string>();
  // A set that grows while it is iterated visits each part once, even in a schema that refers to itself.
  const parts = new Set([schema]);
  for (const part of parts) {
    if (isRecord(part) && isRecord(part.properties)) for (const name of Object.keys(part.properties)) names.add(name);
    for (const child of Object.values(part)) if (isObjectOrArray(child)) parts.add(child);
  }
  return names;
}
