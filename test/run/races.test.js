import { setTimeout as sleep } from 'node:timers/promises';
import { createExecutor } from 'glovebox';
import { expect, test } from 'vitest';
import { never, SLEEP, toolsOf, valueIn } from '../support/scripts.js';

function create(options) {
  const signals = [];
  const read = { readOnlyHint: true };
  const module = toolsOf(
    {
      stuck: (_, { signal }) => (signals.push(signal), never()),
      slow: (n) => sleep(n, n),
      write: (n) => sleep(30, n),
    },
    { stuck: read, slow: read },
  );
  const executor = createExecutor({ modules: [module], typeCheck: false, history: { keepMs: 60_000 }, ...options });
  return { executor, signals };
}

test.each([
  ['Promise.race([modules.t.stuck(), modules.t.slow(1)])', []],
  [
    'Promise.any([modules.t.stuck().then(String).catch(() => modules.t.slow(1)), modules.t.slow(1).then(() => sleep(1))])',
    ['read_abandoned'],
  ],
  [
    `Promise.race(new Set([(async () => [await modules['t']["stuck"]()])(), (async () => modules.t.slow(1))()]))`,
    ['read_abandoned'],
  ],
])('a read that lost %s does not hold the run', async (race, warnings) => {
  const { executor, signals } = create();
  const result = await executor.run(`${SLEEP} await ${race}; return 'late'`);
  expect(valueIn(result)).toBe('late');
  expect(result.warnings.map(({ code }) => code)).toEqual(warnings);
  expect(result.calls).toMatchObject([
    { tool: 'stuck', effect: 'none', error: { reason: 'interrupted' } },
    { outcome: 'ok' },
  ]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  expect(await executor.replay(result.runId)).toEqual(result);
});

test('a write that lost still finishes, and a lost read that is still queued is never sent', async () => {
  const { executor, signals } = create({ limits: { maxConcurrentCalls: 1 } });
  const result = await executor.run('Promise.race([modules.t.write(1), modules.t.stuck(), 0])');
  expect(result.calls.map(({ effect }) => effect)).toEqual(['done', 'none']);
  expect(signals).toEqual([]);
});

test('a loser is waited for if the script awaits or returns it', async () => {
  const code =
    'const a = modules.t.slow(10), b = modules.t.slow(40); await Promise.race([a, b, 0]); return [await a, { b }]';
  expect(valueIn(await create().executor.run(code))).toEqual([10, { b: 40 }]);
});

test('a read that nothing awaits, and that has lost no race, goes on to its write', async () => {
  const code = `${SLEEP} [60, 1].forEach(async (n) => modules.t.write(await Promise.race([modules.t.slow(n), sleep(9000)])))`;
  const { calls } = await create().executor.run(code);
  expect(calls.filter(({ tool }) => tool === 'write').map(({ effect }) => effect)).toEqual(['done', 'done']);
});

test.each([
  ['const read = modules.t.slow(40); read.then(modules.t.write); await Promise.race([read, sleep(1)])', 1],
  ['await Promise.race([(async () => modules.t.write(await modules.t.slow(40)))(), sleep(1)])', 1],
  ['[40, 41].forEach(async (n) => modules.t.write(await modules.t.slow(n))); await Promise.race([sleep(1)])', 2],
  ['const read = modules.t.slow(40); Promise.race([read]).then(modules.t.write); await Promise.race([read, 0])', 1],
  [`await Promise.race([modules.t.slow(40).then((n) => modules.t['wri' + 'te'](n)), sleep(1)])`, 1],
  ['await Promise.race([modules.t.slow(40).then((n) => scripts.save(n)), sleep(1)])', 1],
  [
    `const running = new Set();
    for (const n of [1, 80, 90, 2]) {
      const job = (async () => modules.t.write(await modules.t.slow(n)))().then(() => running.delete(job));
      if (running.add(job).size >= 3) await Promise.race(running);
    }`,
    4,
  ],
])('a race loses no write in %s', async (code, count) => {
  const { executor } = create({ scripts: [{ name: 'save', code: 'return modules.t.write(input)' }] });
  const { status, calls, warnings } = await executor.run(`${SLEEP} ${code}; return 1`);
  expect([status, warnings]).toEqual(['ok', []]);
  expect(calls.filter(({ effect, tool }) => tool === 'write' && effect === 'done')).toHaveLength(count);
});

test('a read that only a race waited for does not hold a script that writes', async () => {
  const code = `${SLEEP} await Promise.race([modules.t.stuck(), sleep(1)]); return modules.t.write(7)`;
  expect(valueIn(await create().executor.run(code))).toBe(7);
});

test('code that first awaits a read after it was given up gets an error', async () => {
  const code = `const read = modules.t.stuck();
    const later = modules.t.write(1).then(() => read).catch((error) => (state.reason = error.reason));
    await Promise.race([read, later, 0])`;
  expect((await create().executor.run(code)).state).toEqual({ reason: 'interrupted' });
});
