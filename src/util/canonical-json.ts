export const isObjectOrArray = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Returns the same text for equal JSON values, whatever their key order. Stored runs hold hashes of it, so it must not change. */
export function toCanonicalJson(root: unknown): string {
  // Calls of `JSON.stringify` take most of the time, so each key is quoted once, and numbers and booleans need none.
  const quotedKeys = new Map<string, string>();

  function writeField(object: object, key: string): string {
    if (!quotedKeys.has(key)) quotedKeys.set(key, JSON.stringify(key));
    return `${quotedKeys.get(key)}:${write(Reflect.get(object, key))}`;
  }

  function write(value: unknown): string {
    if (typeof value === 'boolean' || Number.isFinite(value)) return String(value);
    if (!isObjectOrArray(value)) return JSON.stringify(value ?? null);
    if (Array.isArray(value))
      return value.some(isObjectOrArray) ? `[${value.map(write).join()}]` : JSON.stringify(value);
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => writeField(value, key)).join()}}`;
  }

  return write(root);
}
