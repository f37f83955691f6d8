import fc from 'fast-check';
import { defineModule } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { toJson } from '../../sandbox/json.js';
import { evaluate, run, toolsOf, valueIn } from '../support/scripts.js';

const modules = [toolsOf({ echo: (input) => input })];

test.each([
  ['new Date(0)', '1970-01-01T00:00:00.000Z'],
  ["new Map([['a', 1], [2, new Set([3])]])", { a: 1, 2: [3] }],
  ['2n ** 64n', '18446744073709551616'],
  ['new Uint8Array([1, 2, 255])', 'AQL/'],
  ['new Uint8Array([1, 2, 255]).buffer', 'AQL/'],
  ['new Float64Array([1.5])', [1.5]],
  ['{ a: undefined, b: [undefined] }', { b: [null] }],
  ["new RangeError('far')", { name: 'RangeError', message: 'far' }],
  [
    "[/a/g, new URL('https://a.example/b'), new URLSearchParams({ q: 'a b' })]",
    ['/a/g', 'https://a.example/b', 'q=a+b'],
  ],
  ['new (class { n = 1; method() {} })()', { n: 1 }],
  ["'\\ud800 \\u2028 \\0 \\n 😀'", '\ud800 \u2028 \0 \n 😀'],
])('%s crosses in its JSON form', async (expression, json) => {
  const result = await run(`const v = ${expression}; await modules.t.echo({ v }); return v`, { modules });
  expect(valueIn(result)).toEqual(json);
  expect(result.calls[0].input).toEqual({ v: json });
});

test.each([
  ['0 / 0', 'is NaN'],
  ['-1 / 0', 'is -Infinity'],
  ['new Date("x")', 'is an invalid Date'],
  ['() => 1', 'is a function'],
  ['Symbol()', 'is a symbol'],
  ['new WeakMap()', 'is a WeakMap'],
  ['new Map().keys()', 'is an iterator'],
  ['new Map([[{}, 1]])', 'is a Map whose keys'],
  ["new Map([[1, 1], ['1', 2]])", 'is a Map whose keys'],
  ['o', 'refers back'],
])('%s is an error with the path', async (expression, problem) => {
  const make = `const o = { rows: [] }; o.rows.push({ 'a b': ${expression} });`;
  const returned = await run(`${make} return o`);
  expect(returned.error).toMatchObject({
    code: 'not_json',
    message: expect.stringContaining(`result.rows[0]["a b"] ${problem}`),
  });
  const sent = await run(`${make} await modules.t.echo(o)`, { modules });
  expect(sent.error).toMatchObject({
    code: 'invalid_input',
    message: expect.stringContaining(`input.rows[0]["a b"] ${problem}`),
  });
  expect(sent.calls).toMatchObject([{ effect: 'none' }]);
});

test('a promise as an argument asks for its await', async () => {
  const { error } = await run('await modules.t.echo({ a: modules.t.echo() })', { modules });
  expect(error.message).toContain('input.a is a Promise: await it first');
});

test('no argument means {}', async () => {
  expect(await evaluate('return modules.t.echo()', { modules })).toEqual({});
});

test('a zod date is a Date to the tool and a string to the script', async () => {
  const shape = { at: z.date() };
  const nextDay = ({ at }) => ({ at: new Date(at.getTime() + 86_400_000) });
  const module = defineModule('t').registerFunction('next', { inputSchema: shape, outputSchema: shape }, nextDay);
  const code =
    'const { at } = await modules.t.next({ at: new Date(0) }); return [at.slice(0, 10), await modules.t.next({ at })]';
  expect(await evaluate(code, { modules: [module], typeCheck: true })).toEqual([
    '1970-01-02',
    { at: '1970-01-03T00:00:00.000Z' },
  ]);
});

test("a tool's text is parsed without rounding", async () => {
  const text = '{"id":9007199254740993,"small":12,"text":"9007199254740993 \\" 1","x":0.12345678901234567}';
  const module = defineModule('t').registerTool('f', {}, () => ({ content: [{ type: 'text', text }] }));
  expect(await evaluate('return modules.t.f()', { modules: [module] })).toEqual({
    success: true,
    id: '9007199254740993',
    small: 12,
    text: '9007199254740993 " 1',
    x: 0.12345678901234566,
  });
});

test('modules can be listed, awaited and asked for what they lack', async () => {
  const code = 'const m = await modules.t; return [Object.keys(modules), Object.keys(m), typeof m.nope, "echo" in m]';
  expect(await evaluate(code, { modules })).toEqual([['t'], ['echo'], 'undefined', true]);
});

test('logs show what JSON cannot hold, and never throw', async () => {
  const code = `const o = { f() {}, n: NaN, p: Promise.resolve() }; o.self = o;
    console.warn(o, undefined, 1n, new Error('e'), { get x() { throw 1 } });
    console.log('%s has %d%% of %o', 'Ada', 5, [1], 'more');`;
  expect((await run(code)).logs).toEqual([
    {
      level: 'warn',
      message: '{"f":"[Function]","n":"NaN","p":"[Promise]","self":"[Circular]"} undefined 1 Error: e [Unreadable]',
    },
    { level: 'log', message: 'Ada has 5% of [1] more' },
  ]);
});

describe('state', () => {
  test('goes in with a run and comes out of a successful one', async () => {
    const state = { n: 1 };
    expect((await run('state.n++; state.at = new Date(0)', { state })).state).toEqual({
      n: 2,
      at: '1970-01-01T00:00:00.000Z',
    });
    expect((await run('state = [state.n]', { state, typeCheck: true })).state).toEqual([1]);
    expect(await run('state.n++; throw 1', { state })).not.toHaveProperty('state');
    expect(state).toEqual({ n: 1 });
  });

  test('must be JSON both ways', async () => {
    expect((await run('state.f = () => 1')).error.message).toContain('state.f is a function');
    await expect(run('1', { state: { n: Number.NaN } })).rejects.toThrow('state.n is NaN');
  });
});

describe('for any value', () => {
  const seed = 20260101;

  test('JSON crosses to a tool and back unchanged', async () => {
    const values = JSON.parse(
      JSON.stringify(fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed, numRuns: 300 })),
    );
    const code = 'return Promise.all(state.map((v) => modules.t.echo({ v })))';
    expect(await evaluate(code, { modules, state: values })).toEqual(values.map((v) => ({ v })));
  });

  test('the encoding is faithful JSON or an error with a path', () => {
    const anything = fc.anything({
      withBigInt: true,
      withDate: true,
      withMap: true,
      withSet: true,
      withTypedArray: true,
      withBoxedValues: true,
      withNullPrototype: true,
    });
    const property = fc.property(anything, (value) => {
      let json;
      try {
        json = toJson([value], 'v');
      } catch (error) {
        expect(error.message).toMatch(/^v\[0\]/);
        return;
      }
      expect(JSON.stringify(toJson(JSON.parse(JSON.stringify(json)), 'v'))).toBe(JSON.stringify(json));
      expect(json[0] === null).toBe(value === null || value === undefined);
      if (value instanceof Map || value instanceof Set)
        expect(Object.keys(json[0]).length).toBeLessThanOrEqual(value.size);
      if (value instanceof Set) expect(json[0]).toHaveLength(value.size);
    });
    fc.assert(property, { seed, numRuns: 2000 });
  });
});
