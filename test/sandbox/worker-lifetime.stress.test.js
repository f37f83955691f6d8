// Tests how worker processes start, are shared and end.
import { createExecutor, createPool } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { isRunning, ownPool, startHost } from '../support/processes.js';
import { evaluate, gate, never, run, toolsOf, valueIn } from '../support/scripts.js';
import { eventually } from './support.js';

const listPids = (pool) => [...pool.stats().workers, ...pool.stats().compilers].map(({ pid }) => pid);

test('an idle pool does not keep Node alive, and the host never loads isolated-vm or the compiler', async () => {
  const host = startHost(`
    import { createRequire } from 'node:module';
    import { createExecutor } from 'glovebox';
    const { value } = await createExecutor({ modules: [] }).run('return 7');
    const loaded = Object.keys(createRequire(import.meta.url).cache).filter((file) => /isolated-vm|typescript|esbuild/.test(file));
    console.log(JSON.stringify([value, loaded]));`);
  expect(await host.line()).toEqual([7, []]);
  expect((await host.closed).code).toBe(0);
});

test('the host warns once, and only on a Node whose isolated-vm lacks the security fix', async () => {
  const host = startHost(`
    import { createPool } from 'glovebox';
    await Promise.all([createPool().warm(), createPool().warm()]);`);
  const warnings = (await host.closed).stderr.match(/GHSA-864f-rcv7-6rh4/g) ?? [];
  expect(warnings).toHaveLength(Number.parseInt(process.versions.node, 10) < 22 ? 1 : 0);
});

test('a busy worker does not outlive a host that gets SIGKILL', async () => {
  const host = startHost(`
    import { createExecutor, createPool } from 'glovebox';
    const pool = createPool();
    const onEvent = ({ type }) => type === 'log' && console.log(JSON.stringify(pool.stats()));
    await createExecutor({ modules: [], pool, limits: { cpuMs: 1e6, timeoutMs: 1e6 } }).run('console.log(1); for (;;);', { onEvent });`);
  const { workers, compilers } = await host.line();
  const pids = [...workers, ...compilers].map(({ pid }) => pid);
  expect(pids.filter(isRunning).length).toBeGreaterThanOrEqual(2);
  host.child.kill('SIGKILL');
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test('close ends every process, and runs are then unavailable', async () => {
  const pool = createPool();
  const started = gate();
  const running = run('await modules.t.f()', { pool, modules: [toolsOf({ f: () => (started.open(), never()) })] });
  await started.opened;
  const pids = listPids(pool);
  await pool.close();
  expect(pids.filter(isRunning)).toEqual([]);
  expect((await running).error.kind).toBe('unavailable');
  expect((await run('1', { pool })).error.kind).toBe('unavailable');
});

test('with workerPerRun no two runs ever share a process', async () => {
  const pool = ownPool({ workerPerRun: true, workers: 3 });
  const used = new Set();
  const look = () => {
    for (const { pid, runs } of pool.stats().workers) {
      expect(runs).toBeLessThanOrEqual(1);
      if (runs === 1) used.add(pid);
    }
  };
  await Promise.all(
    Array.from({ length: 7 }, () => evaluate('await modules.t.look()', { pool, modules: [toolsOf({ look })] })),
  );
  expect(used.size).toBe(7);
  await eventually(() => expect([...used].filter(isRunning)).toEqual([]));
});

describe('a full pool', () => {
  test('lets some wait, refuses the rest at once, and recovers', async () => {
    const pool = ownPool({ maxRunning: 1, maxWaiting: 2 });
    const done = gate();
    const controller = new AbortController();
    const start = (options) =>
      run('return modules.t.f()', { pool, modules: [toolsOf({ f: () => done.opened })], ...options });
    const [first, second, aborted] = [start(), start(), start({ signal: controller.signal })];
    expect((await start()).error).toMatchObject({
      kind: 'unavailable',
      code: 'pool_full',
      message: expect.stringContaining('maxWaiting'),
    });
    expect(pool.stats()).toMatchObject({ running: 1, waiting: 2 });
    controller.abort();
    expect((await aborted).error.kind).toBe('aborted');
    done.open(7);
    expect([valueIn(await first), valueIn(await second)]).toEqual([7, 7]);
    expect(pool.stats()).toMatchObject({ running: 0, waiting: 0, journalBytes: 0 });
  });

  test('bounds the memory that journals hold', async () => {
    const pool = ownPool({ maxJournalBytes: 100_000 });
    const modules = [toolsOf({ f: () => 'x'.repeat(60_000) })];
    const { error } = await run('await modules.t.f(); await modules.t.f()', { pool, modules });
    expect(error).toMatchObject({ kind: 'unavailable', message: expect.stringContaining('maxJournalBytes is 100000') });
    expect(await evaluate('return (await modules.t.f()).length', { pool, modules })).toBe(60_000);
  });

  test('refuses invalid options', () => {
    expect(() => createPool({ workers: 0 })).toThrow('workers must be a whole number from 1');
    expect(() => createPool({ maxRuning: 1 })).toThrow("Did you mean 'maxRunning'?");
  });
});

test('many executors share one pool', async () => {
  const pool = ownPool({ workers: 2 });
  const modules = [toolsOf({ who: (_, { locals }) => locals })];
  const results = await Promise.all(
    Array.from({ length: 40 }, (_, n) => createExecutor({ modules, pool, locals: n }).run('return modules.t.who({})')),
  );
  expect(results.map(valueIn)).toEqual([...Array(40).keys()]);
  expect(pool.stats().workers.length).toBeLessThanOrEqual(2);
});
