// Builds the names of declared types. Each name ends in Input, Output or Shape, perhaps followed by a number, so that
// it cannot collide with a built-in type.
import { SCRIPTS_MODULE } from './scripts-module.js';

const MAX_BASE_NAME_LENGTH = 60;

/** Splits a name into its words, whatever its style: 'getUserID', 'get_user_id' or 'get-user-id'. */
export const splitWords = (name: string): string[] =>
  name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{L}\p{M}]+|\p{N}+/gu) ?? [];

/** Turns any name into the start of a type name: 'get-user' becomes 'GetUser'. */
export function toBaseName(name: string): string {
  // Only ASCII is kept, because it is legal under every compiler target.
  const words = splitWords(name.normalize('NFKD').replace(/\p{M}/gu, '')).filter((word) => /^[a-z\d]+$/i.test(word));
  const pascalCase = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase()).join('');
  return (/^[A-Z]/.test(pascalCase) ? pascalCase : `Tool${pascalCase}`).slice(0, MAX_BASE_NAME_LENGTH);
}

export const toModuleBaseName = (module: string) => (module === SCRIPTS_MODULE ? 'Script' : toBaseName(module));

/** Returns `preferred`, with a number after it if that name is taken, and adds the result to `taken`. */
export function reserveName(taken: Set<string>, preferred: string): string {
  let name = preferred;
  for (let number = 2; taken.has(name); number++) name = `${preferred}${number}`;
  taken.add(name);
  return name;
}

// A module is printed before the other modules of its set are known, so its type names may still have to change. Each
// one is printed as a placeholder, between NUL characters. syntax.ts never prints a NUL in a comment or a string.

export const toPlaceholder = (name: string) => `\0${name}\0`;

/** Returns the type names that the placeholders in `text` stand for. */
export const findPlaceholders = (text: string) => text.split('\0').filter((_, index) => index % 2 === 1);

/** Replaces each placeholder with its type's final name. */
export const fillPlaceholders = (text: string, renames: ReadonlyMap<string, string>) =>
  text.replace(/\0(\w+)\0/g, (_, name: string) => renames.get(name) ?? name);
