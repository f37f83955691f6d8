import { setTimeout as sleep } from 'node:timers/promises';
import { callTool, createExecutor, defineModule, ErrorCode } from 'glovebox';
import { moduleFromTools } from 'glovebox/ai-sdk';
import { expect, test } from 'vitest';
import { importOperations, startApi } from '../openapi/support.js';
import { approveAll, evaluate, gate, never, run, valueIn } from '../support/scripts.js';

const READ = { annotations: { readOnlyHint: true } };
const catching = (call) => `await ${call}.catch(({ code, effect, message }) => ({ code, effect, message }))`;
const timedOut = (timeoutMs, effect) => ({
  code: ErrorCode.TIMEOUT,
  effect,
  message: expect.stringContaining(`its timeoutMs is ${timeoutMs})`),
});

test('a call that runs past its limit fails at once, whatever its handler does with the signal', async () => {
  const signals = [];
  const module = defineModule('t', { timeoutMs: 20 })
    .registerFunction('ignores', {}, (_, { signal }) => signals.push(signal) && never())
    .registerFunction('rejects', {}, (_, { signal }) => sleep(60_000, null, { signal }))
    .registerFunction('returns', {}, (_, { signal }) => new Promise((done) => signal.addEventListener('abort', done)))
    .registerTool('reads', { ...READ, timeoutMs: 30 }, never);
  const calls = ['ignores', 'rejects', 'returns', 'reads'].map((name) => catching(`modules.t.${name}()`));
  const result = await run(`return [${calls}]`, { modules: [module], limits: { maxConcurrentCalls: 1 } });
  expect(valueIn(result)).toEqual([...Array(3).fill(timedOut(20, 'unknown')), timedOut(30, 'none')]);
  expect(result.calls[0]).toMatchObject({ effect: 'unknown', error: { metadata: { timeoutMs: 20 } } });
  expect(signals[0].reason.name).toBe('TimeoutError');
});

test("a tool's limit replaces its module's, and the signal of a finished call aborts when the run ends", async () => {
  let kept;
  const module = defineModule('t', { timeoutMs: 1 }).registerFunction('f', { timeoutMs: 20_000 }, async (_, extra) => {
    kept = extra.signal;
    return sleep(20, { aborted: kept.aborted, leftMs: extra.getTimeLeftMs() });
  });
  const { aborted, leftMs } = await evaluate('return await modules.t.f()', { modules: [module] });
  expect([aborted, kept.aborted]).toEqual([false, true]);
  expect(leftMs).toBeLessThanOrEqual(20_000);
});

test('waiting for a turn, for the policy or for approval does not count', async () => {
  const module = defineModule('t')
    .registerFunction('slow', {}, () => sleep(60))
    .registerFunction('quick', { timeoutMs: 30 }, () => sleep(1, 'done'));
  const policy = ({ tool }) => (tool === 'quick' ? sleep(40, 'ask') : 'allow');
  const code = 'return (await Promise.all([modules.t.slow(), modules.t.quick()]))[1].result';
  expect(await evaluate(code, { modules: [module], limits: { maxConcurrentCalls: 1 } })).toBe('done');

  const executor = createExecutor({ modules: [module], typeCheck: false, policy });
  const paused = await executor.run(code);
  expect(valueIn(await executor.resume(paused.runId, approveAll(paused)))).toBe('done');
});

test('a retry does not repeat a write that timed out', async () => {
  let sent = 0;
  const module = defineModule('t').registerFunction('send', { timeoutMs: 10 }, () => ++sent && never());
  const executor = createExecutor({ modules: [module], typeCheck: false });
  const first = await executor.run('await modules.t.send()');
  const second = await executor.run('await modules.t.send()', { retryOf: first.runId });
  expect([second.calls[0].error.reason, sent]).toEqual(['unknown_effect', 1]);
});

test('the limit of an OpenAPI module closes the request', async () => {
  const closed = gate();
  const handle = (_, response) => response.on('close', closed.open);
  const api = await startApi({ 'POST /slow': { operationId: 'slow' } }, { handle, timeoutMs: 300 });
  expect(await api.fail('slow')).toMatchObject(timedOut(300, 'unknown'));
  if (api.requests.length > 0) await closed.opened;
});

test('the limit applies to AI SDK tools', async () => {
  const module = await moduleFromTools('t', { slow: { execute: never } }, { timeoutMs: 10 });
  await expect(callTool(module, 'slow')).rejects.toMatchObject(timedOut(10, 'unknown'));
});

test.each([0, -1, 1.5, '100', 2 ** 31, Number.NaN])('a timeoutMs of %s is refused', async (timeoutMs) => {
  expect(() => defineModule('t', { timeoutMs })).toThrow('timeoutMs must be a whole number');
  expect(() => defineModule('t').registerFunction('f', { timeoutMs }, never)).toThrow("timeoutMs of modules['t']['f']");
  await expect(importOperations({}, { timeoutMs })).rejects.toThrow('timeoutMs must be a whole number');
});
