// Tests the compiler pool's main path: deadlines, concurrent jobs, confinement and closing.
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createExecutor, createPool } from 'glovebox';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../support/processes.js';
import { createCompilerPool, listProcessGroup, SLOW_SCRIPT } from './support.js';

describe('a script that holds up the compiler', () => {
  it('ends at limits.compileMs, and the next one runs', async () => {
    const pool = createPool();
    onTestFinished(() => pool.close());
    const executor = createExecutor({ modules: [], pool });
    expect((await executor.run(SLOW_SCRIPT, { limits: { compileMs: 400 } })).error).toMatchObject({
      kind: 'timeout',
      message: expect.stringContaining('limits.compileMs (400 ms)'),
    });
    expect(await executor.run('return 7')).toMatchObject({ value: 7 });
  });
});

describe('a compiler process', () => {
  it('serves many scripts at once, each with its own answer', async () => {
    const { compile } = createCompilerPool();
    const results = await Promise.all(Array.from({ length: 50 }, (_, index) => compile(`return ${index}.5`)));
    for (const [index, { script }] of results.entries()) expect(script.code).toContain(`return ${index}.5`);
  });

  it('is gone after close, which ends its jobs as unavailable', async () => {
    const { compilers, compile } = createCompilerPool();
    await compilers.warm();
    const [pid] = compilers.pids();
    const jobs = [compile(SLOW_SCRIPT), compile('return 7')];
    await compilers.close();
    expect(listProcessGroup(pid)).not.toContain(pid);
    for (const job of [...jobs, compile('return 7')]) expect((await job).error.kind).toBe('unavailable');
  });

  it.runIf(process.platform === 'linux')(
    'has an empty environment, and may read only five files and a cache',
    async () => {
      let readable;
      const wrap = (command) => {
        ({ readable } = command);
        return command;
      };
      const { compilers } = createCompilerPool({ wrapCommand: wrap });
      await compilers.warm();
      expect(readFileSync(`/proc/${compilers.pids()[0]}/environ`, 'utf8')).toBe('');
      expect(readable.filter((path) => !path.includes('/.cache/glovebox/'))).toHaveLength(5);
    },
  );
});

describe('the host', () => {
  it('is told how to fix an installation that lacks the compiler', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'glovebox-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const part of ['package.json', 'dist']) cpSync(join(ROOT, part), join(folder, part), { recursive: true });
    // The host itself needs only these packages.
    for (const name of ['zod', 'fastest-levenshtein', 'lru-cache']) {
      cpSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), { recursive: true });
    }
    const relocated = await import(join(folder, 'dist/index.js'));
    await expect(
      relocated.createExecutor({ modules: [], pool: relocated.createPool() }).check(''),
    ).rejects.toMatchObject({
      name: 'InstallationError',
      message: expect.stringContaining('serverExternalPackages'),
    });
  });
});
