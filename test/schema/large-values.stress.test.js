// Tests that a large value is validated only as far as its first issue, and otherwise exactly as a small one is.
// lowest-zod.stress.test.js runs this file again, on an older zod.
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import fc from 'fast-check';
import { callTool, defineModule } from 'glovebox/module';
import * as v from 'valibot';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';

const createModule = (config, handler = (input) => ({ input })) =>
  defineModule('m').registerFunction('f', config, handler);

const list = (length) => Array(length).fill(0);
const dictionary = (length) => Object.fromEntries(list(length).map((value, index) => [`k${index}`, value]));
const positive = z.number().min(1);

test.each([
  ['a wrong type', z.array(z.string()), list],
  ['a broken bound', z.array(positive), list],
  ['a refinement', z.array(z.number().refine((n) => n > 0)), list],
  ['an async refinement', z.array(z.number().refine(async (n) => n > 0)), list],
  ['the rest of a tuple', z.tuple([z.number()], positive), (length) => list(length + 1)],
  ['a record', z.record(z.string(), positive), dictionary],
  ['a map', z.map(z.string(), positive), dictionary],
  ['a catchall', z.object({}).catchall(positive), dictionary],
  ['a Standard Schema', toStandardJsonSchema(v.array(v.pipe(v.number(), v.minValue(1)))), list],
  ['plain JSON Schema', { type: 'array', items: { minimum: 1 } }, list],
])(
  '%s: all the issues of a small input are reported, and only the first of a large one',
  async (_, inputSchema, make) => {
    const countIssues = async (length) => {
      const error = await callTool(createModule({ inputSchema }), 'f', make(length)).catch((error) => error);
      expect(error.reason).toBe('invalid_input');
      return error.message.match(/input[.[]/g).length;
    };
    expect([await countIssues(3), await countIssues(20_000)]).toEqual([3, 1]);
  },
);

test('the members after the first wrong one are not looked at, in an input or a result', async () => {
  let checkCount = 0;
  const schema = z.array(z.number().refine(() => ++checkCount < 0)).refine(() => expect.unreachable());
  await expect(callTool(createModule({ inputSchema: schema }), 'f', list(20_000))).rejects.toThrow('input[0]');
  expect(checkCount).toBe(1);
  const module = createModule({ outputSchema: schema }, () => list(20_000));
  await expect(callTool(module, 'f')).rejects.toThrow('result[0]');
  expect(checkCount).toBeLessThan(5);
});

test('a transform of the whole never runs after members were skipped', async () => {
  const inputSchema = z.array(z.strictObject({ id: z.number() })).transform(() => expect.unreachable());
  const rows = [{ id: 1, extra: 1 }, ...Array(2000).fill({ id: 'unchecked' })];
  await expect(callTool(createModule({ inputSchema }), 'f', rows)).rejects.toMatchObject({
    reason: 'invalid_input',
    message: expect.stringMatching(/input\[0\]: .*"extra"/),
  });
});

test('async refinements of a large input let the event loop run, however they are nested', async () => {
  let [sinceTurn, mostInOneTurn, total] = [0, 0, 0];
  const count = async () => {
    if (sinceTurn++ === 0) setImmediate(() => (sinceTurn = 0));
    mostInOneTurn = Math.max(mostInOneTurn, sinceTurn);
    return ++total;
  };
  const inputSchema = z.array(z.array(z.number().refine(count)));
  for (const rows of [[list(20_000)], Array(200).fill(list(100)), Array(20_000).fill([0])]) {
    expect((await callTool(createModule({ inputSchema }), 'f', rows)).input).toEqual(rows);
  }
  expect(total).toBe(60_000);
  expect(mostInOneTurn).toBeLessThan(3000);
});

test('a large input that fits a Standard Schema is still parsed by its library', async () => {
  const inputSchema = toStandardJsonSchema(v.array(v.object({ n: v.optional(v.number(), 7) })));
  const { input } = await callTool(createModule({ inputSchema }), 'f', Array(5000).fill({ stripped: true }));
  expect(input).toEqual(Array(5000).fill({ n: 7 }));
});

const Tree = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('leaf') }),
  z.looseObject({
    kind: z.literal('branch'),
    get children() {
      return z.array(Tree).max(2);
    },
  }),
]);
const Chain = z.object({
  get next() {
    return Chain.optional();
  },
});
const leaf = { kind: 'leaf' };

test.each([
  [
    'a recursive tagged union',
    Tree,
    { kind: 'branch', children: [leaf] },
    { kind: 'branch', children: [leaf, leaf, leaf] },
  ],
  ['a recursive getter', Chain, { next: { next: {} } }, { next: { next: 1 } }],
  ['an intersection', z.object({ a: positive }).and(z.object({ b: positive })), { a: 1, b: 1 }, { a: 1, b: 0 }],
  ['a record of listed keys', z.record(z.enum(['a', 'b']), positive.default(7)), { a: 1 }, { a: 0 }],
  ['a loose record', z.looseRecord(z.string().startsWith('n'), positive), { n: 1, other: 0 }, { n: 0 }],
  ['a codec', z.array(z.stringbool()), ['yes', 'no'], ['yes', 'maybe']],
  ['a preprocess', z.preprocess((text) => text.split(','), z.array(z.coerce.number())), '1,2', '1,x'],
  ['wrappers', z.array(positive).readonly().prefault([1]).nullable().brand(), undefined, [0]],
  ['any JSON', z.json().refine((json) => json.a), { a: [{ b: null }] }, { b: [] }],
  ['zod mini', mini.array(mini._default(mini.string(), 'd')).check(mini.minLength(1)), ['a'], []],
])('%s means the same in a large input', async (_, schema, good, bad) => {
  const module = createModule({ inputSchema: { padding: z.string(), value: schema } }, ({ value }) => [value]);
  const send = (value) => callTool(module, 'f', { padding: 'x'.repeat(20_000), value });
  expect((await send(good)).result).toEqual([z.parse(schema, good)]);
  await expect(send(bad)).rejects.toMatchObject({ reason: 'invalid_input' });
});

test('an intersection of strict objects means the same in a large input', async () => {
  const schema = z.strictObject({ a: positive }).and(z.strictObject({ b: positive }));
  const module = createModule({ inputSchema: { padding: z.string(), value: schema } }, ({ value }) => value);
  const send = (value) => callTool(module, 'f', { padding: 'x'.repeat(20_000), value }).catch(({ reason }) => reason);
  // In zod 4.2, each side refuses the keys of the other, so zod itself accepts no value here.
  const isAccepted = z.core.version.minor !== 2;
  expect(schema.safeParse({ a: 1, b: 1 }).success).toBe(isAccepted);
  expect(await send({ a: 1, b: 1 })).toEqual(isAccepted ? { success: true, a: 1, b: 1 } : 'invalid_input');
  expect(await send({ a: 1, b: 1, c: 1 })).toBe('invalid_input');
});

test('the sides of an intersection are merged as zod merges them, but without its quadratic search of keys', async () => {
  const stamp = z.object({ at: z.coerce.date(), rows: z.array(z.object({ a: positive })) });
  const more = z.object({
    at: z.coerce.date(),
    rows: z.array(z.object({ b: positive.default(7).refine(async () => true) })),
  });
  const inputSchema = z.looseObject({}).and(z.record(z.string(), z.number().or(z.object({}))));
  const searches = vi.spyOn(Array.prototype, 'indexOf');
  onTestFinished(() => searches.mockRestore());
  expect((await callTool(createModule({ inputSchema }), 'f', dictionary(5000))).input).toEqual(dictionary(5000));
  expect(searches.mock.calls.length).toBeLessThan(1000);

  const rows = Array(5000).fill({ a: 1, stripped: true });
  const { input } = await callTool(createModule({ inputSchema: stamp.and(more) }), 'f', { at: '2020-01-01', rows });
  expect(input).toEqual({ at: '2020-01-01T00:00:00.000Z', rows: Array(5000).fill({ a: 1, b: 7 }) });
});

test.each([
  ['a strict object', z.strictObject({ b: positive.optional() })],
  ['a record', z.record(z.string().startsWith('b'), positive)],
])('very many keys that both a strict object and %s refuse are not listed', async (_, other) => {
  const inputSchema = z.strictObject({ a: positive.optional() }).and(other);
  await expect(callTool(createModule({ inputSchema }), 'f', dictionary(5000))).rejects.toMatchObject({
    reason: 'invalid_input',
    message: expect.stringContaining('5000 keys are not allowed, such as "k0"'),
  });
});

test('a large input on which the sides of an intersection conflict reaches no tool', async () => {
  const inputSchema = z.record(z.string(), z.number().transform(String)).and(z.looseObject({}));
  const module = createModule({ inputSchema }, () => expect.unreachable());
  const getFailure = (length) =>
    callTool(module, 'f', dictionary(length)).catch(({ reason, effect }) => [reason, effect]);
  expect(await getFailure(5000)).toEqual(await getFailure(3));
  expect((await getFailure(5000))[1]).toBe('none');
});

const { schema: anySchema } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(positive, z.any(), z.string().default('d'), z.null(), positive.transform(String)),
    tie('schema').map((part) => z.array(part)),
    tie('schema').map((part) => z.array(part).refine((items) => items.length !== 2)),
    tie('schema').map((part) => z.array(part.refine(async (item) => item !== 2))),
    tie('schema').map((part) => z.record(z.string(), part)),
    tie('schema').map((part) => z.tuple([z.any()], part)),
    tie('schema').map((part) => z.object({ a: part.optional() }).catchall(part)),
    tie('schema').map((part) => z.strictObject({ a: part })),
    tie('schema').map((part) => part.catch('caught')),
    tie('schema').map((part) => {
      const tree = z.union([part, z.array(z.lazy(() => tree))]);
      return tree;
    }),
    fc.tuple(tie('schema'), tie('schema')).map((branches) => z.union(branches)),
    fc.tuple(tie('schema'), tie('schema')).map((sides) => z.intersection(...sides)),
  ),
}));

const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, 2, 'x', null),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom('a', 'b'), tie('value'), { noNullPrototype: true }),
  ),
}));

test('a large input is accepted and parsed exactly as by plain zod', async () => {
  const padding = 'x'.repeat(20_000);
  const counts = { true: 0, false: 0 };
  const checkAgreement = async (schema, values) => {
    const module = createModule({ inputSchema: { padding: z.string(), value: schema } }, ({ value }) => [value]);
    for (const value of values) {
      // zod throws where the sides of an intersection conflict.
      const expected = await schema
        .safeParseAsync(value)
        .catch(({ message }) => void expect(message).toMatch(/^Unmergable/));
      if (!expected) continue;
      const { success, data } = expected;
      const outcome = await callTool(module, 'f', { padding, value }).catch(({ reason }) => reason);
      expect(outcome).toEqual(success ? { success, result: JSON.parse(JSON.stringify([data])) } : 'invalid_input');
      counts[success]++;
    }
  };
  await fc.assert(fc.asyncProperty(anySchema, fc.array(anyValue, { minLength: 10 }), checkAgreement), {
    seed: 1,
    numRuns: 400,
  });
  expect(Math.min(counts.true, counts.false)).toBeGreaterThan(1000);
});
