// The sliced passes must agree with the plain ones on every value, wherever a step happens to end.
import { callTool, defineModule, ModuleError } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { toJson } from '../../sandbox/json.js';
import { addSuccessEnvelope, toSuccessEnvelope } from '../../src/modules/json-values.js';
import { copyToJson } from '../../src/modules/large-json/copy.js';
import { parseInSlices } from '../../src/modules/large-json/parse.js';
import { stringifyCopy } from '../../src/modules/large-json/stringify.js';
import { maskAndTruncate, maskCopy, maskSecrets } from '../../src/modules/mask-secrets.js';
import { runAtOnce, runInSlices } from '../../src/util/time-slicer.js';

const SECRETS = { KEY: 'abab/c', OTHER: 'abab' };
const list = (length, build) => Array.from({ length }, (_, index) => build(index));
const dictionary = (length, build = () => 0) => Object.fromEntries(list(length, (i) => [`k${i}`, build(i)]));
const nest = (depth, value) => (depth === 0 ? value : [nest(depth - 1, value)]);
const copy = (value) => runAtOnce(copyToJson(value, 'result'));

/** Comparing text is far quicker than `toEqual` on a large value, and checks the order of keys too. */
const expectSameJson = (actual, expected) => expect(JSON.stringify(actual) === JSON.stringify(expected)).toBe(true);

/** Builds a value of about `size` parts, of every kind that has a JSON form. */
function buildRandom(seed, size) {
  let state = seed * 7919;
  const random = (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
  const leaves = [null, undefined, true, 1.5, 2n, '', 'x"],\\abab/c', new Date(0), Buffer.from('hi'), /a/, [], {}];
  const build = (size) => {
    if (size <= 1) return random(4000) === 0 ? 'abab/c€'.repeat(25_000) : leaves[random(leaves.length)];
    const length = Math.min(size, [1, 2, 5, 40, 1500][random(5)]);
    const items = list(length, () => build(Math.floor((size - 1) / length)));
    const entries = items.map((item, i) => [['__proto__', '7', 'abab!'][i] ?? `k${i}`, item]);
    return [
      () => items,
      () => new Set(items),
      () => new Map(entries),
      () => Object.fromEntries(entries),
      () => Object.setPrototypeOf(Object.fromEntries(entries), null),
      () => ({ toJSON: () => items }),
    ][random(6)]();
  };
  return build(size);
}

test.each([1, 2, 3, 4, 5, 6])('copying, masking and serialising agree with the plain forms (seed %i)', (seed) => {
  const value = buildRandom(seed, 16_000);
  const expected = toJson(value, 'result');
  const sliced = copy(value);
  expect(sliced.layouts.size).toBeGreaterThan(0);
  expectSameJson(sliced.json, expected);
  expectSameJson(JSON.parse(runAtOnce(stringifyCopy(sliced))), expected);
  const masked = runAtOnce(maskCopy(sliced, SECRETS));
  const expectedMasked = maskSecrets(expected, SECRETS);
  expectSameJson(masked.json, expectedMasked);
  expectSameJson(JSON.parse(runAtOnce(stringifyCopy(masked))), expectedMasked);
});

test('a large value with no JSON form gets the same error as a small one', () => {
  const circular = { rows: list(6000, () => 0) };
  circular.rows.push({ circular });
  const clashing = new Map([...list(6000, (i) => [i, 0]), ['1', 0]]);
  const faults = [Number.NaN, () => {}, Promise.resolve(), new Date(Number.NaN), nest(200, 0), circular, clashing];
  const readError = (convert) => {
    try {
      return convert();
    } catch ({ message, tooDeep }) {
      return { message, tooDeep };
    }
  };
  for (const fault of faults) {
    const value = { before: list(6000, () => 0), 'a b': [new Map([['c', fault]])] };
    expect(readError(() => copy(value))).toEqual(readError(() => toJson(value, 'result')));
  }
  expect(copy(nest(200, 0)).json).toEqual(nest(200, 0));
});

test('a large result gets the same envelope as a small one', () => {
  const rows = list(6000, () => 1);
  const heads = [{}, { success: undefined }, { success: 1 }, { success: true }, { success: false }];
  heads.push({ success: false, error: rows }, { success: false, error: null, message: 'No.' });
  for (const value of [
    rows,
    ...heads.flatMap((head) => [{ ...head, rows }, Object.assign(dictionary(1100), head, { rows })]),
  ]) {
    const envelope = runAtOnce(addSuccessEnvelope(copy(value)));
    const expected = toSuccessEnvelope(toJson(value, 'result'));
    expect(envelope.json).toEqual(expected);
    expect(JSON.parse(runAtOnce(stringifyCopy(envelope)))).toEqual(expected);
  }
});

test('a secret is masked wherever a long text is cut', () => {
  for (let offset = 0; offset < 8; offset++) {
    const text = `${'.'.repeat(offset)}${'abab/c.'.repeat(25_000)}`;
    expectSameJson(runAtOnce(maskCopy(copy([text]), SECRETS)).json, maskSecrets([text], SECRETS));
  }
  const long = { KEY: 'k1'.repeat(200) };
  expect(maskAndTruncate(long.KEY.repeat(500), long, 80)).toBe(`${'[secret]'.repeat(10)}… (cut)`);
});

describe('parsing long text', () => {
  const LARGE = JSON.stringify(list(1100, () => 'x"],\\'.repeat(160)));
  const MEDIUM = JSON.stringify(dictionary(100, () => 'y'.repeat(700)));
  const expand = (template) => template.replaceAll('L', () => LARGE).replaceAll('M', () => MEDIUM);

  test.each([' L\n', '[[L]]', '[1,L,2,M,M]', '{"b":1, "7" : L ,"__proto__":M,"b":M,"1":2}', '{"a":L,"a":0}'])(
    '%j gives what JSON.parse gives',
    async (template) => expectSameJson(await parseInSlices(expand(template)), JSON.parse(expand(template))),
  );

  test.each([
    '[L,]',
    '[,L]',
    '[L,,M]',
    '[L M]',
    '[1L]',
    '[L.5]',
    '[L}',
    '[L',
    'L]',
    'L,1',
    '1,L',
    'L"',
    '{L}',
    '{L:1}',
  ])('%j is refused', (template) => expect(async () => parseInSlices(expand(template))).rejects.toThrow(SyntaxError));

  test("a tool's text keeps its large integers", async () => {
    const content = [{ type: 'text', text: expand('{"rows":L,"id":12345678901234567890,"more":[M,NaN]}') }];
    const module = defineModule('t').registerTool('f', {}, () => ({ content }));
    const { id, rows, more } = await callTool(module, 'f');
    expect([id, rows.length, more[1]]).toEqual(['12345678901234567890', 1100, null]);
  });
});

test('large results and errors are copies, with secrets masked in failures', async () => {
  const rows = list(6000, () => ({ note: 'abab' }));
  const module = defineModule('t')
    .registerFunction('returns', {}, () => ({ rows }))
    .registerFunction('fails', {}, () => ({ success: false, rows }))
    .registerFunction('throws', {}, () => Promise.reject(ModuleError.apiError('No.', { rows })));
  const call = (name) => callTool(module, name, {}, { secrets: SECRETS });
  const results = [await call('returns'), await call('fails'), (await call('throws').catch((error) => error)).metadata];
  rows[5999].note = 'changed';
  expect(results.map(({ rows }) => rows[5999].note)).toEqual(['abab', '[secret]', '[secret]']);
});

test('short work is synchronous, and long jobs take turns with each other and with the event loop', async () => {
  await new Promise((resolve) => setTimeout(resolve));
  expect(runInSlices(copyToJson([1], 'value'))).toMatchObject({ json: [1] });

  const order = [];
  function* work(name, firstStepMs) {
    for (const ms of [firstStepMs, 11, 11]) {
      for (const until = performance.now() + ms; performance.now() < until; );
      order.push(name);
      setImmediate(() => order.push('.'));
      yield;
    }
  }
  await Promise.all([runInSlices(work('a', 101)), runInSlices(work('b', 11))]);
  expect(order.join('')).toBe('a.a.b.a.b.b.');
});
