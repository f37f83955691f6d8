import { callTool, createExecutor } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { startScriptedServer, textResult } from './scripted-server.js';
import { connect, run } from './support.js';

const OWN_SCHEMA = { type: 'object', properties: { count: { type: 'number' } }, required: ['count'] };
const ROWS_SCHEMA = {
  type: 'object',
  properties: {
    success: { type: 'boolean' },
    result: { type: 'array', items: { type: 'object', properties: { id: { type: 'number' } }, required: ['id'] } },
    page: { type: 'number', default: 1 },
  },
  required: ['success', 'result'],
};

/** Both of the server's tools answer with their input. Only `typed` has an outputSchema. */
async function connectToEcho(options) {
  const { url } = await startScriptedServer({
    'tools/list': () => ({ result: { tools: [{ name: 'rows' }, { name: 'typed', outputSchema: OWN_SCHEMA }] } }),
    'tools/call': ({ params }) => ({ result: params.arguments }),
  });
  return connect({ url, ...options });
}

describe('outputSchemas', () => {
  it('declares the schema, so that scripts are checked against it', async () => {
    const module = await connectToEcho({ outputSchemas: { rows: ROWS_SCHEMA } });
    const call = `(await modules.s.rows(${JSON.stringify(textResult('[{"id":7}]'))}))`;
    expect(await run(module, `return ${call}.result.map((row) => row.id)`)).toMatchObject({ value: [7], warnings: [] });
    expect(await run(module, `return ${call}.map((row) => row.id)`)).toMatchObject({ status: 'error', calls: [] });
    expect(createExecutor({ modules: [module] }).declarations()).toContain('id: number');
    expect(module.tools[0]).toEqual({ name: 'rows' });
  });

  it('takes the schemas that an executor has learned', async () => {
    const code = `return modules.s.rows(${JSON.stringify(textResult('[{"id":7}]'))})`;
    const learner = createExecutor({ modules: [await connectToEcho()], typeCheck: false });
    const { value } = await learner.run(code);
    const module = await connectToEcho({ outputSchemas: learner.learnedSchemas().s, outputValidation: 'error' });
    expect(await run(module, code)).toMatchObject({ value, warnings: [] });
    expect(createExecutor({ modules: [module] }).declarations()).toMatch(/id\??: number/);
  });

  it('gives scripts the same values as without it', async () => {
    const plain = await connectToEcho();
    const pinned = await connectToEcho({ outputSchemas: { rows: { ...ROWS_SCHEMA, additionalProperties: false } } });
    const manyKeys = Object.fromEntries(Array.from({ length: 3000 }, (_, id) => [`k${id}`, id]));
    for (const result of [
      textResult(),
      textResult('hi'),
      textResult('[{"id":1,"undeclared":2}]'),
      textResult('{"id":1}', '{"id":2}'),
      textResult('{"id":12345678901234567891}'),
      textResult('{"success":"yes"}'),
      textResult('{"success":false,"message":"no"}'),
      { ...textResult('A note.'), structuredContent: { a: 1 } },
      { structuredContent: [1] },
      textResult(JSON.stringify(manyKeys)),
      { structuredContent: manyKeys },
    ]) {
      expect(await callTool(pinned, 'rows', result)).toStrictEqual(await callTool(plain, 'rows', result));
    }
  });

  it("warns once of results that break it, and still withholds those that break the server's own", async () => {
    const module = await connectToEcho({ outputSchemas: { rows: ROWS_SCHEMA } });
    const call = `await modules.s.rows(${JSON.stringify(textResult('[{"id":"x"}]'))})`;
    const { value, warnings } = await run(module, `${call}; return ${call}`);
    expect(value).toEqual({ success: true, result: [{ id: 'x' }] });
    expect(warnings).toMatchObject([{ code: 'invalid_output', message: expect.stringContaining('result[0].id') }]);
    await expect(callTool(module, 'typed', { structuredContent: {} })).rejects.toMatchObject({
      reason: 'invalid_output',
    });
  });

  it("withholds a result that breaks it, with outputValidation: 'error'", async () => {
    const module = await connectToEcho({ outputSchemas: { rows: ROWS_SCHEMA }, outputValidation: 'error' });
    await expect(callTool(module, 'rows', textResult('hi'))).rejects.toMatchObject({ reason: 'invalid_output' });
  });

  it("warns of a misspelt name, and keeps the server's own schema", async () => {
    const module = await connectToEcho({ outputSchemas: { rowz: ROWS_SCHEMA, typed: ROWS_SCHEMA } });
    expect(module.warnings).toEqual([
      "The MCP server 's' has no tool 'rowz', which outputSchemas names. Did you mean 'rows'?",
      "The MCP server 's' declares its own outputSchema for 'typed', so the one in outputSchemas is not used.",
    ]);
    expect(await callTool(module, 'typed', { structuredContent: { count: 1 } })).toEqual({ count: 1 });
  });

  it.each([
    [[], 'outputSchemas must be an object, by tool name'],
    [{ rows: 'object' }, 'outputSchemas.rows must be a JSON Schema object'],
    [{ rows: z.object({}) }, 'outputSchemas.rows must be a JSON Schema object'],
    [{ rows: { properties: { a: { type: 'strnig' } } } }, 'outputSchemas.rows is not a valid JSON Schema'],
    [{ rows: { $ref: '#/$defs/missing' } }, 'outputSchemas.rows is not a valid JSON Schema'],
    [{ rows: { type: 'array' } }, "A list or text is in that object's field 'result'"],
  ])('refuses a wrong value (%#)', async (outputSchemas, message) => {
    await expect(connectMcp('s', { command: 'a', tools: [], outputSchemas })).rejects.toThrow(message);
  });

  it("accepts the output of zod's toJSONSchema", async () => {
    const module = await connectToEcho({ outputSchemas: { rows: z.toJSONSchema(z.object({ result: z.string() })) } });
    expect(createExecutor({ modules: [module] }).declarations()).toContain('result: string');
  });
});
