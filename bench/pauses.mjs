// Measures how long the largest inputs, results and stored runs that the default limits allow hold the host's thread.
// It reports Glovebox's own time apart from that of the validators. Pass words to run only the cases that contain one.
import { z } from 'zod';
import { connectMcp } from '../dist/mcp.js';
import { createExecutor, createMemoryStore, defineModule } from './glovebox.mjs';
import {
  buildDictionary,
  buildDictionaryText,
  INPUTS,
  RESULTS,
  RETURNED,
  SECRETS,
  SERVER_RESULTS,
  STORED,
} from './pauses/cases.mjs';
import { startServer } from './pauses/server.mjs';
import { measureTurns } from './pauses/turns.mjs';

const figures = {};
const words = process.argv.slice(2);
const listCases = (kind, cases) =>
  Object.entries(cases)
    .map(([name, settings]) => [`${kind}: ${name}`, settings])
    .filter(([name]) => words.length === 0 || words.some((word) => name.includes(word)));

async function measure(name, work) {
  const { result, ownMs, validatorMs } = await measureTurns(work);
  figures[name] = {
    outcome: result.error?.code ?? result.status,
    'Glovebox (ms)': Math.round(ownMs),
    'validator (ms)': Math.round(validatorMs),
  };
  console.error(`${name}: ${Object.values(figures[name]).join(', ')}`);
  return result;
}

/** The executor has a policy, a store and secrets. Its limits on time and on the script's memory are raised. */
async function createWarmExecutor(module, options) {
  const executor = createExecutor({
    modules: [module],
    typeCheck: false,
    store: createMemoryStore(),
    secrets: { m: SECRETS },
    limits: { timeoutMs: 300_000, cpuMs: 60_000, memoryMb: 1024 },
    policy: () => 'allow',
    ...options,
  });
  await executor.run('');
  return executor;
}

const defineTool = (config, handler) => defineModule('m').registerFunction('f', config, handler);
const onEvent = () => {};
const CALL = 'await modules.m.f(); return 1';

for (const [name, [inputSchema, input]] of listCases('input', INPUTS)) {
  const executor = await createWarmExecutor(defineTool({ inputSchema }, () => {}));
  await measure(name, () => executor.run(`await modules.m.f(${input})`, { onEvent }));
}
for (const [name, [build, outputSchema]] of listCases('result', RESULTS)) {
  const value = build();
  const handler = () => (value instanceof Error ? Promise.reject(value) : value);
  const executor = await createWarmExecutor(defineTool({ outputSchema }, handler));
  await measure(name, () => executor.run(CALL, { onEvent }));
}
for (const [name, count] of listCases('text', { '2,200,000 keys': 2_200_000 })) {
  const content = [{ type: 'text', text: buildDictionaryText(count) }];
  const module = defineModule('m').registerTool('f', {}, () => ({ content }));
  const executor = await createWarmExecutor(module);
  await measure(name, () => executor.run(CALL));
}
for (const [name, [build, schema]] of listCases('server', SERVER_RESULTS)) {
  const server = await startServer(build());
  const module = await connectMcp('m', { url: server.url, ...(schema && { outputSchemas: { f: schema } }) });
  const executor = await createWarmExecutor(module);
  await measure(name, () => executor.run(CALL));
  await module.close();
  server.close();
}
for (const [name, value] of listCases('returned', RETURNED)) {
  const executor = await createWarmExecutor(defineTool({}, () => {}));
  await measure(name, () => executor.run(`state.value = ${value}; return state.value`, { onEvent }));
}
for (const [name, [input, times]] of listCases('stored', STORED)) {
  const executor = await createWarmExecutor(
    defineTool({ inputSchema: z.any() }, () => {}),
    { policy: () => 'ask' },
  );
  const code = `const input = ${input}; await Promise.all(Array.from({ length: ${times} }, () => modules.m.f(input)))`;
  await pauseAndResume(name, executor, code);
}
for (const [name, buildValue] of listCases('stored', { 'a result of 500,000 keys': buildDictionary })) {
  const value = buildValue();
  const module = defineTool({}, () => value).registerFunction('ask', {}, () => {});
  const executor = await createWarmExecutor(module, { policy: ({ tool }) => (tool === 'ask' ? 'ask' : 'allow') });
  await pauseAndResume(name, executor, 'await modules.m.f(); await modules.m.ask()');
}
console.table(figures);

async function pauseAndResume(name, executor, code) {
  const { runId, approvals } = await measure(`${name}, pausing`, () => executor.run(code));
  const decisions = Object.fromEntries(approvals.map(({ id }) => [id, { approved: true }]));
  await measure(`${name}, resuming`, () => executor.resume(runId, { decisions }));
}
