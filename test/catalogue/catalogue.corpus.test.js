// Tests the instructions and the search on the tools of real MCP servers.
import { readFileSync } from 'node:fs';
import { encode } from 'gpt-tokenizer';
import { beforeAll, describe, expect, it } from 'vitest';
import { DEFAULT_MAX_INSTRUCTION_CHARS, getCatalogue } from '../../src/catalogue/catalogue.js';
import { compile } from '../declarations/compiler.js';
import { hasCorpus } from '../support/corpus.js';
import { realToolsets } from '../support/toolsets.js';
import { listDeclaredTools } from './support.js';

describe.skipIf(!hasCorpus)('with 920 real tools', () => {
  const queries = JSON.parse(readFileSync(new URL('fixtures/queries.json', import.meta.url), 'utf8'));
  let toolsets;
  beforeAll(() => {
    toolsets = realToolsets();
  });

  it('the instructions stay under 4,000 tokens and name every module', async ({ annotate }) => {
    const instructions = getCatalogue(toolsets).instructions(DEFAULT_MAX_INSTRUCTION_CHARS);
    await annotate(`${encode(instructions).length} tokens`);
    expect(encode(instructions).length).toBeLessThan(4000);
    for (const { name } of toolsets) expect(instructions).toContain(`- '${name}'`);
  });

  it('every tool is found alone by its name, however that is written', () => {
    const search = (query) => listDeclaredTools(getCatalogue(toolsets).answerSearch(query).text);
    for (const { name: module, tools } of toolsets) {
      for (const tool of tools.keys()) {
        expect(new Set(search(tool))).toEqual(new Set([tool]));
        expect(search(`modules['${module}']['${tool}']`)).toEqual([tool]);
        expect(search(`${module}.${tool}`)).toEqual([tool]);
      }
    }
  });

  it.for(['first', 'second'])(
    'search shows the right tool for 9 in 10 of the %s set of queries',
    async (set, { annotate }) => {
      const answers = queries[set].map(({ query }) => getCatalogue(toolsets).answerSearch(query).text);
      const hits = queries[set].filter(({ accepted }, index) =>
        listDeclaredTools(answers[index]).some((name) => accepted.includes(name)),
      );
      const meanChars = Math.round(answers.join('').length / answers.length);
      await annotate(`${hits.length} of ${answers.length}, in ${meanChars} characters each`);
      expect(meanChars).toBeLessThan(4000);
      expect(hits.length / answers.length).toBeGreaterThanOrEqual(0.9);
      expect(compile(answers.map((answer) => `${answer}\nexport {};`)).flat()).toEqual([]);
    },
  );
});
