import { askForWrites, createExecutor, defineModule, UNKNOWN_SOURCE } from 'glovebox';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { evaluate, gate, office, run, toolsOf } from '../support/scripts.js';

const CAUGHT = 'return modules.t.send().catch((e) => [e instanceof ToolError, e.reason, e.effect, e.message])';

test('the policy sees the call, who it is for, and what came before', async () => {
  const seen = [];
  const annotations = { destructiveHint: true };
  const module = defineModule('m').registerFunction(
    'f',
    { inputSchema: { n: z.number().default(1) }, annotations },
    () => 'done',
  );
  const policy = async (call) => (seen.push({ ...call }), 'allow');
  const { runId } = await run('await modules.m.f(); await modules.m.f({ n: 2 })', {
    modules: [module],
    policy,
    locals: { tenant: 't1' },
    context: { userId: 'u1' },
  });
  expect(seen[1]).toEqual({
    runId,
    id: 'c2',
    module: 'm',
    tool: 'f',
    input: { n: 2 },
    sent: { n: 2 },
    annotations,
    trusted: true,
    idempotencyKey: expect.any(String),
    mayRepeat: false,
    locals: { tenant: 't1' },
    context: expect.objectContaining({ userId: 'u1' }),
    earlierCalls: [expect.objectContaining({ input: { n: 1 }, output: { success: true, result: 'done' } })],
    seen: { author: [UNKNOWN_SOURCE], script: [{ module: 'm', tool: 'f' }] },
    userText: '',
    [Symbol.for('glovebox.evidence')]: expect.any(Function),
  });
});

test.each([
  ['denies', () => ({ deny: 'Not on Sundays.' }), 'Not on Sundays.'],
  ['throws', () => Promise.reject(new Error('private')), 'policy failed'],
  ['says nothing', () => {}, 'policy failed'],
  ['says true', () => true, 'policy failed'],
])('a policy that %s gives a catchable ToolError', async (_, policy, message) => {
  const { module, made } = office();
  const caught = await evaluate(CAUGHT, { modules: [module], policy });
  expect(caught).toEqual([true, 'denied', 'none', expect.stringContaining(message)]);
  expect(caught[3]).not.toContain('private');
  expect(made).toEqual([]);
});

test('a script cannot shake off what it has read by failing and being retried', async () => {
  const { module, made } = office();
  const policy = ({ tool, earlierCalls }) =>
    tool === 'send' && earlierCalls.some(({ input }) => input === 'payroll')
      ? { deny: 'It has read the payroll.' }
      : 'allow';
  const executor = createExecutor({ modules: [module], policy });
  const first = await executor.run("throw await modules.t.read('payroll')");
  const second = await executor.run('throw 1', { retryOf: first.runId });
  expect((await executor.run("await modules.t.send('x')", { retryOf: second.runId })).error.code).toBe('denied');
  expect(made).toEqual([['read', 'payroll']]);
});

test.each([
  [{ readOnlyHint: true }, true, 'allow'],
  [{ readOnlyHint: true }, false, 'ask'],
  [{ idempotentHint: true }, true, 'ask'],
  [{}, true, 'ask'],
])('askForWrites, given %o and trust %s, says %s', (annotations, trusted, verdict) => {
  expect(askForWrites({ annotations, trusted })).toBe(verdict);
});

test('`earlierCalls` is up to date each time, and a policy that changes its list does not change the next one', async () => {
  const slow = gate();
  const lists = [];
  const policy = ({ earlierCalls, input }) => {
    lists.push(earlierCalls.splice(0).map(({ outcome }) => outcome));
    if (input === 2) slow.open();
    return 'allow';
  };
  const modules = [toolsOf({ slow: () => slow.opened, fast: (n) => n })];
  const code = 'const slow = modules.t.slow(1); await modules.t.fast(2); await slow; await modules.t.fast(3)';
  await run(code, { modules, policy });
  expect(lists).toEqual([[], ['pending'], ['ok', 'ok']]);
});
