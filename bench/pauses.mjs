// Measures how long the largest inputs, results and stored runs that the default limits allow hold the host's thread.
// It reports Glovebox's own time apart from that of the validators. Pass words to run only the cases that contain one.
//
// Times are the thread's CPU time in one turn of the event loop, so other processes matter little. A sampling profiler
// says whose code was running. It needs Node 24.
import { Session } from 'node:inspector/promises';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { z } from 'zod';
import { createExecutor, createMemoryStore, defineModule, ModuleError } from './glovebox.mjs';

const NUMBERS = 'new Array(499_000).fill(0)';
const EMPTY_ROWS = 'new Array(249_000).fill({})';
const ROWS = "Array.from({ length: 99_000 }, (_, id) => ({ id, name: 'n'.repeat(60), total: 1, paid: true }))";
const DICTIONARY = "Object.fromEntries(Array.from({ length: 49_000 }, (_, id) => ['k' + id, 0]))";

const buildTenFields = (field) => Object.fromEntries([...'abcdefghij'].map((name) => [name, field]));
const buildArraySchema = (items) => ({ type: 'array', items });

/** Each case is an inputSchema, and the code that makes the input. */
const INPUTS = {
  'a long string': [z.string(), "'€'.repeat(5e6)"],
  'a table, JSON Schema': [buildArraySchema({ type: 'object', required: ['id'] }), ROWS],
  'a table': [z.array(z.object({ id: z.number(), name: z.string(), total: z.number(), paid: z.boolean() })), ROWS],
  'a dictionary': [z.record(z.string(), z.number()), DICTIONARY],
  'the last arm of a union': [z.array(z.union([z.string(), z.boolean(), z.object({}), z.number()])), NUMBERS],
  'defaults, zod': [z.array(z.object(buildTenFields(z.string().default('x')))), EMPTY_ROWS],
  'defaults, JSON Schema': [buildArraySchema({ properties: buildTenFields({ default: 'x' }) }), EMPTY_ROWS],
  'broken bounds, zod': [z.array(z.number().min(1)), NUMBERS],
  'broken bounds, JSON Schema': [buildArraySchema({ minimum: 1 }), NUMBERS],
  'missing fields, zod': [z.array(z.object(buildTenFields(z.string()))), EMPTY_ROWS],
  'missing fields, Valibot': [toStandardJsonSchema(v.array(v.object(buildTenFields(v.string())))), EMPTY_ROWS],
  'broken formats, Valibot': [toStandardJsonSchema(v.array(v.pipe(v.string(), v.email()))), "Array(499_000).fill('x')"],
  'wrong keys, zod': [z.record(z.uuid(), z.number()), DICTIONARY],
  'an intersection': [z.looseObject({}).and(z.record(z.string(), z.number())), DICTIONARY],
  'a strict intersection': [z.strictObject({}).and(z.strictObject({})), DICTIONARY],
  'async refinements, kept': [z.array(z.number().refine(async (n) => n === 0)), NUMBERS],
  'async refinements, broken': [z.array(z.number().refine(async (n) => n > 0)), NUMBERS],
};

/** Each case is an input, and how many times to send it so that the paused run is nearly `maxStoredBytes`. */
const STORED = {
  text: ["'x'.repeat(4e6) + '€'", 8],
  tables: [ROWS, 2],
  'empty rows': [EMPTY_ROWS, 3],
};

/** Each case is a value that the script both returns and leaves in `state`, as large as `maxJournalBytes` allows. */
const RETURNED = {
  'a table': ROWS.replace('99_000', '140_000'),
  'empty rows': 'new Array(900_000).fill({})',
  'a dictionary': DICTIONARY.replace('49_000', '190_000'),
};

const buildList = (length, buildItem) => Array.from({ length }, (_, index) => buildItem(index));
const buildRows = () => buildList(280_000, (id) => ({ id, name: 'n'.repeat(60), total: 1, paid: true }));
const buildEntries = (count) => buildList(count, (id) => [`k${id}`, 0]);
const buildDictionaryText = (count) => `{${buildList(count, (id) => `"k${id}":0`).join()}}`;
const buildDictionary = (count = 500_000) => JSON.parse(buildDictionaryText(count));
const nest = (depth, value) => (depth === 0 ? value : { inner: nest(depth - 1, value) });

const SECRETS = Object.fromEntries(buildList(20, (id) => [`KEY_${id}`, `secret/${id}+key`]));
const ROW = z.object({ id: z.number(), name: z.string(), total: z.number(), paid: z.boolean() });
const DICTIONARY_SCHEMA = { type: 'object', additionalProperties: { type: 'number' } };

/** Each case makes a result, or an error to throw. It may have an outputSchema. */
const RESULTS = {
  'a table': [buildRows],
  'a table, zod': [buildRows, z.array(ROW)],
  'a table, JSON Schema': [buildRows, buildArraySchema({ properties: { name: { pattern: '^n' } } })],
  'a table, nested deep': [() => nest(190, buildRows())],
  numbers: [() => new Array(15e6).fill(0)],
  'empty rows': [() => new Array(5e6).fill({})],
  'a long string': [() => '€"'.repeat(6e6)],
  bytes: [() => Buffer.alloc(23e6)],
  'a Map of 500,000 keys': [() => new Map(buildEntries(500_000))],
  '500,000 keys': [buildDictionary],
  '500,000 keys, zod': [buildDictionary, z.record(z.string(), z.number())],
  '500,000 keys, JSON Schema': [buildDictionary, DICTIONARY_SCHEMA],
  '500,000 wrong keys, zod': [buildDictionary, z.record(z.uuid(), z.number())],
  '500,000 wrong values, Valibot': [buildDictionary, toStandardJsonSchema(v.record(v.string(), v.string()))],
  '500,000 wrong values, JSON Schema': [buildDictionary, { type: 'object', additionalProperties: false }],
  '2,200,000 keys': [() => buildDictionary(2_200_000)],
  'a failure with a table': [() => ({ success: false, rows: buildRows() })],
  'a failure full of secrets': [() => ({ success: false, error: SECRETS.KEY_1.repeat(2e6) })],
  'an error with a long message': [() => ModuleError.apiError('secret/'.repeat(4e6))],
  'an error with 500,000 keys': [() => ModuleError.apiError('No.', buildDictionary())],
};

/** zod and Valibot, with the schema's own refinements, and the functions that Ajv generates from a JSON Schema. */
const isValidator = ({ url, functionName }) =>
  /node_modules\/(zod|valibot)\//.test(url) || (url === '' && /^validate\d+$/.test(functionName));

/** These have no stack, so they are charged to the code that ran before them. */
const STACKLESS = ['(garbage collector)', '(program)'];

/** Only this many of a case's longest turns are divided between Glovebox and the validators. */
const TURNS_EXAMINED = 20;

const session = new Session();
session.connect();
await session.post('Profiler.enable');

const nowMicros = () => Number(process.hrtime.bigint() / 1000n);

function readCpuMs() {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/** Returns the result of `work`, and the longest times that Glovebox and the validators took in one turn. */
async function measureTurns(work) {
  await session.post('Profiler.start');
  const turns = [];
  let last = { at: nowMicros(), cpuMs: readCpuMs() };
  function endTurn() {
    const now = { at: nowMicros(), cpuMs: readCpuMs() };
    turns.push({ start: last.at, end: now.at, cpuMs: now.cpuMs - last.cpuMs });
    last = now;
  }
  const timer = setInterval(endTurn, 1);
  const result = await work();
  endTurn();
  clearInterval(timer);
  const samples = listSamples((await session.post('Profiler.stop')).profile);

  let ownMs = 0;
  let validatorMs = 0;
  for (const { start, end, cpuMs } of turns.sort((a, b) => b.cpuMs - a.cpuMs).slice(0, TURNS_EXAMINED)) {
    const inTurn = samples.filter(({ at }) => at >= start && at < end);
    const share = inTurn.filter(({ inValidator }) => inValidator).length / (inTurn.length || 1);
    ownMs = Math.max(ownMs, cpuMs * (1 - share));
    validatorMs = Math.max(validatorMs, cpuMs * share);
  }
  return { result, ownMs, validatorMs };
}

function listSamples({ nodes, samples, timeDeltas, startTime }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const validatorIds = new Set();
  // The profile lists a parent before its children.
  for (const { id, callFrame, children = [] } of nodes) {
    if (isValidator(callFrame) || validatorIds.has(id)) for (const each of [id, ...children]) validatorIds.add(each);
  }
  let at = startTime;
  let inValidator = false;
  return samples.map((id, index) => {
    at += timeDeltas[index];
    if (!STACKLESS.includes(byId.get(id).callFrame.functionName)) inValidator = validatorIds.has(id);
    return { at, inValidator };
  });
}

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
