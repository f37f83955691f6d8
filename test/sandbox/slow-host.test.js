// A script can send faster than the host reads. The backlog is not the script's fault, and costs nobody their worker.
import { expect, test } from 'vitest';
import { isRunning, isWorker, ownPool, startHost } from '../support/processes.js';
import { evaluate, toolsOf } from '../support/scripts.js';

/** `length`, whose first call holds the host's thread. */
function slowToStart(ms) {
  let calls = 0;
  const length = (text) => {
    if (calls++ === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    return text.length;
  };
  return [toolsOf({ length })];
}

const sending = (count, chars) => `
  const text = 'x'.repeat(${chars});
  const lengths = await Promise.all(Array.from({ length: ${count} }, () => modules.t.length(text)));
  return lengths.reduce((sum, length) => sum + length);`;

test.each([
  [120, 1e6],
  [4800, 25_000],
])('%i calls of %i characters fit in a small memoryMb', async (count, chars) => {
  const pool = ownPool({ workers: 1 });
  await pool.warm();
  const [{ pid }] = pool.stats().workers;
  const limits = { memoryMb: 16, cpuMs: 25_000 };
  expect(await evaluate(sending(count, chars), { pool, modules: slowToStart(2000), limits })).toBe(120e6);
  expect(isRunning(pid)).toBe(true);
});

test('waiting for the host takes nothing from cpuMs', async () => {
  expect(await evaluate(sending(8, 1e6), { modules: slowToStart(3000), limits: { cpuMs: 2000 } })).toBe(8e6);
});

test('nothing is lost on a pipe that does not block', async () => {
  // Node makes a pipe so when it first uses it as a stream.
  const unblock = ['--import', 'data:text/javascript,process.stdout'];
  const wrapCommand = (command) => (isWorker(command) ? { ...command, args: [...unblock, ...command.args] } : command);
  expect(await evaluate(sending(8, 1e6), { pool: ownPool({ wrapCommand }), modules: slowToStart(300) })).toBe(8e6);
});

test('a worker that waits for the host does not outlive it', async () => {
  const host = startHost(`
    import { createExecutor, createPool } from 'glovebox';
    const pool = createPool();
    function onEvent({ type }) {
      if (type !== 'log') return;
      console.log(JSON.stringify(pool.stats().workers));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
      process.kill(process.pid, 'SIGKILL');
    }
    await createExecutor({ modules: [], pool, limits: { maxLogBytes: 1e8 } }).run("for (;;) console.log('x'.repeat(1e6))", { onEvent });`);
  const pids = (await host.line()).map(({ pid }) => pid);
  expect(pids).not.toEqual([]);
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});
