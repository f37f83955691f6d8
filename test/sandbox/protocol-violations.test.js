// Tests that a worker which breaks the protocol is killed, and that its message reaches no tool.
import { createExecutor, createPool } from 'glovebox';
import { afterAll, describe, expect, test } from 'vitest';
import { encodeFrame } from '../../sandbox/ipc/frames.js';
import { isRunning, isWorker } from '../support/processes.js';
import { evaluate, office } from '../support/scripts.js';
import { eventually } from './support.js';

/** The source of a program to start in place of the next worker. */
let nextFakeWorker;

function wrapCommand(command) {
  if (!isWorker(command) || nextFakeWorker === undefined) return command;
  const args = ['-e', nextFakeWorker];
  nextFakeWorker = undefined;
  return { ...command, args };
}

// The tests share a pool, because its compiler takes most of a second to start.
const pool = createPool({ workers: 1, wrapCommand });
afterAll(() => pool.close());

/** Replaces the pool's worker with one that sends `bytes` when it is given a run. Returns its process id. */
async function startFakeWorker(bytes) {
  for (const { pid } of pool.stats().workers) process.kill(pid, 'SIGKILL');
  await eventually(() => expect(pool.stats().workers).toEqual([]));
  const write = (frame) => `process.stdout.write(Buffer.from('${frame.toString('hex')}', 'hex'))`;
  nextFakeWorker = `${write(encodeFrame({ type: 'ready' }))}; process.stdin.once('data', () => ${write(bytes)})`;
  await pool.warm();
  return pool.stats().workers[0].pid;
}

describe('a worker that sends', () => {
  const call = { type: 'call', run: 1, id: 1, module: 't', tool: 'send', sendable: true, text: '{}' };

  test.each([
    ['bytes that are not a message', Buffer.from('\0\0\0\x03\0\0\0\0abc')],
    ['an oversized message', Buffer.from([0, 0, 0, 2, 127, 0, 0, 0])],
    ['a malformed message', encodeFrame({ ...call, module: 5 })],
    ['a call whose input is not JSON', encodeFrame({ ...call, text: '{' })],
    ['a call out of turn', encodeFrame({ ...call, id: 2 })],
    ['a call for a run that it does not hold', encodeFrame({ ...call, run: 2 })],
    ['a step that it was not given', encodeFrame({ type: 'idle', run: 1, steps: 9, cpuMs: 0 })],
    ['the release of a live run', encodeFrame({ type: 'released', run: 1 })],
  ])('%s is ended, and its run goes on elsewhere', async (_, bytes) => {
    const pid = await startFakeWorker(bytes);
    const { module, made } = office();
    expect(await evaluate('return modules.t.read(7)', { pool, modules: [module] })).toEqual({ read: 7 });
    expect(made).toEqual([['read', 7]]);
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });

  test('a returned value that is not JSON is ended, and its run fails', async () => {
    const pid = await startFakeWorker(encodeFrame({ type: 'returned', run: 1, cpuMs: 0, text: '{\n{}' }));
    const { error } = await createExecutor({ pool, modules: [] }).run('return 1');
    expect(error).toMatchObject({ kind: 'crash', code: 'worker_crashed' });
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });
});
