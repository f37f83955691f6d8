import { askForWrites, createExecutor, createMemoryStore } from 'glovebox';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { createHost, startStuckHost } from '../journal/hosts.js';
import { approveAll, gate, office, valueIn } from '../support/scripts.js';

const greet = {
  name: 'greet',
  description: 'Sends somebody a greeting',
  inputSchema: { to: z.string().min(2), times: z.number().default(1) },
  outputSchema: { count: z.number() },
  code: 'for (let n = 0; n < input.times; n++) await modules.t.send(input.to); return { count: input.times, extra: 1 }',
};

function create(scripts, options) {
  const { module, made } = office();
  return { executor: createExecutor({ modules: [module], scripts, ...options }), made };
}

test('a saved script is declared, found, checked and run within its caller’s run', async () => {
  const { executor, made } = create([greet], { history: { keepMs: 60_000 } });
  expect(executor.instructions()).toContain('Sends somebody a greeting');
  expect(executor.search('greeting')).toMatch(/scripts[\s\S]*greet/);
  expect((await executor.run(`scripts.greet({ too: 'ada' })`)).error.kind).toBe('type');

  const result = await executor.run(
    `Promise.all([scripts.greet({ to: 'ada' }), scripts['greet']({ to: 'bo', times: 2 })])`,
  );
  expect(valueIn(result)).toEqual([{ count: 1 }, { count: 2 }]);
  expect(result.calls.map(({ id, input }) => `${id} ${input}`)).toEqual(['c1 ada', 'c2 bo', 'c3 bo']);
  expect(await executor.replay(result.runId)).toEqual(result);
  expect(made).toHaveLength(3);
});

test('saved scripts call each other, and need no schema', async () => {
  const scripts = [
    { name: 'sum', code: 'export default async () => input.length ? input[0] + await scripts.sum(input.slice(1)) : 0' },
    { name: 'six', code: 'const own: number[] = [1, 2, 3]; scripts.sum(own)' },
    { name: 'own', code: 'const input = 7; return input' },
  ];
  const { executor } = create(scripts);
  expect(valueIn(await executor.run('scripts.six()'))).toBe(6);
  expect(valueIn(await executor.run(`scripts[['o', 'w', 'n'].join('')]()`))).toBe(7);
});

test.each([
  [`scripts.greet({ to: 'a' })`, /^scripts\['greet'\] failed: TypeError: Invalid input\. input\.to: /],
  ['scripts.wrong()', /^scripts\['wrong'\] failed: TypeError: Invalid result\. result\.count: /],
  ['scripts.outer()', /^scripts\['throws'\] failed: Error: No such customer$/],
  ['scripts.throws(); return 1', /never awaited.*No such customer/],
  ['scripts.refined(1)', /could not be validated, because its schema failed\.$/],
])('%s fails at the caller’s line', async (code, message) => {
  const scripts = [
    greet,
    { ...greet, name: 'wrong', inputSchema: undefined, code: '({ count: "1" })' },
    { name: 'throws', code: `await modules.t.read(1);\n\n\nthrow new Error('No such customer')` },
    { name: 'outer', code: 'scripts.throws()' },
    { name: 'refined', inputSchema: z.number().refine(() => JSON.parse('secret')), code: '1' },
  ];
  const { error } = await create(scripts, { typeCheck: false }).executor.run(`\n${code}`);
  expect(error).toMatchObject({ kind: 'runtime', message: expect.stringMatching(message), line: 2 });
});

test('a saved script with a syntax error fails only the runs that use it', async () => {
  const { executor } = create([{ name: 'broken', code: '\nreturn (' }, greet]);
  expect((await executor.run('scripts.broken()')).error).toMatchObject({
    code: 'invalid_saved_script',
    message: expect.stringMatching(/scripts\['broken'\].*2/s),
  });
  expect((await executor.run(`scripts.greet({ to: 'ada' })`)).status).toBe('ok');
});

test.each([
  ['changed', [{ ...greet, inputSchema: { name: z.string() }, code: 'return { count: 99 }' }]],
  ['removed', []],
])('a paused run keeps its version of a script that is %s', async (_, scripts) => {
  const options = { store: createMemoryStore(), policy: askForWrites };
  const code = `return [await scripts.greet({ to: 'ada' }), await scripts.greet({ to: 'bo', times: 0 }),
    await scripts.greet({ to: 'x'.trim() }).catch((error) => error.name)]`;
  const paused = await create([greet], options).executor.run(code);
  expect(paused.approvals).toMatchObject([{ tool: 'send', input: 'ada' }]);
  const done = await create(scripts, options).executor.resume(paused.runId, approveAll(paused));
  expect(valueIn(done)).toMatchObject([{ count: 1 }, { count: 0 }, 'TypeError']);
});

test('a validation that was under way when its host stopped is made again', async () => {
  const store = createMemoryStore();
  const slow = (wait) => [{ name: 'slow', inputSchema: z.number().refine(wait), code: 'input + 1' }];
  const code = `const n = scripts.slow(1); await modules.t.read(1); await modules.t.put('hang'); return n`;
  const { runId, die } = await startStuckHost(store, code, { scripts: slow(() => gate().opened) });
  await die();
  const { executor } = createHost({ store, scripts: slow(async () => true) });
  expect(valueIn(await executor.resume(runId, { decisions: {} }))).toBe(2);
});

test.each([
  'async (input) => input.n + 1',
  'export default ({ n }) => n + 1',
  'async function main({ n }: { n: number }) { return n + 1 }',
  'function next(given) { return given.n + 1 }',
])('a script that is a function gets the input as its argument: %s', async (code) => {
  const { executor } = create([{ name: 'next', code }]);
  expect(valueIn(await executor.run('scripts.next({ n: 1 })'))).toBe(2);
  expect(valueIn(await executor.run(code, { input: { n: 2 } }))).toBe(3);
});

test('`run` and `check` take an input too', async () => {
  const { executor } = create([]);
  expect(valueIn(await executor.run('input.n + 1', { input: { n: 1 } }))).toBe(2);
  expect(await executor.check('input.n', { input: null })).toEqual([]);
  expect(await executor.check('input.n')).toMatchObject([{ code: 'unknown_name' }]);
});

test('a script may use the names of the globals for its own variables', async () => {
  const code = `const csv = 'a', scripts = ['b']; let input = 'c'; function attach(x) { return x + 'd' }
    return csv + scripts.join() + input + attach('')`;
  expect(valueIn(await create([greet]).executor.run(code, { input: 1 }))).toBe('abcd');
});

test.each([
  [[greet, greet], "Two saved scripts are named 'greet'."],
  [[{ name: 'a' }], 'scripts[0].code must be the text of a script.'],
  [[{ ...greet, inputschema: {} }], "Did you mean 'inputSchema'"],
  [[{ ...greet, outputSchema: 1 }], "The outputSchema of scripts['greet'] must be"],
])('a mistake in a definition throws: %#', (scripts, message) => {
  expect(() => create(scripts)).toThrow(message);
});
