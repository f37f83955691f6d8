// Whatever a script does, it ends with the right error, the host stays responsive, and the next run works.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { createExecutor, createMemoryStore, createPool, defineModule } from 'glovebox';
import * as v from 'valibot';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { approveAll, evaluate, never, run, toolsOf, valueIn } from '../support/scripts.js';

const pool = createPool({ workers: 1 });
const backtracking = { type: 'string', pattern: '^(?=a)(a+)+$' };
const tenFields = v.entriesFromList([...'abcdefghij'], v.string());
const modules = [
  toolsOf({ echo: (input) => input, drop: () => {}, hang: never }),
  defineModule('strict')
    .registerFunction('take', { inputSchema: backtracking }, () => {})
    .registerFunction('bounds', { inputSchema: z.array(z.number().min(1).multipleOf(2).refine(Boolean)) }, () => {})
    .registerFunction('fields', { inputSchema: toStandardJsonSchema(v.array(v.object(tenFields))) }, () => {}),
];
beforeAll(() => pool.warm());
afterAll(() => pool.close());

async function staysResponsive(work) {
  const delay = monitorEventLoopDelay();
  delay.enable();
  const result = await work();
  // A pause is only measured once it is over.
  await sleep(30);
  delay.disable();
  expect(delay.max / 1e6).toBeLessThan(1000);
  return result;
}

async function contain(code, limits) {
  const result = await staysResponsive(() => run(code, { modules, pool, limits }));
  expect(await evaluate('return modules.t.echo(7)', { modules, pool })).toBe(7);
  return result;
}

const LIMIT_MS = 300;
const LOOP = '{ for (;;); }';

test.each([
  ['a busy loop', 'for (;;);', 'cpuMs'],
  ['a busy loop after an await', 'await modules.t.echo(); for (;;);', 'cpuMs'],
  ['a busy loop in a timer', `await new Promise(() => setTimeout(() => ${LOOP}))`, 'cpuMs'],
  ['a busy loop under the wall limit alone', 'for (;;);', 'timeoutMs'],
  ['a loop that catches everything', 'for (;;) try { for (;;); } catch {} finally { continue }', 'cpuMs'],
  ['endless microtasks', 'for (;;) await null;', 'cpuMs'],
  ['a backtracking regex', "/^(a+)+$/.test('a'.repeat(50) + '!')", 'cpuMs'],
  ['a flood of logs', "for (;;) console.log('x')", 'cpuMs'],
  ['a getter that loops, in the value', `return { get a() ${LOOP} }`, 'cpuMs'],
  ['a toJSON that loops, in an argument', `await modules.t.echo({ toJSON() ${LOOP} })`, 'cpuMs'],
  ['a getter that loops, in a log', `console.log({ get a() ${LOOP} })`, 'cpuMs'],
  [
    'a getter that loops, in an error',
    `throw Object.defineProperty(new Error(), 'message', { get() ${LOOP} })`,
    'cpuMs',
  ],
  ['a getter that loops, in a stray rejection', `Promise.reject({ get message() ${LOOP} })`, 'cpuMs'],
  [
    'a flood of inputs that are slow to validate',
    "await Promise.allSettled(Array.from({ length: 2000 }, () => modules.strict.take('a'.repeat(40) + '!')))",
    'timeoutMs',
  ],
  ['a tool that never answers', 'await modules.t.hang()', 'timeoutMs'],
  ['a built-in that cannot be interrupted', 'new Array(2e8).fill(0)', 'timeoutMs'],
])('%s is a timeout, within a second of its limit', async (_, code, limit) => {
  const { error, timings } = await contain(code, { memoryMb: 1024, [limit]: LIMIT_MS });
  expect(error).toMatchObject({ kind: 'timeout', message: expect.stringContaining(limit) });
  expect(timings.totalMs - timings.compileMs).toBeLessThan(LIMIT_MS + 1000);
});

test.each([
  ['heap growth', 'const all = []; for (;;) all.push({ n: all.length })'],
  [
    'heap growth after an await',
    'await modules.t.echo(); const all = new Map(); for (;;) all.set(all.size, [all.size])',
  ],
  ['splitting a huge string', '"x".repeat(2e8).split("")'],
  ['filling a huge array', 'new Array(2e8).fill(0)'],
  ['doubling a string', "let s = 'x'; for (;;) s += s"],
  [
    'resizable buffers',
    'const all = []; for (;;) { const b = new ArrayBuffer(0, { maxByteLength: 1e8 }); b.resize(1e8); all.push(new Uint8Array(b).fill(1)) }',
  ],
  ['thousands of Intl objects', 'const all = []; for (;;) all.push(new Intl.DateTimeFormat())'],
])('%s runs out of memory', async (_, code) => {
  const { error } = await contain(code, { memoryMb: 32, cpuMs: 25_000 });
  expect(error).toMatchObject({ kind: 'memory', message: expect.stringContaining('memoryMb') });
});

test('a built-in that cannot be interrupted runs out of memory even where its worker has room to spare', async () => {
  const leave = new AbortController();
  const neighbour = createExecutor({ modules, pool, limits: { memoryMb: 1024 } });
  const waiting = neighbour.run('await modules.t.hang()', { signal: leave.signal });
  const { error } = await contain('new Array(2e8).fill(0)', { memoryMb: 16, timeoutMs: 10_000 });
  leave.abort();
  expect([error.kind, (await waiting).error.kind]).toEqual(['memory', 'aborted']);
});

const NESTED = 'let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep];';

test.each([
  ['deep recursion', 'const f = () => f() + 1; f()', 'runtime', 'exception'],
  ['a flood of timers', 'for (;;) setTimeout(() => {}, 1e6)', 'limit', 'too_many_timers'],
  ['a flood of calls', 'for (;;) modules.t.hang()', 'limit', 'too_many_calls'],
  ['a flood of large calls', "const s = 'x'.repeat(4e6); for (;;) modules.t.hang(s)", 'limit', 'journal_too_large'],
  [
    'a flood of large calls in wide characters',
    "const s = '€'.repeat(4e6); for (;;) modules.t.hang(s)",
    'limit',
    'journal_too_large',
  ],
  ['a huge argument', "await modules.t.echo('x'.repeat(3e7))", 'limit', 'input_too_large'],
  ['a huge value', "return 'x'.repeat(3e7)", 'limit', 'return_too_large'],
  ['an argument of millions of values', 'await modules.t.echo(new Array(3e6).fill(0))', 'limit', 'input_too_large'],
  ['an argument of very many fields', "await modules.t.echo({ ...'x'.repeat(2e5) })", 'limit', 'input_too_large'],
  ['half a million broken bounds', 'await modules.strict.bounds(new Array(499e3).fill(0))', 'tool', 'invalid_input'],
  ['millions of missing fields', 'await modules.strict.fields(new Array(249e3).fill({}))', 'tool', 'invalid_input'],
  ['a deeply nested argument', `${NESTED} await modules.t.echo(deep)`, 'limit', 'too_deep'],
  ['a deeply nested value', `${NESTED} return deep`, 'limit', 'too_deep'],
  [
    'nesting that is slipped past the encoder',
    'let left = 1000; Object.prototype.toJSON = () => (left-- > 0 ? { a: {} } : 1); await modules.t.echo(Object.create(Object.create(null)))',
    'limit',
    'too_deep',
  ],
])('%s is stopped', async (_, code, kind, errorCode) => {
  expect((await contain(code, { cpuMs: 25_000 })).error).toMatchObject({ kind, code: errorCode });
});

test('the largest run that can pause is stored and resumed', async () => {
  const executor = createExecutor({ modules, pool, policy: () => 'ask', store: createMemoryStore() });
  const code =
    "const s = 'x'.repeat(4e6); await Promise.all(Array.from({ length: 8 }, () => modules.t.drop(s))); return 7";
  const paused = await staysResponsive(() => executor.run(code));
  expect(valueIn(await staysResponsive(() => executor.resume(paused.runId, approveAll(paused))))).toBe(7);
});
