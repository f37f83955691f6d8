// One tenant floods the pool while another makes ordinary runs. bench/fairness.mjs measures the same floods in time.
import { readdirSync } from 'node:fs';
import { availableParallelism, getPriority } from 'node:os';
import { createExecutor } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { buildSlowScript } from '../compile/fixtures/slow-script.js';
import { eventually } from '../sandbox/support.js';
import { ownPool, startHost } from '../support/processes.js';
import { evaluate, gate, run, toolsOf } from '../support/scripts.js';
import { flood } from './support.js';

const PATIENT = { compileMs: 600_000, cpuMs: 600_000, timeoutMs: 600_000 };
const listBusyPids = (pool) => pool.stats().workers.flatMap(({ pid, runs }) => (runs > 0 ? pid : []));

describe('behind scripts that are slow to check', () => {
  test('a single tenant gets all four compilers, its waits end, and a newcomer gets a compiler and a place', async () => {
    const pool = ownPool({ maxRunning: 7 });
    const { results } = flood(buildSlowScript(), 6, { pool, limits: PATIENT });
    await eventually(() => expect(pool.stats().compilers).toHaveLength(4));
    const own = await run('return 1', { pool, tenant: 'flooder', limits: { timeoutMs: 100 } });
    expect(own.error).toMatchObject({ code: 'pool_full', message: expect.stringContaining('no compiler was free') });

    const last = flood(buildSlowScript(), 1, { pool, limits: PATIENT });
    await eventually(() => expect(pool.stats().running).toBe(7));
    for (let n = 0; n < 5; n++) expect(await evaluate(`return ${n}`, { pool, tenant: 'other' })).toBe(n);
    // Only the flooder's newest run gave up its place. The job that lost its compiler is waiting again.
    await last.done;
    expect(last.results).toMatchObject([{ error: { code: 'pool_full' } }]);
    expect(results).toEqual([]);
  }, 60_000);

  test('another tenant keeps its compiler while the slow ones keep timing out', async () => {
    const pool = ownPool();
    const other = { pool, tenant: 'other' };
    await evaluate('1', other);
    const { results } = flood(buildSlowScript(), 12, { pool, limits: { compileMs: 600 } });
    await eventually(() => expect(results).not.toEqual([]));
    await evaluate('1', other);
    const before = pool.stats().compilers.map(({ pid }) => pid);
    for (const count = results.length + 1; results.length < count; ) expect(await evaluate('7', other)).toBe(7);
    expect(pool.stats().compilers.filter(({ pid }) => before.includes(pid))).not.toEqual([]);
    expect(results.map(({ error }) => error.code)).toEqual(results.map(() => 'compile_timeout'));
  });
});

test('busy loops leave the shared worker, get a lower priority, and repeat no call', async () => {
  const pool = ownPool({ workers: 1 });
  const [started, finish] = [gate(), gate()];
  let calls = 0;
  const modules = [toolsOf({ wait: () => (started.open(), finish.opened), count: () => ++calls })];
  const waiting = evaluate('return modules.t.wait(0)', { pool, modules, tenant: 'other' });
  await started.opened;
  const [shared] = listBusyPids(pool);

  const count = availableParallelism() + 3;
  const { results } = flood('await modules.t.count(0); for (;;);', count, { pool, modules, limits: PATIENT });
  await eventually(() => expect(pool.stats().workers).toMatchObject([{ pid: shared, runs: 1 }, { runs: count }]));
  if (process.platform === 'linux') {
    const { pid } = pool.stats().workers[1];
    const listLowered = () => readdirSync(`/proc/${pid}/task`).filter((id) => getPriority(Number(id)) > getPriority());
    await eventually(() => expect(listLowered().length).toBeGreaterThanOrEqual(count));
    expect([getPriority(pid), getPriority(shared)]).toEqual([getPriority(), getPriority()]);
  }
  expect(await evaluate('7', { pool, tenant: 'other' })).toBe(7);
  finish.open(8);
  expect([await waiting, calls, results]).toEqual([8, count, []]);
});

test("once a tenant has crashed a worker, its crashes no longer reach other tenants' worker", async () => {
  const pool = ownPool({ workers: 1 });
  const crash =
    'const all = []; for (;;) all.push(new Uint8Array(new ArrayBuffer(2e7, { maxByteLength: 2e7 })).fill(1))';
  const flooder = { pool, typeCheck: false, limits: { memoryMb: 8, cpuMs: 25_000 } };
  await evaluate('1', { pool, tenant: 'other' });
  await flood(crash, 1, flooder).done;

  const [started, finish] = [gate(), gate()];
  const modules = [toolsOf({ wait: () => (started.open(), finish.opened) })];
  const waiting = evaluate('return modules.t.wait(0)', { pool, modules, tenant: 'other' });
  await started.opened;
  const [shared] = listBusyPids(pool);
  const { results, done } = flood(crash, 3, flooder);
  await done;
  expect(results.map(({ error }) => error.code)).toEqual(Array(3).fill('out_of_memory'));
  expect(listBusyPids(pool)).toContain(shared);
  finish.open(8);
  expect(await waiting).toBe(8);
});

test("a tenant whose waiting runs fill a worker's memory does not keep another out", async () => {
  const pool = ownPool({ workers: 1, workerMemoryMb: 400 });
  const finish = gate();
  let holding = 0;
  const modules = [toolsOf({ wait: () => (holding++, finish.opened) })];
  const code = 'const data = new Uint8Array(4e7).fill(1); await modules.t.wait(0); return data.length';
  const { results, done } = flood(code, 16, { pool, modules });
  await eventually(() => expect(holding).toBeGreaterThanOrEqual(5));
  expect(await evaluate('7', { pool, tenant: 'other' })).toBe(7);
  finish.open(0);
  await done;
  expect(results.map(({ value }) => value)).toEqual(Array(16).fill(4e7));
});

describe('with workerPerTenant', () => {
  test('no process ever serves two tenants, also with more tenants than workers', async () => {
    const pool = ownPool({ workerPerTenant: true, workers: 2 });
    const tenantsByPid = new Map();
    const finish = gate();
    const modules = [toolsOf({ look: () => listBusyPids(pool), wait: () => finish.opened })];
    for (const tenant of 'aaabbacab') {
      await eventually(() => expect(listBusyPids(pool)).toEqual([]));
      const [pid] = await evaluate('return modules.t.look(0)', { pool, modules, tenant });
      tenantsByPid.set(pid, (tenantsByPid.get(pid) ?? '') + tenant);
    }
    expect([...tenantsByPid.values()]).toEqual(['aaaaa', 'bb', 'c', 'b']);

    // A newcomer need not wait for the runs that hold both workers.
    const held = [...'aabb'].map((tenant) => evaluate('return modules.t.wait(0)', { pool, modules, tenant }));
    await eventually(() => expect(pool.stats().workers.map(({ runs }) => runs)).toEqual([2, 2]));
    expect(await evaluate('return modules.t.look(0)', { pool, modules, tenant: 'c' })).toHaveLength(3);
    finish.open(1);
    expect(await Promise.all(held)).toEqual([1, 1, 1, 1]);
    await eventually(() => expect(pool.stats().workers.length).toBeLessThanOrEqual(2));
  });

  test('the tenant is the scope by default', async () => {
    const pool = ownPool({ workerPerTenant: true, workers: 3 });
    const modules = [toolsOf({ look: () => listBusyPids(pool) })];
    const pids = [];
    for (const options of [{ scope: 'a' }, { scope: 'b' }, { scope: 'a/chat-2', tenant: 'a' }]) {
      await eventually(() => expect(listBusyPids(pool)).toEqual([]));
      pids.push(...(await createExecutor({ modules, pool, ...options }).run('return modules.t.look(0)')).value);
    }
    expect(pids.map((pid) => pid === pids[0])).toEqual([true, false, true]);
  });
});

test('the pool keeps nothing for 100,000 tenants that have come and gone', async () => {
  const host = startHost(
    `import { createPool } from 'glovebox';
    const pool = createPool({ maxRunning: 1 });
    const { admission } = pool[Object.getOwnPropertySymbols(pool)[0]];
    let permit = await admission.admit('', 1000);
    const sizes = [];
    for (let n = 0; n <= 101_000; n++) {
      const next = admission.admit(String(n).padEnd(100), 1000);
      permit.charge(1);
      permit.release();
      permit = await next;
      if (n % 100_000 === 1000) sizes.push((gc(), process.memoryUsage().heapUsed));
    }
    console.log(sizes[1] - sizes[0]);`,
    { NODE_OPTIONS: '--expose-gc' },
  );
  expect(await host.line()).toBeLessThan(2e6);
});
