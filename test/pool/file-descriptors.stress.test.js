// A host that has used up its file descriptors must neither crash nor leave a script unwatched, and must recover.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../support/processes.js';

const PRELUDE = `
  import { closeSync, openSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { createExecutor, createPool } from 'glovebox';
  const pool = createPool({ workers: 1 });
  const executor = createExecutor({ modules: [], pool, typeCheck: false, limits: { memoryMb: 16 } });
  const seen = [];
  const run = (code = 'return 7') => executor.run(code).then(({ value, error }) => error?.code ?? value);
  const taken = [];
  function exhaust(leave = 0) {
    try { for (;;) taken.push(openSync('/dev/null')) } catch {}
    taken.splice(0, leave).forEach((descriptor) => closeSync(descriptor));
  }
  async function recover() {
    taken.splice(0).forEach((descriptor) => closeSync(descriptor));
    while (await run() !== 7) await sleep(50);
  }
  // Node opens its standard streams at first use.
  void [process.stdout, process.stderr];`;

/** Runs `code` in a host with 256 descriptors, which must then recover. Returns what it added to `seen`. */
async function runHost(code) {
  const source = `${PRELUDE} ${code}; await recover(); console.log(JSON.stringify(seen)); await pool.close();`;
  const args = ['-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', source];
  return JSON.parse((await promisify(execFile)('/bin/sh', args, { cwd: ROOT, timeout: 25_000 })).stdout);
}

// With none free, no package can be found. With a few, the pipes cannot be made.
test.each([0, 3])('with %i free, neither a compiler nor a worker starts', async (free) => {
  const seen = await runHost(`
    exhaust(${free});
    seen.push(await run());
    seen.push(await pool.warm().catch(({ message }) => message));
    while (taken.length > 0) closeSync(taken.pop());
    while ((await executor.check('1')).length > 0) await sleep(50);
    for (const { pid } of pool.stats().workers) process.kill(pid, 'SIGKILL');
    await sleep(100);
    exhaust(${free});
    seen.push(await run())`);
  expect(seen).toEqual(['compiler_unavailable', expect.stringMatching(/EMFILE|cannot start/), 'no_worker']);
});

const HOG = `const buffer = new ArrayBuffer(6e8, { maxByteLength: 6e8 }); new Uint8Array(buffer).fill(1);
  await new Promise((resolve) => setTimeout(resolve, 500)); return 'filled'`;

test('a worker that has started goes on running scripts, and its memory is still watched', async () => {
  const seen = await runHost(`
    await pool.warm();
    exhaust();
    seen.push(await run('await new Promise((resolve) => setTimeout(resolve, 200)); return 8'));
    seen.push(await run('const n: number = 1; throw new Error(String(n))'));
    seen.push(await run(${JSON.stringify(HOG)}))`);
  expect(seen).toEqual([8, 'exception', expect.stringMatching(/^(no_worker|out_of_memory)$/)]);
});

test.runIf(process.platform === 'linux')(
  'a worker whose memory cannot be read is killed, and no script is blamed',
  async () => {
    // A limit below the descriptors in use leaves the host without even the one that it keeps spare.
    const seen = await runHost(`
    const { spawn } = await import('node:child_process');
    await pool.warm();
    const script = 'prlimit --pid $PPID --nofile=3:256; echo; read line; prlimit --pid $PPID --nofile=256:256';
    const limiter = spawn('/bin/sh', ['-c', script]);
    await new Promise((resolve) => limiter.stdout.once('data', resolve));
    seen.push(await run(${JSON.stringify(HOG)}));
    limiter.stdin.end('\\n')`);
    expect(seen).toEqual([expect.stringMatching(/^(no_worker|compiler_unavailable)$/)]);
  },
);
