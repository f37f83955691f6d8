// Set-up that the compiler pool's test files share.
import { execFileSync } from 'node:child_process';
import { createPool } from 'glovebox';
import { onTestFinished } from 'vitest';
import { INTERNALS } from '../../src/pool/pool.js';
import { buildSlowScript } from './fixtures/slow-script.js';

export const SLOW_SCRIPT = buildSlowScript();

/** Returns a compiler pool that is closed when the test ends, and a function that compiles a script on it. */
export function createCompilerPool(options) {
  const { compilers } = createPool(options)[INTERNALS];
  onTestFinished(() => compilers.close());
  const compile = (source, job) => compilers.compile({ source, modules: [], timeoutMs: 60_000, ...job }, '');
  return { compilers, compile };
}

/** Returns the ids of the live processes in the group that `pid` leads. */
export function listProcessGroup(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,pgid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const processes = rows.map((row) => row.trim().split(/\s+/));
  return processes.filter(([, group, state]) => Number(group) === pid && state[0] !== 'Z').map(([id]) => Number(id));
}
