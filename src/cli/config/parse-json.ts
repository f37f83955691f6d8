// Parses a JSON config file, which may have comments and trailing commas.
import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { CliError } from '../errors.js';

/** An error names the line and column, but does not quote the line, which may hold a secret. */
export function parseJson(file: string, text: string): unknown {
  if (text.trim() === '') throw new CliError(`${file}: it is empty.`);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [firstError] = errors;
  if (!firstError) {
    refuseRepeatedGatewayKeys(file, text);
    return value;
  }

  const lines = text.slice(0, firstError.offset).split(/\r\n?|\n/);
  const code = printParseErrorCode(firstError.error);
  const problem = code.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();
  const location = `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  throw new CliError(`${location}: not valid JSON (${problem}).${suggestFix(code, text.charAt(firstError.offset))}`);
}

/** Only the last of two equal keys is kept, so in the `gateway` section a repeated key could drop a restriction. */
function refuseRepeatedGatewayKeys(file: string, text: string): void {
  const linesByPath = new Map<string, number>();
  visit(text, {
    onObjectProperty(key, _offset, _length, line, _column, getParentPath) {
      const path = [...getParentPath(), key];
      if (path[0] !== 'gateway') return;
      const firstLine = linesByPath.get(JSON.stringify(path));
      if (firstLine !== undefined) {
        throw new CliError(`${file}:${line + 1}: this repeats a key of line ${firstLine + 1}. Merge the two entries.`);
      }
      linesByPath.set(JSON.stringify(path), line);
    },
  });
}

function suggestFix(code: string, char: string): string {
  if (code === 'InvalidEscapeCharacter' || code === 'InvalidUnicode') return ' Write each backslash of a path twice.';
  if (code !== 'InvalidSymbol') return '';
  if (char === '`') return ' Remove the Markdown fence around it.';
  if (/[\s\p{Cf}]/u.test(char)) return ' There is an invisible character here, as pasted text may have: delete it.';
  return ' Names and strings need straight double quotes.';
}
