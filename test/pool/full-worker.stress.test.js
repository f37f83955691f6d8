import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ownPool } from '../support/processes.js';
import { evaluate, gate, toolsOf } from '../support/scripts.js';

test('runs that fill a worker while they wait for a tool do not keep a new run out', async () => {
  const pool = ownPool({ workers: 1, workerMemoryMb: 900 });
  const answer = gate();
  const options = { pool, modules: [toolsOf({ wait: () => answer.opened })], limits: { memoryMb: 350 } };
  const hold = 'const held = new Uint8Array(300 * 2 ** 20).fill(1); await modules.t.wait(0); return held[0]';
  const holders = [evaluate(hold, options), evaluate(hold, options)];
  await expect.poll(() => pool.stats().workers[0]?.memoryMb).toBeGreaterThan(600);

  expect(await Promise.race([evaluate('return 2', options), sleep(20_000, 'kept out', { ref: false })])).toBe(2);
  answer.open(0);
  expect(await Promise.all(holders)).toEqual([1, 1]);
});
