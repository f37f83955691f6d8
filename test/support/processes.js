import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { createPool } from 'glovebox';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export function ownPool(options) {
  const pool = createPool(options);
  onTestFinished(() => pool.close());
  return pool;
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // An orphan that nobody has reaped yet is dead all the same.
    return process.platform !== 'linux' || !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

/** Starts a program that imports the package. `line()` gives the next line that it prints, as JSON. */
export function startHost(source, env = {}) {
  const child = spawn(process.execPath, ['--input-type=module', '-e', source], {
    cwd: ROOT,
    env: { ...process.env, ...env },
  });
  onTestFinished(() => child.kill('SIGKILL'));
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const closed = once(child, 'close').then(([code]) => ({ code, stderr }));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function line() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`The host ended early: ${(await closed).stderr}`);
    return JSON.parse(value);
  }
  return { child, closed, line };
}

export const isWorker = ({ args }) => args.some((arg) => arg.endsWith('worker.cjs'));

/** Kills the workers that hold a run. */
export function killBusyWorkers(pool) {
  const busy = pool.stats().workers.filter(({ runs }) => runs > 0);
  for (const { pid } of busy) process.kill(pid, 'SIGKILL');
  return busy.map(({ pid }) => pid);
}
