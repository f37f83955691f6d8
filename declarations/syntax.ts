// Pieces of TypeScript, made from text that may hold anything.

/** One space, which tokenizers join to the next word. Two would cost a token on every line. */
const INDENT = ' ';

export const quote = (text: string) =>
  `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|['\u2028\u2029]/g, escapeForQuotes)}'`;

const ESCAPES: Record<string, string> = { '\\"': '"', "'": "\\'", '\u2028': '\\u2028', '\u2029': '\\u2029' };
const escapeForQuotes = (text: string) => ESCAPES[text] ?? text;

export const propertyKey = (name: string) => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name));

export const commented = (note: string, code: string, gap = '\n') => [comment(note), code].filter(Boolean).join(gap);

export const block = (members: readonly string[]) =>
  `${['{', ...members].join('\n').replaceAll('\n', `\n${INDENT}`)}\n}`;

/** Text from a schema or a server as a comment that it cannot get out of. */
function comment(text: string): string {
  const lines = text
    .toWellFormed()
    .split(/[\n\r\u2028\u2029]/)
    .map((line) => line.replace(/[\s\p{Cc}]+/gu, ' ').trim())
    .filter(Boolean);
  return lines.length === 0 ? '' : `/** ${lines.join('\n').replaceAll('*/', '*\\/')} */`;
}
