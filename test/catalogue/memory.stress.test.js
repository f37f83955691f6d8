// Tests that memory stays flat while executors are made and dropped, each with tools or a scope of its own.
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from 'vitest';
import { getCatalogue } from '../../src/catalogue/catalogue.js';
import { LearnedShapes } from '../../src/catalogue/shapes/index.js';
import { createExecutor, defineModule } from '../../src/index.js';
import { learnSchema, untypedToolset } from './support.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function createModule(name) {
  const module = defineModule(name);
  for (let index = 0; index < 8; index++) {
    const description = `Finds the ${name} records of kind ${index}. ${'It pages through them all. '.repeat(5)}`;
    const inputSchema = { type: 'object', properties: { id: { type: 'string', description } } };
    module.registerFunction(`find_${index}`, { description, inputSchema }, () => ({}));
  }
  return module;
}
const shared = Array.from({ length: 14 }, (_, index) => createModule(`module${index}`));

/** Multiplying by an odd number gives each executor different bits, and spreads them evenly. */
const hasBit = (number, bit) => ((number * 40_503) >> bit) & 1;

function useExecutor(options) {
  const executor = createExecutor(options);
  executor.instructions();
  executor.search('records of some kind');
}

it.for([
  ['subset of the modules', (number) => useExecutor({ modules: shared.filter((_, index) => hasBit(number, index)) })],
  [
    '`tools` filter',
    (number) =>
      useExecutor({
        modules: shared.slice(0, 4),
        tools: ({ module, tool }) => hasBit(number, Number(module.at(-1)) * 2 + Number(tool.at(-1))),
      }),
  ],
  ['module of its own', (number) => useExecutor({ modules: [shared[0], createModule(`user${number}`)] })],
  [
    'scope, with learned shapes',
    (number) => {
      const fields = Array.from({ length: 150 }, (_, index) => [`field${index}`, index % 2 || 'text']);
      learnSchema([Object.fromEntries(fields)], new LearnedShapes(`user${number}`));
    },
  ],
])('memory stays flat when each executor has a different %s', { timeout: 120_000 }, async ([, use], { annotate }) => {
  const heapMb = [];
  for (let number = 0; number <= 3000; number++) {
    use(number);
    if (number % 1000 > 0) continue;
    collectGarbage();
    heapMb.push(Math.round(process.memoryUsage().heapUsed / 1e6));
  }
  await annotate(`${heapMb.join(', ')} MB`);
  expect(heapMb[3] - heapMb[1]).toBeLessThan(5);
  expect(heapMb[3] - heapMb[0]).toBeLessThan(60);
});

it('a cached catalogue does not keep its toolsets alive', async () => {
  const lasting = untypedToolset('lasting', 'a');
  const dropped = (() => {
    const toolset = untypedToolset('dropped', 'a');
    getCatalogue([toolset, lasting]).answerSearch('some words');
    return new WeakRef(toolset);
  })();
  await setImmediate();
  collectGarbage();
  expect(dropped.deref()).toBeUndefined();
});

it('a catalogue that is in use outlasts any number of others, even if it is very large', () => {
  const toolsets = [untypedToolset('large', ...Array.from({ length: 20_000 }, (_, index) => `tool${index}`))];
  const catalogue = getCatalogue(toolsets);
  for (let number = 0; number < 2000; number++) {
    getCatalogue([untypedToolset('other', 'a')]);
    if (number % 100 === 0) expect(getCatalogue(toolsets)).toBe(catalogue);
  }
});
