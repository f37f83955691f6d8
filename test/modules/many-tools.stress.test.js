// Work and memory must grow no faster than the number of tools. CPU time is compared, as it hardly depends on load.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createExecutor, defineModule } from 'glovebox';
import { moduleFromTools } from 'glovebox/ai-sdk';
import { expect, test } from 'vitest';
import { importOperations } from '../openapi/support.js';
import { valueIn } from '../support/scripts.js';

const listNames = (count) => Array.from({ length: count }, (_, index) => `tool${index}`);
const byName = (names, build) => Object.fromEntries(names.map(build));
const buildSchema = (name) => ({ type: 'object', properties: { [name]: { type: 'string' } } });

const SOURCES = {
  defineModule(names) {
    const module = defineModule('api');
    for (const name of names) module.registerFunction(name, { inputSchema: buildSchema(name) }, () => {});
    return module;
  },
  moduleFromTools: (names) =>
    moduleFromTools(
      'api',
      byName(names, (name) => [name, { execute() {} }]),
      { readOnly: names },
    ),
  moduleFromOpenApi: (names) =>
    importOperations(
      byName(names, (name) => [`GET /${name}`, { operationId: name }]),
      {
        include: names,
        annotations: byName(names, (name) => [name, { readOnlyHint: true }]),
        fetch: async () => Response.json({}),
      },
    ),
};

test.each(Object.keys(SOURCES))('%s takes linear time, through to the first run', async (source) => {
  async function measureCpu(count) {
    const before = process.cpuUsage();
    const executor = createExecutor({ modules: [await SOURCES[source](listNames(count))] });
    expect(valueIn(await executor.run(`await modules.api.tool${count - 1}({}); return 1`))).toBe(1);
    const { user, system } = process.cpuUsage(before);
    return user + system;
  }
  await measureCpu(500);
  const [small, large] = [await measureCpu(2000), await measureCpu(20_000)];
  // Ten times the tools would take a hundred times as long if the work were quadratic.
  expect(large / small).toBeLessThan(30);
});

test('a tool that is added later reaches later runs', async () => {
  const module = SOURCES.defineModule(['first']);
  const executor = createExecutor({ modules: [module] });
  const listTools = async () => valueIn(await executor.run('return Object.keys(modules.api)'));
  expect(await listTools()).toEqual(['first']);
  module.registerFunction('second', {}, () => {});
  expect(await listTools()).toEqual(['first', 'second']);
});

test('memory stays flat over dropped executors that each have a filter of their own', () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const modules = [SOURCES.defineModule(listNames(300))];
  function measureHeapAfter(start, end) {
    for (let user = start; user < end; user++) {
      const hidden = [`tool${user % 100}`, `tool${100 + Math.floor(user / 100)}`];
      createExecutor({ modules, tools: ({ tool }) => !hidden.includes(tool) }).declarations();
    }
    collectGarbage();
    return process.memoryUsage().heapUsed;
  }
  const warm = measureHeapAfter(0, 150);
  const grownBytes = measureHeapAfter(150, 750) - warm;
  expect(grownBytes).toBeLessThan(3e6);
});
