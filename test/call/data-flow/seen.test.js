import { createMemoryStore, UNKNOWN_SOURCE } from 'glovebox';
import { expect, test } from 'vitest';
import { createHost, startStuckHost } from '../../journal/hosts.js';
import { approveAll } from '../../support/scripts.js';
import { createOffice, INBOX } from './support.js';

const EARLIER = { module: 'web', tool: 'fetch' };

test('a policy reads both lists, and the result joins them', async () => {
  const seenByPolicy = [];
  const policy = ({ seen, tool }) => (seenByPolicy.push(seen), tool === 'pay' ? { deny: 'No.' } : 'allow');
  const { executor } = createOffice({ policy });
  const code = `await modules.mail.inbox(); await modules.mail.inbox();
    await modules.bank.pay({ to: 'a', amount: 1 }).catch(() => {})`;
  const { seen } = await executor.run(code, { seen: [EARLIER, EARLIER] });
  expect(seenByPolicy).toEqual([[], [INBOX], [INBOX]].map((script) => ({ author: [EARLIER], script })));
  expect(seen).toEqual([EARLIER, INBOX]);
});

test('a run without `seen` passes the doubt on', async () => {
  expect((await createOffice().executor.run('modules.mail.inbox()')).seen).toEqual([UNKNOWN_SOURCE, INBOX]);
});

test.each([['return ('], ['1', { retryOf: 'none' }]])(
  'a script that never starts keeps the list: %s',
  async (code, options) => {
    expect(await createOffice().executor.run(code, { ...options, seen: [EARLIER] })).toMatchObject({
      status: 'error',
      seen: [EARLIER],
    });
  },
);

test('`seen` must be a list of tools', async () => {
  await expect(createOffice().executor.run('1', { seen: ['mail'] })).rejects.toThrow(
    'seen must be an array of { module, tool }',
  );
});

test('it lasts through a pause, and in the stored result', async () => {
  const { executor } = createOffice();
  const code = 'await modules.mail.send({ to: (await modules.mail.inbox()).from })';
  const paused = await executor.run(code, { seen: [EARLIER] });
  expect(paused.seen).toEqual([EARLIER, INBOX]);
  const { seen } = await executor.resume(paused.runId, approveAll(paused));
  expect(seen).toEqual([EARLIER, INBOX, { module: 'mail', tool: 'send' }]);
  expect((await executor.inspect(paused.runId)).seen).toEqual(seen);
});

test('a retry inherits it, even from a record whose large values were dropped', async () => {
  const { executor } = createHost({ limits: { maxStoredBytes: 20_000 } });
  const failed = await executor.run(`await modules.t.read('x'.repeat(1e5)); throw new Error()`, { seen: [EARLIER] });
  const second = await executor.run('throw new Error()', { seen: [], retryOf: failed.runId });
  const third = await executor.run('1', { seen: [], retryOf: second.runId });
  expect(third.seen).toEqual([EARLIER, { module: 't', tool: 'read' }]);
});

test('it lasts when another host finishes the run', async () => {
  const store = createMemoryStore();
  const code = `await modules.t.read(1); await modules.t.put('hang'); await modules.t.send(2)`;
  const { runId, die } = await startStuckHost(store, (executor, options) =>
    executor.run(code, { ...options, seen: [EARLIER] }),
  );
  await die();
  const seenByPolicy = [];
  const policy = ({ seen }) => (seenByPolicy.push(seen), 'allow');
  await createHost({ store, policy }).executor.resume(runId, { decisions: {} });
  const toSources = (tools) => ({ author: [EARLIER], script: tools.map((tool) => ({ module: 't', tool })) });
  expect(seenByPolicy).toEqual([['read'], ['read', 'put']].map(toSources));
});
