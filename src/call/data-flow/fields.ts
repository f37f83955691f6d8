// TRUSTED. Compares the fields of a call's input with those in the script's text.
import { isDeepStrictEqual } from 'node:util';
import { isRecord, type Json } from '../../../sandbox/json.js';
import { isObjectOrArray } from '../../util/canonical-json.js';

/** Returns a value without the fields at these dotted paths. A path goes through the items of a list. */
export function omitFields(value: Json, paths: ReadonlySet<string>, prefix = ''): Json {
  if (!hasPathsBelow(paths, prefix)) return value;
  if (Array.isArray(value)) return value.map((item) => omitFields(item, paths, prefix));
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([name]) => !paths.has(prefix + name));
  return Object.fromEntries(kept.map(([name, field]) => [name, omitFields(field, paths, `${prefix}${name}.`)]));
}

/**
 * Like `omitFields`, but also leaves out what holds nothing else, as `message` may hold only 'message.text'. It returns
 * `undefined` if nothing is left. An object or a list that was empty to begin with stays.
 */
export function pruneFields(value: Json, paths: ReadonlySet<string>, prefix = ''): Json | undefined {
  if (!hasPathsBelow(paths, prefix) || !isObjectOrArray(value) || Object.keys(value).length === 0) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => pruneFields(item, paths, prefix)).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const rest = paths.has(prefix + name) ? undefined : pruneFields(field, paths, `${prefix}${name}.`);
    return rest === undefined ? [] : [[name, rest] as const];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

const hasPathsBelow = (paths: ReadonlySet<string>, prefix: string) =>
  [...paths].some((path) => path.startsWith(prefix));

/** Lists the top-level fields in which two inputs differ. A field that only one of them has differs too. */
export function findDifferentFields(sent: Json, literal: Json): string[] {
  if (!isRecord(sent) || !isRecord(literal)) return isDeepStrictEqual(sent, literal) ? [] : ['input'];
  const names = new Set([...Object.keys(sent), ...Object.keys(literal)]);
  return [...names].filter((name) => !isDeepStrictEqual(sent[name], literal[name]));
}
