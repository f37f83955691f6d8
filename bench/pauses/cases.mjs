// Defines the largest values of each kind that the default limits allow.
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { z } from 'zod';
import { ModuleError } from '../glovebox.mjs';

const NUMBERS = 'new Array(499_000).fill(0)';
const EMPTY_ROWS = 'new Array(249_000).fill({})';
const ROWS = "Array.from({ length: 99_000 }, (_, id) => ({ id, name: 'n'.repeat(60), total: 1, paid: true }))";
const DICTIONARY = "Object.fromEntries(Array.from({ length: 49_000 }, (_, id) => ['k' + id, 0]))";

const buildTenFields = (field) => Object.fromEntries([...'abcdefghij'].map((name) => [name, field]));
const buildArraySchema = (items) => ({ type: 'array', items });

/** Each case is an inputSchema, and the code that makes the input. */
export const INPUTS = {
  'a long string': [z.string(), "'€'.repeat(5e6)"],
  'a table, JSON Schema': [buildArraySchema({ type: 'object', required: ['id'] }), ROWS],
  'a table': [z.array(z.object({ id: z.number(), name: z.string(), total: z.number(), paid: z.boolean() })), ROWS],
  'a dictionary': [z.record(z.string(), z.number()), DICTIONARY],
  'the last arm of a union': [z.array(z.union([z.string(), z.boolean(), z.object({}), z.number()])), NUMBERS],
  'defaults, zod': [z.array(z.object(buildTenFields(z.string().default('x')))), EMPTY_ROWS],
  'defaults, JSON Schema': [buildArraySchema({ properties: buildTenFields({ default: 'x' }) }), EMPTY_ROWS],
  'broken bounds, zod': [z.array(z.number().min(1)), NUMBERS],
  'broken bounds, JSON Schema': [buildArraySchema({ minimum: 1 }), NUMBERS],
  'missing fields, zod': [z.array(z.object(buildTenFields(z.string()))), EMPTY_ROWS],
  'missing fields, Valibot': [toStandardJsonSchema(v.array(v.object(buildTenFields(v.string())))), EMPTY_ROWS],
  'broken formats, Valibot': [toStandardJsonSchema(v.array(v.pipe(v.string(), v.email()))), "Array(499_000).fill('x')"],
  'wrong keys, zod': [z.record(z.uuid(), z.number()), DICTIONARY],
  'an intersection': [z.looseObject({}).and(z.record(z.string(), z.number())), DICTIONARY],
  'a strict intersection': [z.strictObject({}).and(z.strictObject({})), DICTIONARY],
  'async refinements, kept': [z.array(z.number().refine(async (n) => n === 0)), NUMBERS],
  'async refinements, broken': [z.array(z.number().refine(async (n) => n > 0)), NUMBERS],
};

/** Each case is an input, and how many times to send it so that the paused run is nearly `maxStoredBytes`. */
export const STORED = {
  text: ["'x'.repeat(4e6) + '€'", 8],
  tables: [ROWS, 2],
  'empty rows': [EMPTY_ROWS, 3],
};

/** Each case is a value that the script both returns and leaves in `state`, as large as `maxJournalBytes` allows. */
export const RETURNED = {
  'a table': ROWS.replace('99_000', '140_000'),
  'empty rows': 'new Array(900_000).fill({})',
  'a dictionary': DICTIONARY.replace('49_000', '190_000'),
};

const buildList = (length, buildItem) => Array.from({ length }, (_, index) => buildItem(index));
const buildRows = () => buildList(280_000, (id) => ({ id, name: 'n'.repeat(60), total: 1, paid: true }));
const buildEntries = (count) => buildList(count, (id) => [`k${id}`, 0]);
export const buildDictionaryText = (count) => `{${buildList(count, (id) => `"k${id}":0`).join()}}`;
export const buildDictionary = (count = 500_000) => JSON.parse(buildDictionaryText(count));
const nest = (depth, value) => (depth === 0 ? value : { inner: nest(depth - 1, value) });

export const SECRETS = Object.fromEntries(buildList(20, (id) => [`KEY_${id}`, `secret/${id}+key`]));
const ROW = z.object({ id: z.number(), name: z.string(), total: z.number(), paid: z.boolean() });
const DICTIONARY_SCHEMA = { type: 'object', additionalProperties: { type: 'number' } };

/** Each case makes a result, or an error to throw. It may have an outputSchema. */
export const RESULTS = {
  'a table': [buildRows],
  'a table, zod': [buildRows, z.array(ROW)],
  'a table, JSON Schema': [buildRows, buildArraySchema({ properties: { name: { pattern: '^n' } } })],
  'a table, nested deep': [() => nest(190, buildRows())],
  numbers: [() => new Array(15e6).fill(0)],
  'empty rows': [() => new Array(5e6).fill({})],
  'a long string': [() => '€"'.repeat(6e6)],
  bytes: [() => Buffer.alloc(23e6)],
  'a Map of 500,000 keys': [() => new Map(buildEntries(500_000))],
  '500,000 keys': [buildDictionary],
  '500,000 keys, zod': [buildDictionary, z.record(z.string(), z.number())],
  '500,000 keys, JSON Schema': [buildDictionary, DICTIONARY_SCHEMA],
  '500,000 wrong keys, zod': [buildDictionary, z.record(z.uuid(), z.number())],
  '500,000 wrong values, Valibot': [buildDictionary, toStandardJsonSchema(v.record(v.string(), v.string()))],
  '500,000 wrong values, JSON Schema': [buildDictionary, { type: 'object', additionalProperties: false }],
  '2,200,000 keys': [() => buildDictionary(2_200_000)],
  'a failure with a table': [() => ({ success: false, rows: buildRows() })],
  'a failure full of secrets': [() => ({ success: false, error: SECRETS.KEY_1.repeat(2e6) })],
  'an error with a long message': [() => ModuleError.apiError('secret/'.repeat(4e6))],
  'an error with 500,000 keys': [() => ModuleError.apiError('No.', buildDictionary())],
};

const toTextContent = (text) => [{ type: 'text', text }];
const withTextCopy = (structuredContent, copied = structuredContent) => ({
  structuredContent,
  content: toTextContent(JSON.stringify(copied)),
});

/** Each case makes the result of an MCP server's tool. It may have a pinned schema. */
export const SERVER_RESULTS = {
  '2,200,000 keys, pinned': [() => ({ content: toTextContent(buildDictionaryText(2_200_000)) }), { type: 'object' }],
  '500,000 keys and their copy': [() => withTextCopy(buildDictionary())],
  'a table and its copy': [() => withTextCopy({ result: buildRows() }, buildRows())],
};
