// Continues containment.test.js with more kinds of endless loop, and with floods and very large values.
import { createExecutor, createMemoryStore } from 'glovebox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { approveAll, valueIn } from '../support/scripts.js';
import {
  expectOutOfMemory,
  expectResponsiveHost,
  expectStopped,
  expectTimeout,
  modules,
  pool,
  runContained,
} from './containment-support.js';

beforeAll(() => pool.warm());
afterAll(() => pool.close());

const LOOP = '{ for (;;); }';

test.each([
  ['a busy loop in a timer', `await new Promise(() => setTimeout(() => ${LOOP}))`, 'cpuMs'],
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
])('%s is a timeout, within a second of its limit', (_, code, limit) => expectTimeout(code, limit));

test.each([
  ['heap growth', 'const all = []; for (;;) all.push({ n: all.length })'],
  ['splitting a huge string', '"x".repeat(2e8).split("")'],
  ['filling a huge array', 'new Array(2e8).fill(0)'],
  ['thousands of Intl objects', 'const all = []; for (;;) all.push(new Intl.DateTimeFormat())'],
])('%s runs out of memory', (_, code) => expectOutOfMemory(code));

test('a built-in that cannot be interrupted runs out of memory even where its worker has room to spare', async () => {
  const controller = new AbortController();
  const neighbour = createExecutor({ modules, pool, limits: { memoryMb: 1024 } });
  const waiting = neighbour.run('await modules.t.hang()', { signal: controller.signal });
  const { error } = await runContained('new Array(2e8).fill(0)', { memoryMb: 16, timeoutMs: 10_000 });
  controller.abort();
  expect([error.kind, (await waiting).error.kind]).toEqual(['memory', 'aborted']);
});

test.each([
  ['a flood of large calls', "const s = 'x'.repeat(4e6); for (;;) modules.t.hang(s)", 'limit', 'journal_too_large'],
  [
    'a flood of large calls in wide characters',
    "const s = '€'.repeat(4e6); for (;;) modules.t.hang(s)",
    'limit',
    'journal_too_large',
  ],
  ['a huge argument', "await modules.t.echo('x'.repeat(3e7))", 'limit', 'input_too_large'],
  ['an argument of millions of values', 'await modules.t.echo(new Array(3e6).fill(0))', 'limit', 'input_too_large'],
  ['an argument of very many fields', "await modules.t.echo({ ...'x'.repeat(2e5) })", 'limit', 'input_too_large'],
  ['half a million broken bounds', 'await modules.strict.bounds(new Array(499e3).fill(0))', 'tool', 'invalid_input'],
  ['millions of missing fields', 'await modules.strict.fields(new Array(249e3).fill({}))', 'tool', 'invalid_input'],
  ['a flood of calls', 'for (;;) modules.t.hang()', 'limit', 'too_many_calls'],
])('%s is stopped', (_, code, kind, errorCode) => expectStopped(code, kind, errorCode));

test('the largest run that can pause is stored and resumed', async () => {
  const executor = createExecutor({ modules, pool, policy: () => 'ask', store: createMemoryStore() });
  const code =
    "const s = 'x'.repeat(4e6); await Promise.all(Array.from({ length: 8 }, () => modules.t.drop(s))); return 7";
  const paused = await expectResponsiveHost(() => executor.run(code));
  expect(valueIn(await expectResponsiveHost(() => executor.resume(paused.runId, approveAll(paused))))).toBe(7);
});
