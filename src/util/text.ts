// Shortens text for messages and lists.
import { isRecord, type Json } from '../../sandbox/json.js';

/** Keeps the first `maxChars` characters, and appends `marker` if there were more. The result is well-formed Unicode. */
export function truncate(text: string, maxChars: number, marker = '…'): string {
  return (text.length > maxChars ? text.slice(0, maxChars) + marker : text).toWellFormed();
}

/** Replaces the middle of a long text with a note, because its start and its end are usually the parts that matter. */
export function truncateMiddle(text: string, maxChars: number, advice = ''): string {
  if (text.length <= maxChars) return text;
  const note = (count: number) => `\n[… ${count} characters were cut here.${advice && ` ${advice}`} …]\n`;
  const kept = Math.max(0, maxChars - note(text.length).length);
  const tail = Math.floor(kept / 4);
  return text.slice(0, kept - tail) + note(text.length - kept) + text.slice(text.length - tail);
}

/** Keeps at most the last `maxChars` characters, and no part of a word that is cut. */
export function keepLastWords(text: string, maxChars: number): string {
  return text.length > maxChars ? text.slice(-maxChars - 1).replace(/^\S*\s?/, '') : text;
}

/** Truncates text and puts it on one line, so that text from a tool cannot pose as another entry of a list. */
export function toOneLine(text: string, maxChars: number): string {
  return truncate(text, maxChars).replace(/\s+/g, ' ');
}

/** Returns the start of a value's JSON on one line. Only that start is serialised, because the value may be huge. */
export function previewJson(value: Json, maxChars: number): string {
  const start = <Part extends string | unknown[]>(part: Part) => part.slice(0, maxChars) as Part;
  let charsLeft = maxChars;
  const text = JSON.stringify(value, (_, part: Json) => {
    if (charsLeft < 0) return undefined;
    charsLeft -= typeof part === 'string' ? part.length + 1 : 1;
    if (isRecord(part)) return Object.fromEntries(start(Object.keys(part)).map((key) => [start(key), part[key]]));
    return typeof part === 'string' || Array.isArray(part) ? start(part) : part;
  });
  return toOneLine(text, maxChars);
}
