// Dates, bigints, sets and maps cross as JSON. zod's own complaints say where it wanted the real thing,
// which works through unions, pipes and lazy schemas alike, with no walk of the schema.
import type { z } from 'zod';
import { isRecord, type Path } from '../../sandbox/json.js';

interface Repair {
  path: Path;
  value: unknown;
}

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** A copy of `value` with what the issues ask for in place, or nothing if no issue is of that kind. */
export function revive(value: unknown, issues: readonly z.core.$ZodIssue[]): { value: unknown } | undefined {
  const repairs = issues.flatMap((issue) => repairsFor(issue, value, []) ?? []);
  if (repairs.length === 0) return undefined;
  const copies = new Set<unknown>();
  return { value: repairs.reduce((root, repair) => replace(root, repair.path, repair.value, copies), value) };
}

function repairsFor(issue: z.core.$ZodIssue, root: unknown, parent: Path): Repair[] | undefined {
  const path = [...parent, ...issue.path];
  if (issue.code === 'invalid_type') {
    const value = convert(path.reduce(read, root), issue.expected);
    return value === undefined ? undefined : [{ path, value }];
  }
  if (issue.code !== 'invalid_union') return undefined;
  for (const arm of issue.errors) {
    const repairs = arm.map((inner) => repairsFor(inner, root, path));
    if (repairs.every((repair) => repair !== undefined)) return repairs.flat();
  }
  return undefined;
}

/** Converts only from JSON, never back, so that repairs come to an end. */
function convert(value: unknown, expected: string): unknown {
  // zod reports a set's members at the set's own path.
  if (value instanceof Set && expected !== 'set') {
    const members = [...value].map((member) => convert(member, expected));
    return members.length > 0 && !members.includes(undefined) ? new Set(members) : undefined;
  }
  if (expected === 'date') return typeof value === 'string' ? parseDate(value) : undefined;
  if (expected === 'set') return Array.isArray(value) ? new Set(value) : undefined;
  if (expected === 'map') return isPlain(value) ? new Map(Object.entries(value)) : undefined;
  // Parsing is quadratic in the number of digits.
  const isInteger = Number.isSafeInteger(value) || (typeof value === 'string' && /^-?\d{1,1000}$/.test(value));
  return expected === 'bigint' && isInteger ? BigInt(value as string | number) : undefined;
}

function parseDate(text: string): Date | undefined {
  const [, day, zone] = ISO_DATE.exec(text) ?? [];
  // Date would take 30 February for a day in March.
  if (day === undefined || new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  // Scripts live in UTC, whatever the host's zone.
  const date = new Date(text.includes('T') && !zone ? `${text}Z` : text);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
}

function read(container: unknown, key: PropertyKey): unknown {
  if (container instanceof Map) return container.get(key);
  return Object.hasOwn(Object(container), key) ? (container as Record<PropertyKey, unknown>)[key] : undefined;
}

function replace(container: unknown, [key, ...rest]: Path, value: unknown, copies: Set<unknown>): unknown {
  if (key === undefined) return value;
  const copy = copies.has(container) ? (container as object) : shallowCopy(container as object);
  copies.add(copy);
  const child = replace(read(copy, key), rest, value, copies);
  return copy instanceof Map ? copy.set(key, child) : Object.defineProperty(copy, key, { value: child });
}

function shallowCopy(container: object): object {
  if (container instanceof Map) return new Map(container);
  return Array.isArray(container) ? [...container] : { ...container };
}
