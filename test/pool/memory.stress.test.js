// Runs that need more memory together than a worker has must wait or move. No worker may be killed for them.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ownPool } from '../support/processes.js';
import { evaluate, gate, toolsOf } from '../support/scripts.js';
import { createCountingPool, flood } from './support.js';

const TAKE = 'const data = new Uint8Array(4e7).fill(1);';
const WAIT = 'await modules.t.wait(0);';

test.each([
  ['at their start', TAKE + WAIT, 100],
  ['after a call', WAIT + TAKE + WAIT, 200],
])(
  '100 runs that take 40 MB %s all succeed in workers of 400 MB',
  async (_, code, expectedCalls) => {
    const { pool, countStarts } = createCountingPool({ workers: 2, workerMemoryMb: 400 });
    let calls = 0;
    const modules = [toolsOf({ wait: () => sleep(100, ++calls) })];
    const { results, done } = flood(`${code} return data.length`, 100, { pool, modules });
    await done;
    expect(results.map(({ value, error }) => error ?? value)).toEqual(Array(100).fill(4e7));
    expect(calls).toBe(expectedCalls);
    // A worker that is large when its last run ends is replaced, so each of the two may have been, once.
    expect(countStarts()).toBeLessThanOrEqual(4);
  },
  60_000,
);

test('one run that fills the only worker does not keep the next run waiting', async () => {
  const pool = ownPool({ workers: 1, workerMemoryMb: 400 });
  const finish = gate();
  const code = `const data = new Uint8Array(new ArrayBuffer(3e8, { maxByteLength: 3e8 })).fill(1); ${WAIT} return data[0]`;
  const large = evaluate(code, { pool, modules: [toolsOf({ wait: () => finish.opened })] });
  await expect.poll(() => pool.stats().workers[0]?.memoryMb, { timeout: 20_000 }).toBeGreaterThan(320);
  expect(await evaluate('7', { pool })).toBe(7);
  finish.open(0);
  expect(await large).toBe(1);
});

test('small runs are counted by the memory that they use, so many can wait in one worker', async () => {
  const pool = ownPool({ workers: 1, workerMemoryMb: 400 });
  const allWaiting = gate();
  let waiting = 0;
  const wait = () => (++waiting === 60 && allWaiting.open(7), allWaiting.opened);
  const { results, done } = flood('return modules.t.wait(0)', 60, { pool, modules: [toolsOf({ wait })] });
  await done;
  expect(results.map(({ value }) => value)).toEqual(Array(60).fill(7));
});
