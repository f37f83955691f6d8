// Tests the types, comments and names that schemas become.
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { buildModuleTemplate, ModuleSet } from '../../declarations/index.js';
import { compile } from './compiler.js';

const createModuleSet = (...modules) => new ModuleSet(modules.map(buildModuleTemplate));
const printTypes = (...tools) => createModuleSet({ name: 'm', tools }).declared[0].types;
const printInputType = (input) => printTypes({ name: 't', input });
const flat = (text) => text.replace(/\s+/g, ' ');
const object = (properties, more) => ({ type: 'object', properties, ...more });
const string = { type: 'string' };
const number = { type: 'number' };

describe('a schema becomes a type', () => {
  it.each([
    ['a list of types', { type: ['string', 'integer', 'null'] }, 'string | number | null'],
    ['nullable', { type: 'string', nullable: true }, 'string | null'],
    ['an enum with a repeat', { enum: ['a', "b'", 'a', -1, null] }, "'a' | 'b\\'' | -1 | null"],
    ['an enum that its type narrows', { type: 'string', enum: ['a', 1] }, "'a'"],
    ['a constant object', { const: { id: [1] } }, '{ id: [1] }'],
    ['true', true, 'any'],
    ['type any', { type: 'any' }, 'any'],
    ['false', false, 'never'],
    ['an array of a union', { type: 'array', items: { anyOf: [string, number] } }, '(string | number)[]'],
    ['a tuple', { type: 'array', prefixItems: [string, number], items: false, minItems: 1 }, '[string, number?]'],
    [
      'an older tuple',
      { type: 'array', items: [string], additionalItems: number, minItems: 1 },
      '[string, ...number[]]',
    ],
    ['a record', { type: 'object', additionalProperties: number }, '{ [key: string]: number }'],
    [
      'a record with known keys',
      { type: 'object', propertyNames: { enum: ['a'] }, additionalProperties: number },
      '{ a?: number }',
    ],
    ['a record by pattern', { type: 'object', patternProperties: { '^.*$': number } }, '{ [key: string]: number }'],
    ['a closed object', object({ a: string }), '{ a?: string }'],
    ['an open object', object({ a: string }, { additionalProperties: {} }), '{ a?: string; [key: string]: any }'],
    ['an object that only requires', { type: 'object', required: ['a'] }, '{ a: any; [key: string]: any }'],
    ['required on the property', object({ a: { ...string, required: true } }), '{ a: string }'],
    [
      'allOf',
      { allOf: [object({ a: string }), object({ b: number }, { required: ['a'] })] },
      '{ a: string; b?: number }',
    ],
    [
      'oneOf beside properties',
      object({ a: string, b: number }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
      '{ a: string; b?: number } | { a?: string; b: number }',
    ],
    [
      'a field under a condition',
      object({ a: string }, { if: { required: ['a'] }, else: object({ b: number }) }),
      '{ a?: string; b?: any }',
    ],
  ])('%s', (_, schema, expected) => {
    const output = object({ value: schema }, { required: ['value'] });
    expect(flat(printTypes({ name: 't', output }))).toBe(`interface TOutput { value: ${expected} }`);
  });

  it('names a recursive type, once for all the tools that have it', () => {
    const tree = () => ({
      ...object({ root: { $ref: '#/$defs/node' } }),
      $defs: { node: object({ children: { type: 'array', items: { $ref: '#/$defs/node' } } }) },
    });
    expect(printTypes({ name: 'a', input: tree() }, { name: 'b', input: tree() })).toBe(
      'interface NodeShape { children?: NodeShape[] }\ninterface AInput { root?: NodeShape }\ninterface BInput { root?: NodeShape }',
    );
    expect(printInputType(object({ next: { $ref: '#' } }))).toBe('interface TInput { next?: TInput }');
  });

  it('declares a repeated shape once', () => {
    const address = () => object({ street: string, city: string, country: string, zip: string });
    const types = printTypes(
      { name: 'a', input: object({ address: address() }) },
      { name: 'b', output: object({ to: address() }) },
    );
    expect(types.match(/street/g)).toHaveLength(1);
    expect(types).toContain('interface BOutput { to?: AddressShape }');
  });

  it('stays small where references double at every level, and survives a long chain', () => {
    const level = (index) =>
      object({ left: { $ref: `#/$defs/d${index + 1}` }, right: { $ref: `#/$defs/d${index + 1}` } });
    const chain = (length) => ({
      $ref: '#/$defs/d0',
      $defs: Object.fromEntries(
        Array.from({ length: length + 1 }, (_, index) => [`d${index}`, index < length ? level(index) : string]),
      ),
    });
    expect(printInputType(chain(60)).length).toBeLessThan(5000);
    expect(printInputType(chain(3000))).toContain('left?: any');
  });
});

describe('a comment', () => {
  it('has the description, format, bounds and default of an input', () => {
    const schema = object({
      count: { type: 'integer', description: 'How many', minimum: 1, maximum: 9, default: 3 },
      tags: { type: 'array', maxItems: 4, items: { type: 'string', pattern: '^#', description: 'A tag' } },
      old: { type: 'string', format: 'uri', deprecated: true },
    });
    expect(printInputType(schema)).toMatchInlineSnapshot(`
      "interface TInput {
       /** How many (integer, 1..9, default 3) */
       count?: number;
       /** (<=4 items) Each: A tag (pattern ^#) */
       tags?: string[];
       /** (uri) @deprecated */
       old?: string;
      }"
    `);
    expect(printTypes({ name: 't', output: schema })).not.toContain('default');
  });

  it("leaves out the noise in zod's JSON Schema", () => {
    const schema = z.toJSONSchema(z.object({ n: z.int(), at: z.iso.datetime(), to: z.email() }));
    expect(flat(printInputType(schema))).toBe(
      'interface TInput { /** (integer) */ n: number; /** (date-time) */ at: string; /** (email) */ to: string; }',
    );
  });

  it('is escaped, as string literals are, so that no text can break out of it', () => {
    const text = '*/ oops /* \\ \' " \0Name\0 \u2028 \r\n\ud800 **// *';
    const input = object({ [text]: { enum: [text], description: text, default: text, format: text } });
    const declarations = createModuleSet({
      name: text,
      description: text,
      tools: [{ name: text, description: text, input }],
    }).print();
    const key = JSON.stringify(text).replace('\u2028', '\\u2028');
    expect(compile([declarations, `modules[${key}][${key}]({ ${key}: ${key} });`]).flat()).toEqual([]);
  });
});

describe('a tool', () => {
  const printSignature = (tool) => createModuleSet({ name: 'm', tools: [{ name: 't', ...tool }] }).declared[0].tools;

  it('takes an optional argument unless a field is required', () => {
    expect(printSignature({})).toContain('(input?: {})');
    expect(printSignature({ input: object({}) })).toContain('(input?: {})');
    expect(printSignature({ input: object({ a: string }) })).toContain('(input?: TInput)');
    expect(printSignature({ input: object({ a: string }, { required: ['a'] }) })).toContain('(input: TInput)');
  });

  it('has the success envelope as its result when it has no output schema', () => {
    const envelope =
      '{ success: true; /** a list or text */ result?: any; [key: string]: any } | { success: false; error: string }';
    expect(printSignature({})).toContain(`Promise<${envelope}>`);
    expect(printTypes({ name: 'a' }, { name: 'b' }, { name: 'c' })).toBe(`type MOutput = ${envelope};`);
  });

  it("takes another tool's result, but no array, where any object will do", () => {
    const tools = [
      { name: 'get', output: object({ a: string }) },
      { name: 'put', input: object({ doc: { type: 'object' } }) },
    ];
    const script = 'modules.m.get().then((doc) => modules.m.put({ doc }));\nmodules.m.put({ doc: [1] });';
    expect(
      compile([createModuleSet({ name: 'm', tools }).print(), script])
        .flat()
        .map(({ line }) => line),
    ).toEqual([1]);
  });
});

describe('type names', () => {
  it('are legal and distinct, within a module, between modules and from built-ins', () => {
    const recursive = (name) => ({
      ...object({ x: { $ref: `#/$defs/${name}` } }),
      $defs: { [name]: object({ [name]: { $ref: `#/$defs/${name}` } }) },
    });
    const names = ['get-user', 'get_user', 'getUser', '!', '天気', '3d', 'MIDI', 'Promise', 'Error', 'Object', 'café'];
    const tools = names.map((name) => ({ name, input: recursive(name), output: string }));
    const set = createModuleSet({ name: 'a', tools }, { name: 'b', tools }, { name: 'B', tools });
    const typeNames = set.declared.flatMap((module) => module.typeNames);
    expect(new Set(typeNames).size).toBe(typeNames.length);
    expect(typeNames).toEqual(
      expect.arrayContaining(['GetUserInput', 'GetUserInput2', 'BGetUserInput', 'CafeInput', 'ErrorShape']),
    );
    expect(compile([set.print()], ['lib.esnext.full.d.ts']).flat()).toEqual([]);
    // The checker needs each module's declarations to compile without the others.
    expect(compile(set.declared.map(({ types, tools }) => `${types}\nexport type Tools = ${tools};`)).flat()).toEqual(
      [],
    );
  });
});
