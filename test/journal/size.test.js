// What becomes of a run that is too large to store. Whatever it is, no write is lost or made twice.
import { createExecutor } from 'glovebox';
import { expect, test } from 'vitest';
import { decodeRecord, encodeRecord } from '../../src/store/record.js';
import { approveAll, toolsOf, valueIn } from '../support/scripts.js';
import { openStore } from '../support/stores.js';

const TOO_LARGE = {
  kind: 'limit',
  code: 'record_too_large',
  message: expect.stringContaining('limits.maxStoredBytes is 50000'),
};

/** `send` is a write, and `ask` one that needs approval. `read`, or a write of 'large', gives too much to store. */
function setUp({ read = () => 'x'.repeat(60_000), limits = { maxStoredBytes: 50_000 } } = {}) {
  const sent = [];
  const send = (input) => (sent.push(input), input === 'large' ? read() : undefined);
  const store = openStore();
  const executor = createExecutor({
    modules: [toolsOf({ read, send, ask: send }, { read: { readOnlyHint: true } })],
    policy: ({ tool }) => (tool === 'ask' ? 'ask' : 'allow'),
    store,
    limits,
  });
  return { executor, sent, store };
}

test('a run that cannot pause fails, and can be retried', async () => {
  const { executor, sent } = setUp();
  const failed = await executor.run('await modules.t.send(1); await modules.t.read({}); await modules.t.ask(2)');
  expect(failed).toMatchObject({
    error: TOO_LARGE,
    calls: [{ effect: 'done' }, { outcome: 'ok' }, { outcome: 'failed', effect: 'none' }],
    warnings: [],
  });
  const paused = await executor.run('await modules.t.send(1); await modules.t.ask(2)', { retryOf: failed.runId });
  valueIn(await executor.resume(paused.runId, approveAll(paused)));
  expect(sent).toEqual([1, 2]);
});

test.each([
  ['the writes that it cannot record', 'await Promise.all([modules.t.send(2), modules.t.send(3)])'],
  ['a second pause', 'await Promise.all([modules.t.ask(2), modules.t.ask(3)])'],
])('a resumed run fails before %s, and has then ended', async (_, rest) => {
  const { executor, sent } = setUp();
  const paused = await executor.run(`await modules.t.ask(1); await modules.t.read({}); ${rest}`);
  const neverLeft = { effect: 'none', error: { message: expect.stringContaining('was not called') } };
  const ended = {
    error: TOO_LARGE,
    calls: [{ effect: 'done' }, { outcome: 'ok' }, neverLeft, neverLeft],
    warnings: [],
  };
  expect(await executor.resume(paused.runId, approveAll(paused))).toMatchObject(ended);
  expect(await executor.resume(paused.runId, approveAll(paused))).toMatchObject(ended);
  expect(sent).toEqual([1]);
});

test('a repeated resume gives the value, if not all that was read', async () => {
  const { executor, sent } = setUp();
  const paused = await executor.run('await modules.t.ask(1); return (await modules.t.read({})).length');
  const first = await executor.resume(paused.runId, approveAll(paused));
  const again = await executor.resume(paused.runId, approveAll(paused));
  expect([valueIn(first), first.calls[1].output.length]).toEqual([60_000, 60_000]);
  expect([valueIn(again), again.calls[1].output]).toEqual([60_000, undefined]);
  expect(sent).toEqual([1]);
});

test.each([
  ['succeeds', "await modules.t.ask('large').catch(() => modules.t.send('undo'))", 'ok'],
  ['fails', "await modules.t.ask('large'); await modules.t.send(2)", 'error'],
])(
  'a resumed run that %s after a write that gave too much cannot be resumed to another end',
  async (_, code, status) => {
    const { executor, sent } = setUp();
    const paused = await executor.run(code);
    expect(await executor.resume(paused.runId, approveAll(paused))).toMatchObject({
      status,
      warnings: [{ code: 'not_stored' }],
    });
    expect((await executor.resume(paused.runId, approveAll(paused))).error.code).toBe('unknown_run');
    expect((await executor.run(code, { retryOf: paused.runId })).error.code).toBe('unknown_run');
    expect(sent).toEqual(['large']);
  },
);

test('the largest run that can pause can be approved', async () => {
  let length = 50_000;
  const { executor, sent } = setUp({ read: () => 'x'.repeat(length) });
  const pause = () => executor.run('await modules.t.read({}); await modules.t.ask(1)');
  let paused = await pause();
  for (; paused.error?.code === 'record_too_large'; paused = await pause()) length -= 100;
  valueIn(await executor.resume(paused.runId, approveAll(paused, 'a name'.repeat(50))));
  expect([length < 50_000, sent]).toEqual([true, [1]]);
});

test.each([
  ['long', "'x'.repeat(50_000)"],
  ['long in bytes', "'€'.repeat(17_000)"],
  ['short, but of many values', 'Array(3000).fill({})'],
])('a failed run whose input is %s keeps its error, and warns', async (_, input) => {
  const { executor, store } = setUp();
  expect(await executor.run(`await modules.t.send(${input}); throw 1`)).toMatchObject({
    error: { kind: 'runtime' },
    warnings: [{ code: 'not_stored', message: TOO_LARGE.message }],
  });
  expect(store.records.size).toBe(0);
});

test('the default leaves room to pause over a 10 MB result that is passed on', async () => {
  const rows = Array.from({ length: 100_000 }, (_, id) => ({ id, name: `row ${id}`, note: 'n'.repeat(70) }));
  const { executor, sent } = setUp({ read: () => rows, limits: {} });
  const paused = await executor.run('await modules.t.ask(await modules.t.read({}))');
  valueIn(await executor.resume(paused.runId, approveAll(paused)));
  expect(sent.map((each) => each.at(-1))).toEqual([rows.at(-1)]);
});

test('a record is of the run as it was when its saving began', async () => {
  const { executor, store } = setUp();
  await executor.run('console.log(1); await modules.t.send(1); await modules.t.ask(2)');
  const [stored] = store.records.values();
  const record = await decodeRecord(stored);
  const encoding = encodeRecord(record, record.data.limits);
  record.data.calls[1].record.effect = 'unknown';
  record.data.used.timeoutMs++;
  for (const list of [record.data.calls, record.data.logs, record.data.journal.events]) list.push(list[0]);
  expect(await encoding).toBe(stored);
});
