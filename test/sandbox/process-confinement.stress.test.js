// Tests that the host still measures and kills a worker that runs under a wrapper.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isRunning, ownPool } from '../support/processes.js';
import { evaluate, run, toolsOf } from '../support/scripts.js';
import { canRunBubblewrap } from './support.js';

describe.skipIf(!canRunBubblewrap())('under bubblewrap', () => {
  test('scripts are checked and run, memory is still watched, and close leaves nothing', async () => {
    const pool = ownPool({ confine: 'bubblewrap', workers: 1 });
    const options = {
      pool,
      modules: [toolsOf({ echo: (input) => input })],
      typeCheck: true,
      limits: { memoryMb: 16, cpuMs: 25_000 },
    };
    expect(await evaluate('return modules.t.echo(7)', options)).toBe(7);
    const hog = 'const all = []; for (;;) all.push(new Intl.DateTimeFormat())';
    expect((await run(hog, options)).error.kind).toBe('memory');
    await pool.warm();
    const listProcessTree = (pid) => [
      pid,
      ...(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).flatMap(listProcessTree),
    ];
    const pids = pool.stats().workers.flatMap(({ pid }) => listProcessTree(pid));
    expect(pids.length).toBeGreaterThan(1);
    await pool.close();
    await expect.poll(() => pids.map(Number).filter(isRunning)).toEqual([]);
  });
});
