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
  'Promise.race([modules.t.stuck(), modules.t.slow(1)])',
  'Promise.any([modules.t.stuck().then(String).catch(() => modules.t.write(1)), modules.t.slow(1).then(() => sleep(1))])',
  'Promise.race(new Set([(async () => [await modules.t.stuck()])(), (async () => modules.t.slow(1))()]))',
])('a read that lost %s does not hold the run', async (race) => {
  const { executor, signals } = create();
  const result = await executor.run(`${SLEEP} await ${race}; return 'late'`);
  expect(valueIn(result)).toBe('late');
  expect(result.calls).toMatchObject([{ tool: 'stuck', error: { reason: 'interrupted' } }, { outcome: 'ok' }]);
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
