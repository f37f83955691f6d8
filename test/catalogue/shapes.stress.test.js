// Property tests: whatever a tool returns, what is learned from it describes it, and shows none of its private text.
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { describeShape } from '../../src/catalogue/shapes/index.js';
import { copyToJson } from '../../src/modules/large-json/copy.js';
import { runInSlices } from '../../src/util/time-slicer.js';
import { compile } from '../declarations/compiler.js';
import { createAcceptor, learnSchema } from './support.js';

const key = fc.constantFrom('a', 'b', 'c', 'type', 'kind', 'error', 'result', 'constructor', 'private 1', 'private@2');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(1, true, null, 'x', 'y', 'private text'),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    fc
      .tuple(fc.constantFrom('type', 'kind'), fc.constantFrom('x', 'y', 'z'), key, tie('value'))
      .map(([tagKey, tag, name, field]) => ({ [tagKey]: tag, [name]: field })),
  ),
}));
const results = fc.array(value, { minLength: 1, maxLength: 6 });
const seed = Number(process.env.SEED ?? 1);

it('a learned schema accepts the results that it was learned from', { timeout: 120_000 }, async () => {
  const property = fc.asyncProperty(results, async (values) => {
    const schema = learnSchema(values);
    expect(JSON.stringify(schema)).not.toContain('private');
    const accepts = createAcceptor(schema);
    for (const value of values) expect(await accepts(value)).toBe(true);
  });
  await fc.assert(property, { seed, numRuns: 600 });
});

it('a printed shape is valid TypeScript within its limit', () => {
  const types = fc
    .sample(fc.tuple(results, fc.integer({ min: 7, max: 500 })), { seed, numRuns: 1000 })
    .map(([values, maxChars]) => {
      const type = describeShape(values, maxChars);
      expect(type.length).toBeLessThanOrEqual(maxChars);
      expect(type).not.toContain('private');
      return type;
    });
  expect(compile([types.map((type, index) => `export type T${index} = ${type};`).join('\n')]).flat()).toEqual([]);
});

it("learning from a large dictionary does not list the dictionary's keys again", async () => {
  const prices = Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`sku_${1000 + index}`, index]));
  const { json } = await runInSlices(copyToJson(prices, 'result'));
  const listKeys = vi.spyOn(Object, 'keys');
  const type = describeShape([json], 100);
  const wereKeysListed = listKeys.mock.calls.some(([object]) => object === json);
  listKeys.mockRestore();
  expect([type, wereKeysListed]).toEqual(['{ [key: string]: number }', false]);
});
