// Tests the compiler pool with scripts that exhaust a compiler, and with processes that are killed or cannot start.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../support/processes.js';
import { createCompilerPool, listProcessGroup, SLOW_SCRIPT } from './support.js';

/** Starts a host process that runs `code` with a warm pool as `compilers`. `firstOutput` is the JSON that it prints. */
function startCompilingHost(code) {
  const prelude = `import { createPool } from 'glovebox';
    import { buildSlowScript } from './test/compile/fixtures/slow-script.js';
    const pool = createPool(); const { compilers } = pool[Object.getOwnPropertySymbols(pool)[0]];
    await compilers.warm();`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', prelude + code], { cwd: ROOT });
  onTestFinished(() => child.kill('SIGKILL'));
  return { child, firstOutput: once(child.stdout, 'data').then(([data]) => JSON.parse(data)) };
}

describe('a script that holds up the compiler', () => {
  it('does not hold up another, and ends on its signal', async () => {
    const { compilers, compile } = createCompilerPool();
    const controller = new AbortController();
    const slow = compile(SLOW_SCRIPT, { signal: controller.signal });
    expect(await Promise.race([slow, compile('return 7')])).toHaveProperty('script');
    const [spinning, other] = compilers.pids();
    controller.abort();
    expect(await slow).toMatchObject({ error: { kind: 'aborted' }, diagnostics: [{ severity: 'error' }] });
    await expect.poll(() => listProcessGroup(spinning)).toEqual([]);
    expect(compilers.pids()).toEqual([other]);
  });

  it('is stopped when it fills the memory', async () => {
    const { compile } = createCompilerPool();
    const fields = Array.from({ length: 5000 }, (_, index) => `f${index}:0`);
    const greedy = `const all={${fields.join()}};${'({...all});'.repeat(10_000)}`;
    expect(await compile(greedy)).toMatchObject({ error: { kind: 'memory', code: 'compile_memory' } });
    expect(await compile('return 7')).toHaveProperty('script');
  });
});

describe('a compiler process', () => {
  it.each([
    ['it', (pid) => pid],
    ['its esbuild service', (pid) => listProcessGroup(pid).find((other) => other !== pid)],
  ])('is replaced without failing the job when %s dies', async (_, findVictim) => {
    const { compilers, compile } = createCompilerPool();
    await compilers.warm();
    const [pid] = compilers.pids();
    process.kill(findVictim(pid), 'SIGKILL');
    expect(await compile('return 7 as number')).toHaveProperty('script');
    expect(compilers.pids()).not.toContain(pid);
  });

  it('is blamed on the script only if it dies twice while compiling it', async () => {
    const { compilers, compile } = createCompilerPool();
    await compilers.warm();
    const killed = new Set();
    const killer = setInterval(() => {
      // A compiler that has no esbuild service yet is still starting, so it is skipped.
      for (const pid of compilers.pids()) {
        if (killed.has(pid) || listProcessGroup(pid).length < 2) continue;
        killed.add(pid);
        setTimeout(() => process.kill(pid, 'SIGKILL'), killed.size === 1 ? 0 : 3000);
      }
    }, 100);
    onTestFinished(() => clearInterval(killer));
    expect(await compile(SLOW_SCRIPT)).toMatchObject({ error: { kind: 'crash', code: 'compiler_crashed' } });
  });

  it('is recycled once it holds many modules', async () => {
    const { compilers, compile } = createCompilerPool();
    await compilers.warm();
    const [first] = compilers.pids();
    for (let count = 0; count < 100 && compilers.pids().includes(first); count++) {
      const module = { name: 'm', types: `/* ${count} ${'x'.repeat(5e6)} */`, tools: '{}' };
      expect(await compile('return 7', { modules: [module] })).toHaveProperty('script');
      if (compilers.pids().length > 1) break;
    }
    await expect.poll(() => compilers.pids()).not.toContain(first);
    expect(compilers.pids()).toHaveLength(1);
  });

  it('is recycled once it holds very many small modules, which the host keeps a key for', async () => {
    const { compilers, compile } = createCompilerPool();
    await compilers.warm();
    const [first] = compilers.pids();
    for (let job = 0; job < 201; job++) {
      const modules = Array.from({ length: 100 }, (_, n) => ({ name: `m${n}`, types: `// ${job}`, tools: '{}' }));
      expect(await compile('return modules.m0', { modules })).toHaveProperty('script');
    }
    await expect.poll(() => compilers.pids(), { timeout: 20_000 }).not.toContain(first);
  });

  it('backs off while it cannot start, and then recovers', async () => {
    let starts = 0;
    let broken = true;
    const wrap = (command) => {
      starts++;
      return broken ? { command: process.execPath, args: ['-e', 'console.error("no luck")'] } : command;
    };
    const { compilers, compile } = createCompilerPool({ wrapCommand: wrap });
    await expect(compilers.warm()).rejects.toThrow('no luck');
    for (let count = 0; count < 50; count++) {
      expect(await compile('return 7')).toMatchObject({ error: { kind: 'unavailable' } });
    }
    expect(starts).toBeLessThan(5);
    broken = false;
    await expect.poll(() => compile('return 7')).toHaveProperty('script');
  });
});

describe('the host', () => {
  it('loads neither TypeScript nor esbuild, and exits when it is done', async () => {
    const { child, firstOutput } = startCompilingHost(`const { createRequire } = await import('node:module');
      console.log(JSON.stringify({ loaded: Object.keys(createRequire(process.cwd() + '/').cache), pids: compilers.pids() }))`);
    const [{ loaded, pids }, [code]] = await Promise.all([firstOutput, once(child, 'exit')]);
    expect(code).toBe(0);
    expect(loaded.filter((path) => /typescript|esbuild/.test(path))).toEqual([]);
    await expect.poll(() => listProcessGroup(pids[0])).toEqual([]);
  });

  it('does not leave a busy compiler running when it is killed', async () => {
    const { child, firstOutput } =
      startCompilingHost(`compilers.compile({ source: buildSlowScript(), modules: [], timeoutMs: 600000 }, '');
      setTimeout(() => console.log(JSON.stringify(compilers.pids())), 500)`);
    const [pid] = await firstOutput;
    expect(listProcessGroup(pid)).toHaveLength(2);
    child.kill('SIGKILL');
    await expect.poll(() => listProcessGroup(pid), { timeout: 5000 }).toEqual([]);
  });
});
