// Tests learned shapes on the recorded results of 65 real tools.
import { beforeAll, describe, expect, it } from 'vitest';
import { describeShape } from '../../src/catalogue/shapes/index.js';
import { toSuccessEnvelope } from '../../src/modules/json-values.js';
import { compile } from '../declarations/compiler.js';
import { hasCorpus, readCorpusText } from '../support/corpus.js';
import { createAcceptor, learnSchema } from './support.js';

describe.skipIf(!hasCorpus)('with real results', () => {
  let resultsByTool;
  beforeAll(() => {
    resultsByTool = JSON.parse(readCorpusText('results/results.json.gz'));
  });

  it.for([
    ['first', (results) => results],
    ['last', (results) => results.toReversed()],
  ])(
    'a schema from the %s five accepts 95 in 100 of the rest, and names 9 in 10 of their fields',
    async ([, order], { annotate }) => {
      const accepted = [];
      const named = [];
      for (const results of Object.values(resultsByTool).map(order)) {
        const schema = learnSchema(results.slice(0, 5));
        const accepts = createAcceptor(schema);
        for (const result of results.slice(0, 5)) expect(await accepts(result)).toBe(true);
        for (const result of results.slice(5)) {
          accepted.push(await accepts(result));
          const { success, ...fields } = toSuccessEnvelope(result);
          named.push(...Object.keys(fields).map((key) => Object.hasOwn(schema.properties, key)));
        }
      }
      const percent = (flags) => (100 * flags.filter(Boolean).length) / flags.length;
      await annotate(
        `accepts ${percent(accepted).toFixed(1)}% of ${accepted.length}, names ${percent(named).toFixed(1)}%`,
      );
      expect(percent(accepted)).toBeGreaterThanOrEqual(95);
      expect(percent(named)).toBeGreaterThanOrEqual(90);
    },
  );

  it('each shape is valid TypeScript within its limit', () => {
    const types = Object.values(resultsByTool).flatMap((results) =>
      [30, 400, 2000, 20_000].map((maxChars) => {
        const type = describeShape(results, maxChars);
        expect(type.length).toBeLessThanOrEqual(maxChars);
        return type;
      }),
    );
    expect(compile([types.map((type, index) => `export type T${index} = ${type};`).join('\n')]).flat()).toEqual([]);
  });

  it('maps keyed by ids and tagged unions are recognised', () => {
    const describeTool = (tool) => describeShape(resultsByTool[tool], 2000);
    expect(describeTool('tau-retail-db/get_user_details')).toContain(
      'payment_methods: { [key: string]: { source: string',
    );
    expect(describeTool('notion/GET blocks/{id}')).toContain("{ type: 'equation'; equation: { expression: string } }");
  });
});
