// Runs scripts that make subtle mistakes, and working scripts that resemble them.
import { createExecutor } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { modules, START } from './fixtures/insurer.js';
import { readBatch } from './fixtures/scripts.js';

const executor = createExecutor({ modules });
const scripts = [6, 7, 8]
  .flatMap((number) => readBatch(`batch-${number}`, START))
  .map((script) => ({ ...script, warning: script.label.split(' ')[1] }));
const working = scripts.filter(({ label }) => label.startsWith('works'));
const warned = scripts.filter(({ label }) => label.startsWith('warns'));
const uncaught = scripts.filter(({ label }) => label === 'uncaught');
const blocked = scripts.filter(({ label }) => !/^(works|warns|uncaught)/.test(label));

describe('the scripts about sums, async callbacks, unions, nulls and untyped results', () => {
  it('are all read, in the numbers that docs/benchmarks.md reports', () => {
    const workingWithWarning = working.filter(({ warning }) => warning);
    const counts = [working, workingWithWarning, blocked, warned, uncaught].map(({ length }) => length);
    expect(counts).toEqual([110, 12, 39, 32, 1]);
  });

  it.each(working)('runs: $title', async ({ code, expected, warning }) => {
    const { error, value, warnings } = await executor.run(code);
    const codes = [...new Set(warnings.map(({ code }) => code))];
    expect({ error, value, codes }).toEqual({ value: expected, codes: warning ? [warning] : [] });
  });

  it.each(blocked)('is blocked: $title', async ({ code, label }) => {
    expect(await executor.run(code)).toMatchObject({ error: { kind: 'type', code: label }, calls: [] });
  });

  it.each(warned)('runs with a warning: $title', async ({ code, warning }) => {
    const { error, warnings } = await executor.run(code);
    expect(error?.kind).not.toBe('type');
    expect(warnings[0]?.code).toBe(warning);
  });

  it.each(uncaught)('is not blocked, but fails when it runs: $title', async ({ code, expected }) => {
    expect(await executor.run(code)).toMatchObject(expected);
  });
});
