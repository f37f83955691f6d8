// The console's lists on a store with many runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { createMemoryStore } from 'glovebox';
import { expect, test, vi } from 'vitest';
import { copyNewestRun } from './many-runs.js';
import { createBank, pay } from './support.js';

async function listAll(bank, params) {
  const runs = [];
  for (let page = {}; page; ) {
    const { runs: found, cursor } = await bank.get('runs', { ...params, ...page });
    runs.push(...found);
    page = cursor && { cursor };
  }
  return runs;
}

test('among 100,000 runs, a page reads one page of headers, and a search finds the oldest run', async () => {
  const store = createMemoryStore({ maxBytes: 2 ** 30 });
  const bank = createBank({ store });
  const oldest = await bank.run('ada', pay('x'));
  await bank.run('bo', 'return modules.bank.balance({ n: 1 })');
  await copyNewestRun(store, store, 100_000);

  const [list, read] = [vi.spyOn(store.log, 'list'), vi.spyOn(store.log, 'read')];
  expect((await bank.get('runs')).runs).toHaveLength(50);
  expect(list.mock.calls.map(([{ limit }]) => limit)).toEqual([51]);
  expect((await bank.get('inbox')).runs).toMatchObject([{ runId: oldest.runId }]);
  expect(await listAll(bank, { tool: 'pay' })).toMatchObject([{ runId: oldest.runId }]);
  const ofOneUser = (await listAll(bank, { scope: 'user-7' })).map(({ runId }) => runId);
  expect([ofOneUser.length, new Set(ofOneUser).size]).toEqual([1000, 1000]);
  expect(read).not.toHaveBeenCalled();
}, 180_000);

test('a run whose header lists no tools, as in earlier releases, is found by tool, and loaded once', async () => {
  const [source, bank] = [createBank(), createBank()];
  await source.run('ada', 'return modules.bank.balance({ n: 1 })');
  await copyNewestRun(source.store, bank.store, 120, { overview: undefined });
  const read = vi.spyOn(bank.store.log, 'read');
  expect(await listAll(bank, { tool: 'balance' })).toHaveLength(120);
  expect(await listAll(bank, { tool: 'pay' })).toEqual([]);
  expect(read).toHaveBeenCalledTimes(120);
});

test('a slow store still gives a whole page at once', async () => {
  const { store, run } = createBank();
  await run('ada', 'return 1');
  await copyNewestRun(store, store, 60);
  const list = (query) => sleep(400).then(() => store.log.list(query));
  const slow = createBank({ store: { ...store, log: { ...store.log, list } } });
  expect((await slow.get('runs')).runs).toHaveLength(50);
});
