// Untrusted (guest). Defines `csv`, on Papa Parse.
import Papa from 'papaparse';
import { isRecord, type Json, toJson } from '../../json.js';
import { define } from '../define.js';

interface CsvOptions {
  /** Whether the first line names the columns. Default true. */
  header?: boolean;
  delimiter?: string;
  /** The columns to write, in order. */
  columns?: string[];
  /** Whether to start the text with a byte order mark, without which Excel does not read it as UTF-8. */
  bom?: boolean;
}

/** The start of a cell that a spreadsheet would run as a formula. A plain negative number is harmless. */
const FORMULA = /^(?!-\d+(?:[.,]\d+)?$)(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

const DELIMITERS = [',', ';', '\t'];
/** Excel takes the delimiter from a first line such as `sep=;`. */
const DELIMITER_LINE = /^\ufeff?sep=(.)\n/i;
const HEADER_ADVICE = 'If that is not the header, or not the delimiter, pass `{ header: false }` or `{ delimiter }`.';

/** Returns the rows as objects of strings or, without a header, as arrays of strings. */
function parse(given: unknown, options?: CsvOptions): unknown[] {
  if (typeof given !== 'string') throw new TypeError('csv.parse takes the text of a CSV file.');
  const { header = true, delimiter } = checkOptions('parse', options);
  // Papa Parse takes only one kind of line ending from a file.
  const whole = given.replace(/\r\n?/g, '\n');
  const [delimiterLine = '', declared] = DELIMITER_LINE.exec(whole) ?? [];
  const text = whole.slice(delimiterLine.length);
  const { data, errors } = Papa.parse<string[]>(text, {
    // Given '', Papa Parse guesses from the first ten rows.
    delimiter: delimiter ?? declared ?? (header ? findHeaderDelimiter(text) : ''),
    delimitersToGuess: DELIMITERS,
    skipEmptyLines: 'greedy',
  });
  const error = errors.find(({ type }) => type === 'Quotes');
  if (error) throw new SyntaxError(`csv.parse failed at row ${(error.row ?? 0) + 1}: ${error.message}.`);
  return header ? toObjects(data) : data;
}

/** Only the header is looked at, because the other rows may have decimal commas, or lack their last cells. */
function findHeaderDelimiter(text: string): string {
  const start = text.trimStart().slice(0, 10_000);
  const counts = DELIMITERS.map((delimiter) => Papa.parse<string[]>(start, { delimiter, preview: 1 }).data[0]?.length);
  const most = Math.max(...counts.map((count) => count ?? 0));
  // In a tie, the comma is the likeliest to be part of a name.
  return (most > 1 && DELIMITERS[counts.lastIndexOf(most)]) || ',';
}

function toObjects([firstRow = [], ...rows]: string[][]): Record<string, string>[] {
  const names = firstRow.map((name) => name.trim());
  const filled = new Set<number>();
  for (const [index, row] of rows.entries()) {
    for (const [column, cell] of row.entries()) {
      if (cell === '') continue;
      filled.add(column);
      if (column < names.length) continue;
      const problem = `Too many fields: it has ${row.length}, and the first row has ${names.length}`;
      throw new SyntaxError(`csv.parse failed at row ${index + 2}: ${problem}. ${HEADER_ADVICE}`);
    }
  }
  // A delimiter at the end of each line makes a column with no name and no values.
  const columns = [...names.entries()].filter(([column, name]) => name !== '' || filled.has(column));
  // One column with no name is usual for row labels. More than one means a title above the header.
  if (columns.filter(([, name]) => name === '').length > 1) {
    throw new SyntaxError(`csv.parse: the first row leaves several columns without a name. ${HEADER_ADVICE}`);
  }
  const keys = numberDuplicates(columns.map(([, name]) => name));
  // Some programs leave out the empty cells at the end of a row.
  return rows.map((row) => Object.fromEntries(columns.map(([column], index) => [keys[index], row[column] ?? ''])));
}

/** Renames a second `a` to `a_1`, or to the next such name that no column has. */
function numberDuplicates(names: string[]): string[] {
  const original = new Set(names);
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = (lastNumbers.get(name) ?? -1) + 1;
    while (number > 0 && original.has(`${name}_${number}`)) number++;
    lastNumbers.set(name, number);
    return number === 0 ? name : `${name}_${number}`;
  });
}

/** Writes rows that are objects, or arrays. */
function stringify(given: unknown, options?: CsvOptions): string {
  const { header = true, delimiter = ',', columns, bom } = checkOptions('stringify', options);
  if (columns !== undefined && !(Array.isArray(columns) && columns.every((name) => typeof name === 'string'))) {
    throw new TypeError('csv.stringify takes `columns` as an array of names.');
  }
  const rows = toJson(given, 'rows');
  if (!Array.isArray(rows) || !(rows.every(isRecord) || rows.every(Array.isArray))) {
    throw new TypeError('csv.stringify takes an array of objects, or an array of arrays.');
  }
  const names = rows.some(Array.isArray) ? columns : chooseColumns(listFields(given, rows as object[]), columns);
  const readCells = (row: object) =>
    Array.isArray(row) ? row : (names ?? []).map((name) => (Object.hasOwn(row, name) ? Reflect.get(row, name) : null));
  const lines = (rows as object[]).map((row) => readCells(row).map(formatCell));
  const text = Papa.unparse(header && names?.length ? [names, ...lines] : lines, {
    delimiter,
    escapeFormulae: FORMULA,
  });
  return bom ? `\ufeff${text}` : text;
}

/** JSON drops a field that is `undefined`. It still gets its column, so that the data does not decide the layout. */
function listFields(given: unknown, rows: object[]): Set<string> {
  const listKeys = (row: object, index: number) => {
    const original: unknown = Array.isArray(given) ? given[index] : undefined;
    const isPlain = isRecord(original) && original.constructor === Object && !('toJSON' in original);
    return Object.keys(isPlain ? original : row);
  };
  return new Set(rows.flatMap(listKeys));
}

/** Refuses a column that no row has, because a misspelt name would give a blank column and no error. */
function chooseColumns(fields: Set<string>, columns: string[] | undefined): string[] {
  const unknown = columns?.find((name) => !fields.has(name));
  if (unknown !== undefined && fields.size > 0) {
    throw new TypeError(`csv.stringify: no row has the column '${unknown}'. The rows have: ${[...fields].join(', ')}.`);
  }
  return columns ?? [...fields];
}

const formatCell = (value: Json) => (typeof value === 'object' && value !== null ? JSON.stringify(value) : value);

/** Other keys are let through, because models pass those of other CSV libraries, such as `skipEmptyLines`. */
function checkOptions(name: string, options: CsvOptions = {}): CsvOptions {
  if (!isRecord(options))
    throw new TypeError(`csv.${name} takes its options as an object, such as { delimiter: ';' }.`);
  const { delimiter = ',' } = options as CsvOptions;
  // Papa Parse would silently use a comma instead.
  if (typeof delimiter !== 'string' || !/^[^"\r\n\ufeff]+$/.test(delimiter)) {
    throw new TypeError(`csv.${name} takes a \`delimiter\` that is text, with no quote or line break.`);
  }
  return options;
}

define(globalThis, { csv: { parse, stringify } });
