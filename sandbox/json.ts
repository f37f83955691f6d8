// Shared by the host and the guest, which each run their own copy. Converts values to JSON.
// Where JSON.stringify would silently produce {} or null, this keeps the data or throws an error that names the path.

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** Validators and JSON.stringify are recursive, so nesting is limited to far less than would overflow the stack. */
export const MAX_DEPTH = 200;

export type Path = readonly PropertyKey[];

/** Formats a path as a script would write it: `orders[0].total`. */
export function formatPath(root: string, path: Path): string {
  return path.reduce<string>((text, key) => {
    if (typeof key === 'number') return `${text}[${key}]`;
    const name = String(key);
    return /^[A-Za-z_$][\w$]*$/.test(name) ? `${text}.${name}` : `${text}[${JSON.stringify(name.slice(0, 100))}]`;
  }, root);
}

/** A value cannot be converted to JSON. `tooDeep` is set if the reason is that it is nested past `MAX_DEPTH`. */
export class NotJsonError extends TypeError {
  constructor(
    message: string,
    readonly tooDeep = false,
  ) {
    super(message);
  }
}

export const CIRCULAR = 'refers back to an object that contains it, which JSON cannot hold';
export const AMBIGUOUS_KEYS =
  'is a Map whose keys do not make distinct strings: spread it into an array of pairs first';

export function createTooDeepError(root: string, path: Path): NotJsonError {
  return new NotJsonError(`${formatPath(root, path.slice(0, 3))}… is nested more than ${MAX_DEPTH} deep`, true);
}

/**
 * Returns a JSON copy of `value`, or `undefined` for `undefined`. `root` names the value in errors.
 * `replace` is called for each part that has no JSON form. It returns a replacement, wrapped in an array so that
 * `undefined` can be one. If it returns nothing, a `NotJsonError` is thrown.
 */
export function toJson(
  value: unknown,
  root: string,
  replace?: (value: unknown) => [unknown] | undefined,
): Json | undefined {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];

  function replaceOrThrow(value: unknown, problem: string): Json | undefined {
    const replacement = replace?.(value);
    if (replacement) return convert(replacement[0]);
    throw new NotJsonError(`${formatPath(root, path)} ${problem}`);
  }

  function convert(value: unknown): Json | undefined {
    switch (typeof value) {
      case 'string':
      case 'boolean':
      case 'undefined':
        return value;
      case 'number':
        return Number.isFinite(value) ? value : replaceOrThrow(value, `is ${value}, which JSON cannot hold`);
      case 'bigint':
        return String(value);
      case 'object':
        return value === null ? null : convertObject(value);
      default:
        return replaceOrThrow(value, `is a ${typeof value}, which JSON cannot hold`);
    }
  }

  function convertObject(value: object): Json | undefined {
    if (ancestors.includes(value)) return replaceOrThrow(value, CIRCULAR);
    if (ancestors.length >= MAX_DEPTH) throw createTooDeepError(root, path);
    ancestors.push(value);
    const json = Array.isArray(value) ? convertItems(value) : convertNonArray(value);
    ancestors.pop();
    return json;
  }

  function convertNonArray(value: object): Json | undefined {
    const form = findJsonForm(value);
    if (!form) return convertFields(value);
    if (form.kind === 'fields') return convertFields(form.fields);
    if (form.kind === 'map') return convertMap(form.map);
    if (form.kind === 'items') return convertItems([...form.items]);
    if (form.kind === 'bytes') return toBase64(form.bytes);
    return form.kind === 'none' ? replaceOrThrow(value, form.problem) : convert(form.value);
  }

  function convertMap(map: Map<unknown, unknown>): Json | undefined {
    const fields: Record<string, unknown> = Object.create(null);
    for (const [key, value] of map) if (!addMapEntry(fields, key, value)) return replaceOrThrow(map, AMBIGUOUS_KEYS);
    return convertFields(fields);
  }

  function convertItems(items: readonly unknown[]): Json[] {
    const json: Json[] = [];
    const last = path.push(0) - 1;
    for (let index = 0; index < items.length; index++) {
      path[last] = index;
      json.push(convert(items[index]) ?? null);
    }
    path.pop();
    return json;
  }

  function convertFields(fields: object): Json {
    // A spread is the fastest copy, and makes `__proto__` an own field like any other.
    const json: Record<string, unknown> = { ...fields };
    for (const key of Object.keys(json)) {
      const field = json[key];
      if (typeof field === 'string' || typeof field === 'boolean' || Number.isFinite(field)) continue;
      path.push(key);
      const converted = convert(field);
      path.pop();
      if (converted === undefined) delete json[key];
      else json[key] = converted;
    }
    return json as Json;
  }

  return convert(value);
}

/** What is converted in place of an object. */
export type JsonForm =
  | { kind: 'fields'; fields: object }
  | { kind: 'map'; map: Map<unknown, unknown> }
  | { kind: 'items'; items: Iterable<unknown> }
  | { kind: 'bytes'; bytes: Uint8Array }
  | { kind: 'value'; value: unknown }
  | { kind: 'none'; problem: string };

/** Takes an object other than an array. Returns `undefined` if its JSON form is simply its own fields. */
export function findJsonForm(value: object): JsonForm | undefined {
  const { toJSON } = value as { toJSON?: unknown };
  if (Object.getPrototypeOf(value) === Object.prototype && typeof toJSON !== 'function') return undefined;

  if (value instanceof Date && Number.isNaN(value.getTime())) return { kind: 'none', problem: 'is an invalid Date' };
  if (value instanceof ArrayBuffer) return { kind: 'bytes', bytes: new Uint8Array(value) };
  if (value instanceof Uint8Array) return { kind: 'bytes', bytes: value };
  if (value instanceof DataView) {
    return { kind: 'bytes', bytes: new Uint8Array(value.buffer, value.byteOffset, value.byteLength) };
  }
  if (typeof toJSON === 'function') return { kind: 'value', value: toJSON.call(value) };
  if (value instanceof Map) return { kind: 'map', map: value };
  if (value instanceof Set || ArrayBuffer.isView(value)) return { kind: 'items', items: value as Set<unknown> };
  if (value instanceof Error) return { kind: 'fields', fields: { ...value, name: value.name, message: value.message } };
  if (value instanceof Promise) return { kind: 'none', problem: 'is a Promise: await it first' };

  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag === 'RegExp' || tag === 'URLSearchParams') return { kind: 'value', value: String(value) };
  if (tag === 'String' || tag === 'Number' || tag === 'Boolean' || tag === 'BigInt') {
    return { kind: 'value', value: value.valueOf() };
  }
  if (Symbol.iterator in value && 'next' in value) {
    return { kind: 'none', problem: 'is an iterator: spread it into an array first' };
  }
  // Objects such as a WeakMap keep their contents in internal slots, so copying their fields would produce {}.
  if (tag !== 'Object' && Object.keys(value).length === 0) {
    return { kind: 'none', problem: `is a ${tag}, which JSON cannot hold` };
  }
  return undefined;
}

/** Adds a Map's entry to an object that has no prototype. Returns false if the key makes no string of its own. */
export function addMapEntry(fields: Record<string, unknown>, key: unknown, value: unknown): boolean {
  if (Object(key) === key || typeof key === 'symbol' || String(key) in fields) return false;
  fields[String(key)] = value;
  return true;
}

function toBase64(bytes: Uint8Array): string {
  // The bytes are converted in chunks, because a call can take only a limited number of arguments.
  let binary = '';
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
  }
  return btoa(binary);
}

/** Deep-copies a value that is already JSON. Strings are shared, so the time depends only on its structure. */
export function copyJson<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyJson) as T;
  if (!isRecord(value)) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const key of Object.keys(copy)) copy[key] = copyJson(copy[key]);
  return copy as T;
}

/** Sets a field, also if its name is `__proto__`, which an assignment would take for the prototype. */
export function setField(target: Record<string | number, unknown>, key: string | number, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}

/** Returns whether a value is an object other than an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
