// Shows untrusted text. A character that cannot be seen, or that reorders its neighbours, is shown as its escape.
import type { ComponentChildren } from 'preact';

/**
 * Controls, format characters such as the bidirectional ones, characters that fonts leave blank, and every space but the
 * plain one. Tabs and line ends are kept.
 */
const INVISIBLE = /((?:(?![\t\n ]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{DI}\u2800\u{1d159}]){1,1000})/gu;
/** Past this many, the escapes are plain text, as an element for each would make the page slow. */
const MAX_MARKS = 500;

/** Writes each UTF-16 unit as `\uXXXX`, which means the same in a string of JSON or JavaScript. */
export function toEscapes(text: string): string {
  return text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const hasInvisible = (text: string) => text.search(INVISIBLE) !== -1;

export const escapeInvisible = (text: string) => text.replace(INVISIBLE, toEscapes);

export function markInvisible(text: string): ComponentChildren {
  if (!hasInvisible(text)) return text;
  const parts = text.split(INVISIBLE);
  if (parts.length > 2 * MAX_MARKS) return escapeInvisible(text);
  return parts.map((part, index) =>
    index % 2 === 0 ? part : <mark title="Invisible characters">{toEscapes(part)}</mark>,
  );
}

/** The text is isolated, so that right-to-left letters in it cannot move the text around it. */
export function Text({ children }: { children: string }) {
  return <bdi dir="ltr">{markInvisible(children)}</bdi>;
}

export function User({ scope }: { scope: string | undefined }) {
  return scope === undefined ? <span class="muted">no user</span> : <Text>{scope}</Text>;
}
