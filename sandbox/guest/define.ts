const { defineProperty, keys } = Object;

/** Adds members as the language adds its own: writable, and not enumerable. */
export function define(target: object, members: Record<string, unknown>): void {
  for (const name of keys(members)) {
    defineProperty(target, name, { value: members[name], writable: true, enumerable: false, configurable: true });
  }
}
