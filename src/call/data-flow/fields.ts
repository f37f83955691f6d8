// TRUSTED. Compares the fields of a call's input with those in the script's text.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type Json } from '../../../sandbox/json.js';

/** Returns a value without the fields at these dotted paths. A path goes through the items of a list. */
export function omitFields(value: Json, paths: ReadonlySet<string>, prefix = ''): Json {
  if (![...paths].some((path) => path.startsWith(prefix))) return value;
  if (Array.isArray(value)) return value.map((item) => omitFields(item, paths, prefix));
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([name]) => !paths.has(prefix + name));
  return Object.fromEntries(kept.map(([name, field]) => [name, omitFields(field, paths, `${prefix}${name}.`)]));
}

/** Lists the top-level fields in which two inputs differ. A field that only one of them has differs too. */
export function findDifferentFields(sent: Json, literal: Json): string[] {
  if (!isRecord(sent) || !isRecord(literal)) return isDeepStrictEqual(sent, literal) ? [] : ['input'];
  const names = new Set([...Object.keys(sent), ...Object.keys(literal)]);
  return [...names].filter((name) => !isDeepStrictEqual(sent[name], literal[name]));
}
