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
}

/** The start of a cell that a spreadsheet would run as a formula. A plain negative number is harmless. */
const FORMULA = /^(?!-\d+(?:[.,]\d+)?$)(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

/** Returns the rows as objects of strings or, without a header, as arrays of strings. */
function parse(text: unknown, { header = true, delimiter }: CsvOptions = {}): unknown[] {
  if (typeof text !== 'string') throw new TypeError('csv.parse takes the text of a CSV file.');
  // Papa Parse takes only one kind of line ending from a file.
  const { data, errors, meta } = Papa.parse<object>(text.replace(/\r\n?/g, '\n'), {
    header,
    ...(delimiter !== undefined && { delimiter }),
    delimitersToGuess: [',', ';', '\t'],
    skipEmptyLines: true,
  });
  const error = errors.find(({ type, code }) => type === 'Quotes' || code === 'TooManyFields');
  if (error) {
    // Only its errors about fields leave the header out of the count.
    const row = (error.row ?? 0) + (error.type === 'Quotes' ? 1 : 2);
    throw new SyntaxError(`csv.parse failed at row ${row}: ${error.message}.`);
  }
  if (!header) return data;
  // Some programs leave out the empty cells at the end of a row.
  const emptyRow = Object.fromEntries((meta.fields ?? []).map((name) => [name, '']));
  return data.map((row) => ({ ...emptyRow, ...row }));
}

/** Writes rows that are objects, or arrays. */
function stringify(given: unknown, { header = true, delimiter = ',', columns }: CsvOptions = {}): string {
  const rows = toJson(given, 'rows');
  if (!Array.isArray(rows) || !(rows.every(isRecord) || rows.every(Array.isArray))) {
    throw new TypeError('csv.stringify takes an array of objects, or an array of arrays.');
  }
  const names = rows.some(Array.isArray) ? columns : chooseColumns(rows as Record<string, Json>[], columns);
  const readCells = (row: object) =>
    Array.isArray(row) ? row : (names ?? []).map((name) => (Object.hasOwn(row, name) ? Reflect.get(row, name) : null));
  const lines = (rows as object[]).map((row) => readCells(row).map(formatCell));
  return Papa.unparse(header && names?.length ? [names, ...lines] : lines, { delimiter, escapeFormulae: FORMULA });
}

/** Refuses a column that no row has, because a misspelt name would give a blank column and no error. */
function chooseColumns(rows: Record<string, Json>[], columns: string[] | undefined): string[] {
  const fields = new Set(rows.flatMap((row) => Object.keys(row)));
  const unknown = columns?.find((name) => !fields.has(name));
  if (unknown !== undefined && rows.length > 0) {
    throw new TypeError(`csv.stringify: no row has the column '${unknown}'. The rows have: ${[...fields].join(', ')}.`);
  }
  return columns ?? [...fields];
}

const formatCell = (value: Json) => (typeof value === 'object' && value !== null ? JSON.stringify(value) : value);

define(globalThis, { csv: { parse, stringify } });
