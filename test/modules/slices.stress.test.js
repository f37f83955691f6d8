// Work that is spread over several turns must give what it would in one, whatever happens between the turns.
import { callTool, createExecutor, createMemoryStore, defineModule } from 'glovebox';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { serializeEntry } from '../../src/journal/serialize-entry.js';
import { copyToJson } from '../../src/modules/large-json/copy.js';
import { parseInSteps } from '../../src/modules/large-json/parse.js';
import { stringifyCopy } from '../../src/modules/large-json/stringify.js';
import { measureValue } from '../../src/util/json-size.js';
import { runAtOnce } from '../../src/util/time-slicer.js';

const list = (length, build) => Array.from({ length }, (_, index) => build(index));
const dictionary = (length) => Object.fromEntries(list(length, (index) => [`k${index}`, index]));

afterEach(() => vi.restoreAllMocks());

describe('with tiny slices', () => {
  const KEYS = ['"a"', '"b"', '"\\u0061"', '"__proto__"', '"toString"', '"toJSON"', '"7"', '"1"', '""', '"\ud800"'];
  const STRINGS = ['""', '"\\\\"', '"\\"],{"', '"\\udc00"', '"\ud83d"', '"😀"'];
  const LEAVES = [...STRINGS, '0', '-0', '1.5e3', '12345678901234567890', 'true', 'null'];
  const NOISE = ['', ',', ':', '"', '\\', '[', ']', '{', '}', '0', '-', '.', ' ', '\u00a0', '\n'];

  function createGenerator(seed) {
    let state = seed * 7919;
    const random = (bound) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % bound;
    };
    const pick = (items) => items[random(items.length)];
    const pad = (text) => pick(['', '', ' ', '\n\t  ']) + text + pick(['', '', ' ']);
    function buildText(depth = 4) {
      if (depth === 0 || random(5) === 0) return pad(pick(LEAVES));
      const members = list(random(5), () => buildText(depth - 1));
      return pad(random(2) ? `[${pad(members)}]` : `{${members.map((member) => `${pad(pick(KEYS))}:${member}`)}}`);
    }
    function damage(text) {
      const at = random(text.length + 1);
      return text.slice(0, at) + pick(NOISE) + text.slice(at + random(2));
    }
    return { random, buildText, damage };
  }

  /** The text shows the order of the keys, and any `__proto__` field. */
  function describeOutcome(parse) {
    try {
      return JSON.stringify(parse(), (_, value) => (Object.is(value, -0) ? '-0' : value));
    } catch (error) {
      return error.name;
    }
  }

  test.each([1, 2, 3])('parsing agrees with JSON.parse, also on damaged text (seed %i)', (seed) => {
    const { random, buildText, damage } = createGenerator(seed);
    for (let round = 0; round < 3000; round++) {
      const text = round % 3 === 0 ? buildText() : damage(buildText());
      const actual = describeOutcome(() => runAtOnce(parseInSteps(text, JSON.parse, 1 + random(30))));
      expect(actual, text).toBe(describeOutcome(() => JSON.parse(text)));
    }
  });

  test.each([1, 2, 3])('serialising agrees with JSON.stringify, and counts the values (seed %i)', (seed) => {
    const { random, buildText } = createGenerator(seed);
    for (let round = 0; round < 1000; round++) {
      const value = JSON.parse(buildText());
      const copy = runAtOnce(copyToJson(value, 'value', { valuesPerStep: 1 + random(8) }));
      expect([runAtOnce(stringifyCopy(copy)), copy.values]).toEqual([
        JSON.stringify(value),
        measureValue(value).values,
      ]);
    }
  });
});

test('a stored entry is what JSON.stringify gives, and counts 16 bytes more for each value in a call', async () => {
  const calls = [
    { output: { rows: list(9000, (id) => ({ id, name: '€\ud800' })), byKey: dictionary(9000) }, error: undefined },
    { output: [Infinity, undefined] },
  ];
  const text = JSON.stringify({ calls });
  const bytes = Buffer.byteLength(text) + 16 * (measureValue(calls).values - 1);
  expect(await serializeEntry({ calls }, bytes)).toEqual({ text, bytes });
  expect(await serializeEntry({ calls }, bytes - 1)).toBeUndefined();
});

/** Returns rows whose copying takes more than one turn. `onPause` runs in the first turn between two slices. */
function buildSlowRows(onPause) {
  const rows = list(20_000, () => ({ total: 1 }));
  let hasRun = false;
  rows[0].extra = {
    toJSON() {
      if (hasRun) return 0;
      hasRun = true;
      setImmediate(() => onPause(rows));
      for (const until = performance.now() + 110; performance.now() < until; );
      return 0;
    },
  };
  return rows;
}

describe('a tool that changes its result between slices', () => {
  const hasTotals = (rows) => rows.every(({ total }) => typeof total === 'number');
  const standardSchema = {
    '~standard': {
      version: 1,
      vendor: 'test',
      validate: (value) => (hasTotals(value) ? { value } : { issues: [{ message: 'No total.' }] }),
      jsonSchema: { input: () => ({}), output: () => ({}) },
    },
  };
  function call(outputSchema) {
    const handler = () => buildSlowRows((rows) => Object.assign(rows.at(-1), { total: 'unchecked' }));
    return callTool(defineModule('t').registerFunction('f', { outputSchema }, handler), 'f');
  }

  test.each([
    ['zod', z.array(z.looseObject({ total: z.number() }))],
    ['a refinement of z.any()', z.any().refine(hasTotals)],
    ['z.custom()', z.custom(hasTotals)],
    ['a Standard Schema that returns its argument', standardSchema],
  ])('does not change what %s has checked', async (_, schema) => {
    expect((await call(schema)).at(-1)).toEqual({ total: 1 });
  });

  test('has the change checked by a JSON Schema', async () => {
    const schema = { type: 'array', items: { properties: { total: { type: 'number' } } } };
    await expect(call(schema)).rejects.toMatchObject({ reason: 'invalid_output', effect: 'done' });
  });

  test('loses a field that it deletes, even one named like an inherited method', () => {
    const value = { ...dictionary(6000), toString: 1 };
    const steps = copyToJson(value, 'result');
    steps.next();
    delete value.toString;
    expect(runAtOnce(stringifyCopy(runAtOnce(steps))) === JSON.stringify(value)).toBe(true);
  });

  test('keeps a field that it adds to an earlier result', async () => {
    const earlier = await callTool(
      defineModule('t').registerFunction('f', {}, () => dictionary(6000)),
      'f',
    );
    const module = defineModule('t').registerFunction('f', {}, () => Object.assign(earlier, { added: 1 }));
    expect((await callTool(module, 'f')).added).toBe(1);
  });
});

test.each([
  ['done', 20_000],
  ['unknown', 0],
])("a write's effect is %s if the run is aborted between slices, with graceMs %i", async (effect, graceMs) => {
  const controller = new AbortController();
  const handler = () => [buildSlowRows(() => controller.abort()), new Array(1e6).fill(0)];
  const executor = createExecutor({
    modules: [defineModule('t').registerFunction('f', {}, handler)],
    typeCheck: false,
    limits: { graceMs },
  });
  const { error, calls } = await executor.run('await modules.t.f()', { signal: controller.signal });
  expect([error.kind, calls[0].effect]).toEqual(['aborted', effect]);
});

test.each([
  ['an object', 1, (value) => ({ structuredContent: value })],
  ['JSON text', 0, (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] })],
])(
  'the keys of a dictionary that arrives as %s are listed %i times, with hooks and a store',
  async (_, times, wrap) => {
    const result = wrap(dictionary(80_000));
    const executor = createExecutor({
      modules: [
        defineModule('t')
          .registerTool('f', {}, () => result)
          .registerFunction('ask', {}, () => {}),
      ],
      typeCheck: false,
      store: createMemoryStore(),
      policy: ({ tool }) => (tool === 'ask' ? 'ask' : 'allow'),
      aroundCall: (_, next) => next(),
    });
    const listKeys = vi.spyOn(Object, 'keys');
    const code = 'const all = await modules.t.f(); await modules.t.ask(); return [all.success, all.k79999]';
    const { runId, approvals } = await executor.run(code, { onEvent() {} });
    const { value } = await executor.resume(runId, { decisions: { [approvals[0].id]: { approved: true } } });
    expect(value).toEqual([true, 79_999]);
    expect(listKeys.mock.results.filter(({ value }) => value?.length >= 80_000).length).toBe(times);
  },
);
