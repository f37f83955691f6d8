// Runs every script in fixtures/. A working script must return its value, and a wrong one must be blocked.
import { createExecutor } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { modules } from './fixtures/desk.js';
import { readBatch } from './fixtures/scripts.js';

const executor = createExecutor({ modules });
const scripts = [1, 2, 3, 4, 5].flatMap((number) => readBatch(`batch-${number}`));
const working = scripts.filter(({ label }) => label === 'works');
const uncaught = scripts.filter(({ label }) => label === 'uncaught');
const blocked = scripts.filter(({ label }) => label !== 'works' && label !== 'uncaught');

describe('the model-written scripts', () => {
  it('are all read, in the numbers that docs/benchmarks.md reports', () => {
    expect([working.length, blocked.length, uncaught.length]).toEqual([135, 132, 3]);
  });

  it.each(working)('runs: $title', async ({ code, expected }) => {
    const { status, error, value } = await executor.run(code);
    expect({ status, error, value }).toEqual({ status: 'ok', value: expected });
  });

  it.each(blocked)('is blocked: $title', async ({ code, label }) => {
    expect(await executor.run(code)).toMatchObject({ error: { kind: 'type', code: label }, calls: [] });
  });

  // These are known limits of the check, which docs/internals/checker.md explains.
  it.each(uncaught)('is not blocked, but fails or warns when it runs: $title', async ({ code, expected }) => {
    expect(await executor.run(code)).toMatchObject(expected);
  });
});
