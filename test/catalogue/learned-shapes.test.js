// Tests learned shapes through the public API: who sees them and where, and pinning them on a real MCP connection.
import { createExecutor, defineModule } from 'glovebox';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { startScriptedServer, textResult } from '../mcp/scripted-server.js';
import { connect } from '../mcp/support.js';

const createModule = () =>
  defineModule('m')
    .registerFunction('echo', { inputSchema: { value: z.any() } }, ({ value }) => value)
    .registerFunction('save', {}, () => ({ savedId: 1 }))
    .registerFunction('typed', { outputSchema: { success: z.boolean() } }, () => ({ success: true }));
const create = (options) => createExecutor({ modules: [createModule()], ...options });
const ECHO = 'await modules.m.typed(); return modules.m.echo({ value: { salary: 1 } })';

it('a shape is shown by search to its own scope, and changes no instructions', async () => {
  const before = create({ scope: 'shapes-ann' }).instructions();
  await create({ scope: 'shapes-ann' }).run(ECHO);

  const executor = create({ scope: 'shapes-ann' });
  expect(executor.search('echo')).toMatch(/\['echo'\] so far: \{ success: true; salary: number \}$/);
  expect(Object.keys(executor.learnedSchemas().m)).toEqual(['echo']);
  expect(executor.instructions()).toBe(before);
  expect(executor.declarations()).not.toContain('salary');

  const filtered = create({ scope: 'shapes-ann', tools: ({ tool }) => tool !== 'echo' });
  for (const other of [create({ scope: 'shapes-bob' }), create(), filtered]) {
    expect(other.search('echo') + other.search('m')).not.toContain('salary');
    expect(other.learnedSchemas()).toEqual({});
  }
});

it('with no scope, a shape belongs to its executor, and never blocks a script or a result', async () => {
  const modules = [createModule()];
  const executor = createExecutor({ modules });
  await executor.run(`${ECHO}.then(() => { throw new Error('After the call.') })`);
  expect(executor.search('echo')).toContain('salary: number');
  expect(createExecutor({ modules }).search('echo')).not.toContain('salary');

  const result = await executor.run("return (await modules.m.echo({ value: { salary: 'x', bonus: 2 } })).bonus");
  expect(result).toMatchObject({ status: 'ok', value: 2, warnings: [] });
  expect(executor.search('echo')).toContain(
    'so far, merged (which `?` fields come may depend on the input): { success: true; salary: number | string; bonus?: number }',
  );
});

it('a resume adds its new results, and leaves the shapes of earlier ones as they were', async () => {
  const executor = create({ policy: ({ tool }) => (tool === 'save' ? 'ask' : 'allow') });
  const paused = await executor.run('await modules.m.echo({ value: [1] }); return modules.m.save()');
  const { echo } = executor.learnedSchemas().m;
  await executor.resume(paused.runId, { decisions: { [paused.approvals[0].id]: { approved: true } } });
  expect(executor.learnedSchemas().m).toEqual({ echo, save: expect.objectContaining({ type: 'object' }) });
});

it('a learned schema can be pinned, and scripts then get the same values with types', async () => {
  const answers = {
    rows: [
      { type: 'card', amount: 1, brand: 'a', note: null },
      { type: 'transfer', amount: 2, bank: 'b', note: 'c' },
    ],
    stock: { sku_1001: { count: 1 }, sku_1002: { count: 2 } },
    note: 'Plain text',
  };
  const { url } = await startScriptedServer({
    'tools/list': () => ({ result: { tools: Object.keys(answers).map((name) => ({ name })) } }),
    'tools/call': ({ params: { name } }) => ({
      result: textResult(name === 'note' ? answers.note : JSON.stringify(answers[name])),
    }),
  });
  const script = `const [rows, stock, note] = await Promise.all([modules.s.rows(), modules.s.stock(), modules.s.note()]);
    const names = (rows.result ?? []).map((row) => (row.type === 'card' ? row.brand : row.bank));
    return { rows, stock, note, names, count: stock.sku_1002?.count, error: rows.error };`;
  const learner = createExecutor({ modules: [await connect({ url })] });
  const { value } = await learner.run(script);
  expect(value).toMatchObject({ names: ['a', 'b'], count: 2 });

  const outputSchemas = JSON.parse(JSON.stringify(learner.learnedSchemas())).s;
  const pinned = createExecutor({ modules: [await connect({ url, outputSchemas })] });
  expect(pinned.instructions()).toContain('brand?: string');
  expect(await pinned.run(script)).toMatchObject({ status: 'ok', value, warnings: [] });
  expect(await pinned.check('return (await modules.s.rows()).map((row) => row.amount)')).toMatchObject([
    { severity: 'error' },
  ]);
  expect(pinned.learnedSchemas()).toEqual({});

  answers.rows = [{ type: 'voucher', amount: 3, code: 'x' }];
  expect(await pinned.run(script)).toMatchObject({ status: 'ok', warnings: [] });
  answers.rows = { success: false, error: 'Not now.' };
  expect(await pinned.run(script)).toMatchObject({ value: { error: 'Not now.' }, warnings: [] });
  answers.rows = [{ amount: 'three' }];
  expect(await pinned.run(script)).toMatchObject({ status: 'ok', warnings: [{ code: 'invalid_output' }] });
});

it('the metadata of an OData page does not hide its fields', async () => {
  const executor = create();
  await executor.run(
    `modules.m.echo({ value: { '@odata.context': 'a', '@odata.nextLink': 'b', value: [{ id: 1 }] } })`,
  );
  expect(executor.search('echo')).toContain('{ success: true; value: { id: number }[]; [key: string]: unknown }');
});
