import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { Failure } from '../failure.js';

const ADVICE: Record<string, string> = {
  InvalidEscapeCharacter: ' In JSON, each backslash of a path is written twice.',
  InvalidUnicode: ' In JSON, each backslash of a path is written twice.',
  InvalidSymbol: ' Names and strings need straight double quotes.',
};

/** JSON with comments and trailing commas. An error does not quote the line, which may hold a secret. */
export function parseJson(file: string, text: string): unknown {
  if (text.trim() === '') throw new Failure(`${file}: it is empty.`);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;

  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const code = printParseErrorCode(first.error);
  const problem = code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();
  const invisible = /^\s/.test(text.slice(first.offset)) && ' There is an unusual kind of space here: type it again.';
  const place = `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new Failure(`${place}: not valid JSON (${problem}).${invisible || (ADVICE[code] ?? '')}`);
}
