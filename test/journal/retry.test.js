import { randomUUID } from 'node:crypto';
import { askForWrites, createExecutor, defineModule, ModuleError } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { approveAll, office, valueIn } from '../support/scripts.js';

/** Runs the scripts in turn, each as the retry of the one before. */
async function chain(module, scripts, options) {
  const executor = createExecutor({ modules: [module], typeCheck: false, ...options });
  const results = [];
  for (const code of scripts) results.push(await executor.run(code, { retryOf: results.at(-1)?.runId }));
  return results;
}

/** A `send` that fails in these ways first. */
const failing = (...failures) => office({ send: (input) => failures.shift()?.() ?? { sent: input } });
const timesOut = () => Promise.reject(ModuleError.timeout('Sending'));

test('an identical write is not repeated; a read, or another write, is made', async () => {
  const { module, made } = office();
  const [first, second] = await chain(module, [
    'await modules.t.read(1); await modules.t.send({ a: 1, b: 2 }); oops',
    'await modules.t.read(1); await modules.t.send({ a: 2 }); return modules.t.send({ b: 2, a: 1 })',
  ]);
  expect(valueIn(second)).toEqual({ sent: { a: 1, b: 2 } });
  expect(second.calls.map(({ reused }) => reused)).toEqual([false, false, true]);
  expect(second.calls[2]).toMatchObject({ effect: 'done', idempotencyKey: first.calls[1].idempotencyKey });
  expect(made.map(([tool]) => tool)).toEqual(['read', 'send', 'read', 'send']);
});

test('identical writes are counted, and each has its own key', async () => {
  const { module, made, keys } = office();
  const times = (n) => `for (let i = 0; i < ${n}; i++) await modules.t.send('x');`;
  const [, second] = await chain(module, [`${times(2)} oops`, times(3)]);
  expect(second.calls.map(({ reused }) => reused)).toEqual([true, true, false]);
  expect([made.length, new Set(keys).size]).toEqual([3, 3]);
});

test('runs that are not linked share no key', async () => {
  const { module, keys } = office();
  await Promise.all([chain(module, ['await modules.t.send(1)']), chain(module, ['await modules.t.send(1)'])]);
  expect(new Set(keys).size).toBe(2);
});

test('the seed and the start clock are inherited, so generated inputs match', async () => {
  const { module, made } = office();
  const send = 'await modules.t.send([Date.now(), Math.random(), crypto.randomUUID()]);';
  const [, second] = await chain(module, [`${send} await new Promise((r) => setTimeout(r, 5)); oops`, send]);
  expect(second.calls).toMatchObject([{ reused: true }]);
  expect(made).toHaveLength(1);
});

test('a default makes no difference, whether generated or spelt out', async () => {
  let made = 0;
  const module = defineModule('t')
    .registerFunction('a', { inputSchema: { id: z.string().default(randomUUID) } }, () => made++)
    .registerFunction('b', { inputSchema: { copies: z.number().default(1) } }, () => made++);
  await chain(module, [
    'await modules.t.a(); await modules.t.b(); oops',
    'await modules.t.a(); await modules.t.b({ copies: 1 })',
  ]);
  expect(made).toBe(2);
});

test('writes that a transform makes opaque are still told apart', async () => {
  class Money {
    #amount;
    constructor(amount) {
      this.#amount = amount;
    }
    read = () => this.#amount;
  }
  class Opaque {}
  for (const make of [(n) => new Money(n), () => new Opaque()]) {
    const module = defineModule('t').registerFunction(
      'pay',
      { inputSchema: { amount: z.number().transform(make) } },
      () => {},
    );
    const [, second] = await chain(module, [
      'await modules.t.pay({ amount: 5 }); oops',
      'await modules.t.pay({ amount: 900 })',
    ]);
    expect(second.calls).toMatchObject([{ reused: false, input: { amount: 900 } }]);
  }
});

test('it holds along a chain, through attempts that skip the write or do not compile', async () => {
  const { module, made } = office();
  const results = await chain(module, [
    'await modules.t.send(1); oops',
    'await modules.t.send(2); oops',
    'this is no script',
    'await modules.t.send(1); oops',
    'await modules.t.send(2); await modules.t.send(1)',
  ]);
  expect(results.at(-1)).toMatchObject({ status: 'ok', calls: [{ reused: true }, { reused: true }] });
  expect(made).toHaveLength(2);
});

test('a result that broke its schema is given again as that error', async () => {
  let made = 0;
  const module = defineModule('t').registerFunction('send', { outputSchema: { id: z.string() } }, () => ({
    id: made++,
  }));
  const [first, second] = await chain(module, ['await modules.t.send()', 'await modules.t.send()']);
  expect(second.error).toEqual(first.error);
  expect(second.calls).toMatchObject([{ reused: true, effect: 'done', error: { reason: 'invalid_output' } }]);
  expect(made).toBe(1);
});

test.each([
  ['said no', () => ({ success: false, error: 'no' })],
  ['threw a ModuleError', () => Promise.reject(ModuleError.rateLimitError())],
])('a write that %s runs again, with the same key', async (_, failure) => {
  const { module, keys } = failing(failure);
  const [, second] = await chain(module, ['await modules.t.send(1); oops', 'return modules.t.send(1)']);
  expect(valueIn(second)).toEqual({ sent: 1 });
  expect(keys).toEqual([keys[0], keys[0]]);
});

test("a write that worked on the script's own second try is not made a third time", async () => {
  const { module, made } = failing(() => Promise.reject(ModuleError.rateLimitError()));
  const persistent = 'await modules.t.send(1).catch(() => modules.t.send(1));';
  await chain(module, [`${persistent} oops`, persistent]);
  expect(made).toHaveLength(2);
});

describe('a write whose effect is unknown', () => {
  test('is refused, however often the script or the chain tries', async () => {
    const { module, made } = failing(timesOut);
    const insistent = 'await modules.t.send(1).catch(() => modules.t.send(1))';
    const [, second, third] = await chain(module, ['await modules.t.send(1)', insistent, insistent]);
    for (const { error, calls } of [second, third]) {
      expect(error).toMatchObject({ kind: 'tool', code: 'unknown_effect' });
      expect(calls.map(({ effect }) => effect)).toEqual(['unknown', 'unknown']);
    }
    expect(made).toHaveLength(1);
  });

  test('runs again, with the same key, if the tool is idempotent', async () => {
    const { module, keys } = failing(timesOut);
    const [, , third] = await chain(module, [
      'await modules.t.put(1)',
      'await modules.t.put(1); oops',
      'return modules.t.put(1)',
    ]);
    expect(third.calls).toMatchObject([{ reused: true, output: { sent: 1 } }]);
    expect(keys).toEqual([keys[0], keys[0]]);
  });

  test('runs again if a person, who is told, approves', async () => {
    const { module, made } = failing(timesOut);
    const policy = ({ mayRepeat }) => (mayRepeat ? 'ask' : 'allow');
    const [, paused] = await chain(module, ['await modules.t.send(1)', 'return modules.t.send(1)'], { policy });
    expect(paused.approvals).toMatchObject([{ mayRepeat: true }]);
    expect(
      valueIn(await createExecutor({ modules: [module], policy }).resume(paused.runId, approveAll(paused))),
    ).toEqual({ sent: 1 });
    expect(made).toHaveLength(2);
  });
});

test('a run that failed after a resume is retried without asking again, and the chain survives a pause', async () => {
  const { module, made } = office();
  const executor = createExecutor({ modules: [module], policy: askForWrites });
  const first = await executor.run('await modules.t.send(1); throw 1');
  await executor.resume(first.runId, approveAll(first));
  const second = await executor.run('await modules.t.send(2); await modules.t.send(1)', { retryOf: first.runId });
  const done = await executor.resume(second.runId, approveAll(second));
  expect(done).toMatchObject({ status: 'ok', calls: [{ reused: false }, { reused: true }] });
  expect(made).toEqual([
    ['send', 1],
    ['send', 2],
  ]);
});

test("a retry of another scope's, an unknown, an expired or a paused run is refused, and nothing runs", async () => {
  const { module, made } = office();
  const executor = (options) => createExecutor({ modules: [module], scope: 'a', ...options });
  const failed = await executor().run('throw 1');
  const expired = await executor({ limits: { retryMs: 1 } }).run('throw 1');
  const paused = await executor({ policy: askForWrites }).run('await modules.t.send(1)');
  await expect.poll(() => executor().inspect(expired.runId)).toBeUndefined();
  const codeOf = async (retryOf, options) =>
    (await executor(options).run('await modules.t.send(1)', { retryOf })).error.code;
  expect(await codeOf(failed.runId, { scope: 'b' })).toBe('unknown_run');
  expect(await codeOf('nonsense')).toBe('unknown_run');
  expect(await codeOf(expired.runId)).toBe('unknown_run');
  expect(await codeOf(paused.runId)).toBe('not_failed');
  expect(made).toEqual([]);
});
