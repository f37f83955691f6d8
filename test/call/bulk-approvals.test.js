// Approvals as people give them: with a reason, once for many calls, and with some denied.
import { setTimeout as sleep } from 'node:timers/promises';
import { createExecutor } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { approveAll, office, valueIn } from '../support/scripts.js';

const LOOP = (count) => `for (let n = 0; n < ${count}; n++) await modules.t.send(n);`;
const BATCH = (count) => `await Promise.all(Array.from({ length: ${count} }, (_, n) => modules.t.send(n)));`;

function setUp({ send, ...options } = {}) {
  const { module, made } = office({ send });
  const executor = createExecutor({ modules: [module], policy: () => 'ask', ...options });
  const decide = (paused, decision, nth = 0) =>
    executor.resume(paused.runId, { decisions: { [paused.approvals[nth].id]: decision } });
  const approveForRun = (paused, maxCalls, nth) =>
    decide(paused, { approved: true, by: 'ada', forRun: { maxCalls } }, nth);
  return { executor, decide, approveForRun, sent: () => made.map(([, input]) => input) };
}

const listWaiting = ({ approvals }) => approvals.map(({ input }) => input);

test("an approval has the policy's reason, also when it is read back", async () => {
  const { executor } = setUp({ policy: ({ input }) => (input > 100 ? { ask: 'Over $100' } : 'ask') });
  const paused = await executor.run('await Promise.all([modules.t.send(5), modules.t.send(500)])');
  expect(paused.approvals.map(({ reason }) => reason)).toEqual([undefined, 'Over $100']);
  expect((await executor.inspect(paused.runId)).approvals).toEqual(paused.approvals);
});

test.each([{ ask: true }, { ask: 'why', deny: undefined }])('the verdict %j denies', async (verdict) => {
  const { executor } = setUp({ policy: () => verdict });
  expect((await executor.run('await modules.t.send(1)')).error.code).toBe('denied');
});

describe('a decision for the run', () => {
  test.each([LOOP, BATCH])('approves the later calls, and each records it: %#', async (script) => {
    const { executor, approveForRun, sent } = setUp();
    const done = await approveForRun(await executor.run(script(50)), 49);
    expect([done.status, sent().length]).toEqual(['ok', 50]);
    expect(done.calls.map(({ decision }) => decision.by)).toEqual(Array(50).fill('ada'));
  });

  test.each([LOOP, BATCH])('is shown to aroundCall for each call that it covers: %#', async (script) => {
    const approvers = [];
    function aroundCall({ decision }, next) {
      approvers.push(decision?.by);
      return next();
    }
    const { executor, approveForRun } = setUp({ aroundCall });
    await approveForRun(await executor.run(script(3)), 2);
    expect(approvers).toEqual(['ada', 'ada', 'ada']);
  });

  test('covers only so many, counted across pauses', async () => {
    const { executor, decide, approveForRun, sent } = setUp();
    const first = await executor.run(`${LOOP(2)} await modules.t.put('other'); ${LOOP(5)}`);
    const second = await approveForRun(first, 3);
    expect(listWaiting(second)).toEqual(['other']);
    const third = await decide(second, { approved: true });
    expect([sent(), listWaiting(third)]).toEqual([[0, 1, 'other', 0, 1], [2]]);
  });

  test('leaves earlier calls, and those past the count, waiting under the same ids', async () => {
    const { executor, approveForRun } = setUp();
    const paused = await executor.run(BATCH(5));
    const after = await approveForRun(paused, 2, 1);
    expect(after.approvals).toEqual([paused.approvals[0], paused.approvals[4]]);
  });

  test('covers no other reason, and no denial', async () => {
    const policy = ({ input }) => (input === 2 ? { deny: 'Never.' } : { ask: input === 3 ? 'Large' : 'Small' });
    const { executor, approveForRun, sent } = setUp({ policy });
    const paused = await executor.run('for (let n = 0; n < 5; n++) await modules.t.send(n).catch(() => {})');
    expect((await approveForRun(paused, 10)).approvals).toMatchObject([{ input: 3, reason: 'Large' }]);
    expect(sent()).toEqual([0, 1]);
  });

  test('carries over to no retry, and covers no call that may repeat a write', async () => {
    const { executor, approveForRun } = setUp({ send: (n) => (n === 1 ? Promise.reject(new Error('lost')) : n) });
    const failed = await approveForRun(await executor.run(LOOP(3)), 10);
    expect(failed.calls.map(({ effect }) => effect)).toEqual(['done', 'unknown']);
    const retry = await executor.run(`await modules.t.send(7); ${LOOP(3)}`, { retryOf: failed.runId });
    expect(listWaiting(retry)).toEqual([7]);
    expect((await approveForRun(retry, 10)).approvals).toMatchObject([{ input: 1, mayRepeat: true }]);
  });

  test("does not cover the script's second try at a write whose effect is unknown", async () => {
    const { executor, approveForRun, sent } = setUp({ send: () => Promise.reject(new Error('lost')) });
    const paused = await executor.run('await modules.t.send(1).catch(() => modules.t.send(1))');
    expect(listWaiting(await approveForRun(paused, 10))).toEqual([1]);
    expect(sent()).toEqual([1]);
  });

  test.each([
    [{ approved: false, forRun: { maxCalls: 1 } }, 'needs approved: true'],
    [{ approved: true, forRun: {} }, 'forRun.maxCalls must be a whole number'],
  ])('of %j is a mistake', async (decision, message) => {
    await expect(setUp().executor.resume('id', { decisions: { a: decision } })).rejects.toThrow(message);
  });
});

test.each([0, 49])('all approved calls are made before the denial of call %i ends the script', async (denied) => {
  const { executor, sent } = setUp({ send: () => sleep(10) });
  const paused = await executor.run(BATCH(50));
  const { decisions } = approveAll(paused);
  decisions[paused.approvals[denied].id] = { approved: false };
  const result = await executor.resume(paused.runId, { decisions });
  expect([result.error.code, sent().length]).toEqual(['denied', 49]);
  expect(result.calls.filter(({ effect }) => effect === 'done')).toHaveLength(49);
});

test.each([true, false])('after approved: %s, the opposite is refused and the same is not', async (approved) => {
  const { executor, decide, sent } = setUp();
  const paused = await executor.run('await modules.t.send(1).catch(() => {}); await modules.t.send(2)');
  const second = await decide(paused, { approved });
  const contradict = () => decide(paused, { approved: !approved });
  expect(await contradict()).toMatchObject({ error: { kind: 'refused', code: 'already_decided' }, resumable: true });
  valueIn(await decide(second, { approved: true }));
  expect((await contradict()).error.code).toBe('already_decided');
  valueIn(await decide(paused, { approved }));
  expect(sent()).toEqual(approved ? [1, 2] : [2]);
});

test('onApproval hears of each new approval once, when the pause is in the store', async () => {
  const heard = [];
  const onApproval = async ({ runId, scope, approvals }) =>
    heard.push([scope, listWaiting({ approvals }), (await executor.inspect(runId)).status]);
  const { executor, decide } = setUp({ onApproval, scope: 'tenant' });
  const paused = await executor.run(`${BATCH(2)} await modules.t.send(9)`);
  await decide(paused, { approved: true });
  await decide(paused, { approved: true });
  await decide(paused, { approved: true }, 1);
  expect(heard).toEqual([
    ['tenant', [0, 1], 'paused'],
    ['tenant', [9], 'paused'],
  ]);
});

test('the instructions advise batching only where there is a policy', () => {
  const advises = (policy) => /asked once/.test(setUp({ policy }).executor.instructions());
  expect([advises(() => 'ask'), advises(undefined)]).toEqual([true, false]);
});

test("an approved call's time leaves out the calls that ran while it waited", async () => {
  const { executor, decide } = setUp({ send: () => sleep(20) });
  const paused = await executor.run(BATCH(2));
  await decide(paused, { approved: true });
  const [first, second] = (await decide(paused, { approved: true }, 1)).calls;
  expect(second.startMs).toBeGreaterThanOrEqual(first.startMs + first.durationMs - 0.02);
});
