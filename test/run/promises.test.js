import { ModuleError } from 'glovebox';
import { expect, test } from 'vitest';
import { evaluate, never, office, run, SLEEP, toolsOf, valueIn } from '../support/scripts.js';

const slowly = (value) => new Promise((resolve) => setTimeout(resolve, 20, value));
const modules = [toolsOf({ echo: slowly, fail: () => Promise.reject(ModuleError.apiError('It broke')), hang: never })];

test('calls that nobody awaited are finished, and those that they lead to', async () => {
  const { module, made } = office({ send: slowly });
  const code =
    '[1, 2].forEach(async (n) => { await modules.t.send({ n }); await modules.t.send({ then: n }) }); return 7';
  const result = await run(code, { modules: [module] });
  expect(valueIn(result)).toBe(7);
  expect(made).toHaveLength(4);
  expect(result.calls.map(({ effect }) => effect)).toEqual(['done', 'done', 'done', 'done']);
});

test('but only within the deadline', async () => {
  const result = await run('modules.t.hang(); return 7', { modules, limits: { timeoutMs: 300 } });
  expect(result.error).toMatchObject({ kind: 'timeout', message: expect.stringContaining("modules['t']['hang']") });
});

test.each(['modules.t.fail();', 'modules.t.fail().then(() => 1).finally(() => 2);'])(
  'a failure that nobody looked at fails the run: %s',
  async (call) => {
    const { error } = await run(`\n${call}\nreturn 7`, { modules });
    expect(error).toMatchObject({ kind: 'tool', line: 2, message: expect.stringMatching(/never awaited.*It broke/) });
  },
);

test('where that cannot be told, the result carries a warning', async () => {
  const result = await run('\n[1].forEach(async () => { await modules.t.fail() }); return 7', { modules });
  expect(valueIn(result)).toBe(7);
  expect(result.warnings).toMatchObject([
    { code: 'unhandled_rejection', line: 2, message: expect.stringContaining('It broke') },
  ]);
});

test.each([
  'const p = modules.t.fail(); await modules.t.echo(); try { await p } catch { return 7 }',
  'const p = modules.t.fail(); await modules.t.echo(); return p.catch(() => 7)',
  'await Promise.allSettled([modules.t.fail(), modules.t.echo()]); return 7',
  'try { await Promise.all([modules.t.fail(), modules.t.fail()]) } catch { return 7 }',
])('a rejection that is caught, however late, is fine: %s', async (code) => {
  const result = await run(code, { modules });
  expect(valueIn(result)).toBe(7);
  expect(result.warnings).toEqual([]);
});

test('promises inside the value and the state are resolved', async () => {
  const code = `${SLEEP}
    state.later = modules.t.echo(4);
    return Object.freeze({ list: [modules.t.echo(1)], map: new Map([['k', sleep(5).then(() => ({ deep: modules.t.echo(2) }))]]) })`;
  expect(await run(code, { modules })).toMatchObject({
    value: { list: [1], map: { k: { deep: 2 } } },
    state: { later: 4 },
  });
  expect((await run('return { a: modules.t.fail() }', { modules })).error.code).toBe('tool_error');
});

test.each(['await new Promise(() => {})', 'await modules.t.echo(); return [new Promise(() => {})]'])(
  'a promise that nothing can settle fails without waiting for the deadline: %s',
  async (code) => {
    const result = await run(code, { modules, limits: { timeoutMs: 3_600_000 } });
    expect(result.error).toMatchObject({ kind: 'runtime', code: 'never_settles' });
  },
);

test('a script that returns nothing has no value, and keeps its calls', async () => {
  const result = await run('const a = await modules.t.echo(1);', { modules });
  expect(result).toMatchObject({ status: 'ok', value: undefined, calls: [{ output: 1 }] });
});

test('timers fire in order, can be cleared, and move the clock', async () => {
  const code = `${SLEEP}
    const order = [], start = Date.now();
    setTimeout((tag) => order.push(tag), 12, 'c');
    setTimeout(() => order.push('a'), 11);
    setTimeout(() => order.push('b'), 11);
    clearTimeout(setTimeout(() => order.push('never'), 1));
    queueMicrotask(() => order.push('micro'));
    await sleep(30);
    return [order, Date.now() - start >= 30];`;
  expect(await evaluate(code)).toEqual([['micro', 'a', 'b', 'c'], true]);
});

test('a timer does not hold up a script that has returned', async () => {
  const result = await run(`${SLEEP} return Promise.race([modules.t.echo(7), sleep(3_600_000)])`, { modules });
  expect(valueIn(result)).toBe(7);
  expect(result.warnings).toMatchObject([{ code: 'timers_dropped' }]);
});
