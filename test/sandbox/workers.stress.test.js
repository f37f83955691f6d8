// Tests how the pool copes with workers that freeze, reach their run limit, fail to start, or get a burst of runs.
import { setMaxListeners } from 'node:events';
import { createExecutor } from 'glovebox';
import { expect, test, vi } from 'vitest';
import { getPoolInternals } from '../../src/pool/pool.js';
import { isRunning, isWorker, ownPool } from '../support/processes.js';
import { approveAll, evaluate, gate, run, toolsOf } from '../support/scripts.js';
import { eventually } from './support.js';

test('a frozen worker misses no deadline, and is killed and replaced', async () => {
  const pool = ownPool({ workers: 1 });
  await pool.warm();
  const [{ pid }] = pool.stats().workers;
  process.kill(pid, 'SIGSTOP');
  expect((await run('return 1', { pool, limits: { timeoutMs: 200 } })).error.kind).toBe('timeout');
  expect(await evaluate('return 7', { pool })).toBe(7);
  await eventually(() => expect(isRunning(pid)).toBe(false));
});

test('a worker that is due for recycling finishes its runs, and is replaced', async () => {
  const pool = ownPool({ workers: 1 });
  await pool.warm();
  const [{ pid }] = pool.stats().workers;
  getPoolInternals(pool).workers.all[0].totalRuns = 4999;
  const [started, done] = [gate(), gate()];
  const last = evaluate('return modules.t.f()', {
    pool,
    modules: [toolsOf({ f: () => (started.open(), done.opened) })],
  });
  await started.opened;
  expect(await evaluate('return 7', { pool })).toBe(7);
  expect(isRunning(pid)).toBe(true);
  done.open(8);
  expect(await last).toBe(8);
  await eventually(() => expect(isRunning(pid)).toBe(false));
});

test('workers that keep failing at start are tried less and less often, until one works', async () => {
  let starts = 0;
  let broken = true;
  const wrapCommand = (command) =>
    isWorker(command) && broken ? (starts++, { command: '/no/such/program', args: [] }) : command;
  const pool = ownPool({ workers: 1, wrapCommand });
  for (let i = 0; i < 30; i++)
    expect((await run('1', { pool })).error).toMatchObject({ kind: 'unavailable', code: 'no_worker' });
  expect(starts).toBeLessThan(10);
  broken = false;
  await eventually(async () => expect(await evaluate('return 7', { pool })).toBe(7));
});

test('a burst of runs that are aborted before they have isolates leaves their worker as it was', async () => {
  // With less memory, the pool would hold most of the runs back.
  const pool = ownPool({ workers: 1, workerMemoryMb: 65_536 });
  const executor = createExecutor({ modules: [toolsOf({ write: () => {} })], pool, policy: () => 'ask' });
  const paused = await Promise.all(Array.from({ length: 300 }, () => executor.run('await modules.t.write()')));
  await eventually(() => expect(pool.stats().workers).toMatchObject([{ runs: 0 }]));
  const [{ pid }] = pool.stats().workers;

  // Resumes need no compiler, so they reach the worker all at once.
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const resumes = paused.map((each) => executor.resume(each.runId, { ...approveAll(each), signal: controller.signal }));
  await vi.waitFor(() => expect(pool.stats().workers[0].runs).toBeGreaterThan(100), { interval: 1, timeout: 20_000 });
  controller.abort();
  expect((await Promise.all(resumes)).filter(({ error }) => error?.kind === 'aborted').length).toBeGreaterThan(100);

  await eventually(() => expect(pool.stats().workers).toMatchObject([{ runs: 0 }]));

  // This would time out if the worker still had hundreds of isolates to create.
  expect(await evaluate('7', { pool, limits: { timeoutMs: 700 } })).toBe(7);
  expect(pool.stats().workers).toMatchObject([{ pid }]);
});
