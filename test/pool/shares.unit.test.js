// How the pool's places, queue and memory are shared between tenants. No process is started.
import { afterEach, expect, test, vi } from 'vitest';
import { RecentTenantCounts, TenantCounts } from '../../sandbox/host/tenant-counts.js';
import { createPool, getPoolInternals } from '../../src/pool/pool.js';

afterEach(() => vi.useRealTimers());

/** Returns a function that asks for a place. `admitted` lists the tenants in the order in which they got one. */
function setUp(options) {
  const pool = createPool(options);
  const admitted = [];
  const permits = [];
  const admit = (tenant, maxWaitMs = 1000) =>
    getPoolInternals(pool, tenant)
      .admission.admit(maxWaitMs, undefined)
      .then(
        (permit) => (admitted.push(tenant), permits.push(permit), permit),
        ({ error }) => error,
      );
  async function releaseAll() {
    while (permits.length > 0) {
      permits.shift().release();
      await new Promise(setImmediate);
    }
  }
  return { pool, admit, admitted, releaseAll };
}

const refusal = (text) => ({ code: 'pool_full', message: expect.stringContaining(text) });

test('a single tenant can take every place and the whole queue', async () => {
  const { pool, admit, admitted, releaseAll } = setUp({ maxRunning: 3, maxWaiting: 2 });
  for (let n = 0; n < 5; n++) void admit('a');
  expect(await admit('a')).toMatchObject(refusal('its maxWaiting is 2'));
  expect(pool.stats()).toMatchObject({ running: 3, waiting: 2 });
  await releaseAll();
  expect(admitted).toHaveLength(5);
});

test('a free place goes to the tenant that has the fewest, and equal tenants take turns', async () => {
  const fewest = setUp({ maxRunning: 3 });
  await Promise.all([...'aaa'].map((tenant) => fewest.admit(tenant)));
  for (const tenant of 'aaab') void fewest.admit(tenant);
  await fewest.releaseAll();
  expect(fewest.admitted.join('')).toBe('aaabaaa');

  const turns = setUp({ maxRunning: 1 });
  await turns.admit('x');
  for (const tenant of 'aaabbbc') void turns.admit(tenant);
  await turns.releaseAll();
  expect(turns.admitted.join('')).toBe('xabcabab');
});

test('in a full queue, a run displaces the newest run of a tenant that has more there', async () => {
  const { admit, releaseAll } = setUp({ maxRunning: 1, maxWaiting: 4 });
  await admit('a');
  const outcomes = [...'aaaabbb'].map((tenant) => admit(tenant));
  await releaseAll();
  const refused = (await Promise.all(outcomes)).map(({ code }) => code === 'pool_full');
  expect(refused).toEqual([false, false, true, true, false, false, true]);
});

test('each cap refuses only the tenant that has reached it, and is named', async () => {
  const { pool, admit } = setUp({ perTenant: { maxRunning: 1, maxWaiting: 1, maxJournalBytes: 100 } });
  const first = await admit('a');
  const second = admit('a', 10);
  expect(await admit('a')).toMatchObject(refusal('perTenant.maxWaiting is 1'));
  expect(await second).toMatchObject(refusal('perTenant.maxRunning is 1'));

  const other = await admit('b');
  first.charge(60);
  other.charge(100);
  expect(() => first.charge(60)).toThrow('perTenant.maxJournalBytes is 100');
  const third = admit('a');
  other.release();
  expect(pool.stats()).toMatchObject({ running: 1, waiting: 1 });
  first.release();
  (await third).release();
  expect(pool.stats()).toMatchObject({ running: 0, waiting: 0, journalBytes: 0 });
});

test('a run that could never fit is not told to try again', async () => {
  const { admit } = setUp({ perTenant: { maxJournalBytes: 100 } });
  const [first, second] = [await admit('a'), await admit('a')];
  first.charge(60);
  expect(() => second.charge(60)).toThrow('Try again shortly');
  expect(() => first.charge(60)).toThrow('This run alone needs more memory');
});

test('mistakes in the options are named', () => {
  expect(() => createPool({ perTenant: { maxRuning: 1 } })).toThrow("Did you mean 'maxRunning'?");
  expect(() => createPool({ perTenant: { maxRunning: 0 } })).toThrow('perTenant.maxRunning must be a whole number');
  expect(() => createPool({ confine: 'docker' })).toThrow("confine must be 'bubblewrap'");
});

test('a tenant that has gone leaves no count behind', () => {
  const counts = new TenantCounts();
  for (const amount of [2, -2]) for (let n = 0; n < 100; n++) counts.add(`tenant-${n}`, amount);
  expect(counts.size).toBe(0);

  vi.useFakeTimers({ toFake: ['performance'] });
  const recent = new RecentTenantCounts();
  recent.add('a', 7);
  vi.advanceTimersByTime(5000);
  expect(recent.get('a')).toBe(7);
  vi.advanceTimersByTime(5000);
  expect(recent.get('a')).toBe(0);
});
