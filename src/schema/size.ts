const LARGE_CHARS = 10_000;

/** A large value can have millions of mistakes, and listing them would hold the host, so only the first is looked for. */
export function isLarge(value: unknown): boolean {
  return sizeOf(value, LARGE_CHARS) > LARGE_CHARS;
}

/** About the length of a value's JSON. Counting stops once it is over `enough`. */
export function sizeOf(value: unknown, enough = Infinity): number {
  if (typeof value === 'string') return value.length + 3;
  if (typeof value !== 'object' || value === null) return 3;
  let size = 3;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && size <= enough; index++) size += sizeOf(value[index], enough - size);
    return size;
  }
  // A tool's result may hold a Buffer, or an object whose getters do work.
  if (Object.getPrototypeOf(value) !== Object.prototype) return size;
  for (const key in value) {
    if (size > enough) break;
    size += key.length + 3 + sizeOf(Reflect.get(value, key), enough - size);
  }
  return size;
}
