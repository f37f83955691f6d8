import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { callTool, createExecutor, ErrorCode, ModuleError } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { z } from 'zod';
import { formatResult } from '../../src/agent/format-result.js';
import * as sdk1 from './fixtures/sdk1.mjs';
import { createServer } from './fixtures/sdk2.mjs';
import { startScriptedServer, textResult } from './scripted-server.js';
import { connect, connectClient, fixtureServer, run } from './support.js';

let module;
beforeAll(async () => {
  module = await connectMcp('s', fixtureServer('plain'));
});
afterAll(() => module.close());

const image = { type: 'image', mimeType: 'image/png', data: 'aGk=' };
const link = { type: 'resource_link', uri: 'file:///a.txt', name: 'a' };

describe("a server's result", () => {
  it.each([
    ['no blocks', textResult(), { success: true }],
    ['no content at all', {}, { success: true }],
    ['one text', textResult('hi'), { success: true, result: 'hi' }],
    ['several texts', textResult('a', '{"b":1}'), { success: true, result: ['a', { b: 1 }] }],
    ['JSON text', textResult('{"a":1}'), { success: true, a: 1 }],
    ['text that looks like a number', textResult('1e5'), { success: true, result: '1e5' }],
    ['text that only begins like JSON', textResult('[DIR] a'), { success: true, result: '[DIR] a' }],
    ['a long id', textResult('{"id":12345678901234567891}'), { success: true, id: '12345678901234567891' }],
    [
      'structuredContent beside text',
      { ...textResult('{"a":1}'), structuredContent: { a: 2 } },
      { success: true, a: 2 },
    ],
    [
      'null as structuredContent',
      { ...textResult('hi'), structuredContent: null, isError: null },
      { success: true, result: 'hi' },
    ],
    ['a field named result', { structuredContent: { result: [1] } }, { success: true, result: [1] }],
    [
      "Python's NaN and Infinity",
      textResult('{"a": [NaN, Infinity, -Infinity], "NaN": "say \\"NaN\\""}'),
      { success: true, a: [null, 'Infinity', '-Infinity'], NaN: 'say "NaN"' },
    ],
    ['NaN in text that is not JSON', textResult('[NaN] found'), { success: true, result: '[NaN] found' }],
    ['a malformed long number', textResult('[1234567890123456-7]'), { success: true, result: '[1234567890123456-7]' }],
    ['a link', { content: [link] }, { success: true, ...link }],
    ['success: false', textResult('{"success":false,"error":"Sold out"}'), { success: false, error: 'Sold out' }],
  ])('is read when it has %s', async (_, result, value) => {
    expect(await callTool(module, 'reply', result)).toEqual(value);
  });

  it('keeps the real message of an error beside an outputSchema', async () => {
    const call = callTool(module, 'typed', { ...textResult('No such city'), structuredContent: {}, isError: true });
    await expect(call).rejects.toMatchObject({ reason: 'tool_error', message: 'No such city' });
  });

  it("keeps the code of a ModuleError's JSON", async () => {
    const call = callTool(module, 'reply', {
      ...textResult(JSON.stringify(ModuleError.rateLimitError(5))),
      isError: true,
    });
    await expect(call).rejects.toMatchObject({ code: ErrorCode.RATE_LIMIT_EXCEEDED, metadata: { retryAfter: 5 } });
  });

  it('meets an outputSchema with JSON text alone, and is withheld if it breaks it', async () => {
    expect(await callTool(module, 'typed', textResult('{"n":1}'))).toEqual({ n: 1 });
    await expect(callTool(module, 'typed', { structuredContent: { n: 'one' } })).rejects.toMatchObject({
      reason: 'invalid_output',
      effect: 'done',
      message: expect.stringContaining('result.n'),
    });
  });

  it('gives an image beside structure to the host, and the structure to the script', async () => {
    const result = await run(module, 'return modules.s.typed(state)', {
      state: { content: [image], structuredContent: { n: 1 } },
    });
    expect(result).toMatchObject({ value: { n: 1 }, attachments: [{ ...image, callId: 'c1' }] });
  });

  it('stays wrapped as { result } in both type and value, where the legacy protocol wrapped it', async () => {
    const legacy = await connect({ client: await connectClient(() => createServer(), 'legacy') });
    expect(await run(legacy, 'return (await modules.s.primes()).result')).toMatchObject({ value: [2, 3] });
    expect(await run(legacy, 'return (await modules.s.primes()).length')).toMatchObject({ error: { kind: 'type' } });
  });

  it.each([
    [-32602, 'none'],
    [-32601, 'none'],
    [-32603, 'unknown'],
    [-32000, 'unknown'],
    [404, 'unknown'],
  ])('has its message shown when it is the JSON-RPC error %i, with the effect %s', async (code, effect) => {
    const call = callTool(module, 'fail', { code, message: 'No such repository' });
    await expect(call).rejects.toMatchObject({ effect, message: expect.stringContaining('No such repository') });
  });

  it('leaves the effect unknown when it cannot be read', async () => {
    await expect(callTool(module, 'reply', { content: 'text' })).rejects.toMatchObject({ effect: 'unknown' });
  });
});

describe('text beside structuredContent', () => {
  it.each([
    [['Dear Sam'], { id: 1 }, { id: 1, text: 'Dear Sam' }],
    [['{"id": 1}', 'One', 'Two'], { id: 1 }, { id: 1, text: 'One\nTwo' }],
    [['{"port":80}'], { file: 'a.json' }, { file: 'a.json', text: '{"port":80}' }],
    [['Try May'], { success: false, error: 'Full' }, { success: false, error: 'Full', text: 'Try May' }],
  ])('is kept when %j says more than %j', async (texts, structuredContent, value) => {
    expect(await callTool(module, 'reply', { ...textResult(...texts), structuredContent })).toEqual({
      success: true,
      ...value,
    });
  });

  it.each([
    [['{\n  "id": 1,\n  "owner": null\n}'], { id: 1 }],
    [['Dear Sam'], { body: 'Dear Sam' }],
    [['3.0'], { result: 3 }],
    [['[1, 2]'], { result: [1, 2] }],
    [['{"id": 1}', '{"id": 2}'], { result: [{ id: 1 }, { id: 2 }] }],
    [['a', 'b'], { result: ['a', 'b'] }],
    [[''], { id: 1 }],
  ])('is left out when %j repeats %j', async (texts, structuredContent) => {
    expect(await callTool(module, 'reply', { ...textResult(...texts), structuredContent })).toEqual({
      success: true,
      ...structuredContent,
    });
  });

  const ids = Array.from({ length: 3000 }, (_, id) => id);
  const byId = Object.fromEntries(ids.map((id) => [`k${id}`, id]));
  it.each([
    ['list', { result: ids }, ids, ids.with(-1, 0)],
    ['object', byId, byId, { ...byId, last: 0 }],
  ])('is compared with a long %s to its end', async (_, structuredContent, same, other) => {
    const reply = (copy) => callTool(module, 'reply', { ...textResult(JSON.stringify(copy)), structuredContent });
    expect(await reply(same)).toEqual({ success: true, ...structuredContent });
    expect(await reply(other)).toEqual({ success: true, ...structuredContent, text: JSON.stringify(other) });
  });

  it.each([
    ['typed', { n: 1 }, { n: 1 }],
    ['reply', { text: 'Own' }, { success: true, text: 'Own' }],
  ])('is an attachment when the value of %s has no room for it', async (tool, structuredContent, value) => {
    const state = { ...textResult('Dear Sam'), structuredContent };
    const result = await run(module, `return modules.s.${tool}(state)`, { state });
    expect([result.value, result.attachments]).toEqual([value, [{ type: 'text', text: 'Dear Sam', callId: 'c1' }]]);
    expect(formatResult(result).text).toContain('beside their results:\nDear Sam');
  });
});

describe("a server's error result", () => {
  const errorResult = (text, more) => ({ ...textResult(text), isError: true, ...more });

  it.each([
    ['unknown', 'Charged, but the receipt was not sent'],
    ['unknown', '{"success":false,"error":"No receipt"}'],
    ['unknown', 'MCP error -32602: Output validation error: Invalid structured content for tool reply'],
    ['unknown', 'MCP error -32602: Input validation error: Invalid arguments for tool other: Required'],
    ['unknown', 'Unknown tool: other'],
    ['unknown', 'Error executing tool reply: 1 validation error for Receipt\ntotal'],
    ['none', 'MCP error -32602: Input validation error: Invalid arguments for tool reply: Required'],
    ['none', "Input validation error: 'to' is a required property"],
    ['none', 'Error executing tool reply: 2 validation errors for replyArguments\nto'],
    ['none', 'Unknown tool: reply'],
  ])('has the effect %s when it says %j', async (effect, message) => {
    await expect(callTool(module, 'reply', errorResult(message))).rejects.toMatchObject({ message, effect });
  });

  it.each([
    ['none', 'none'],
    ['done', 'unknown'],
    ['unknown', 'unknown'],
  ])('that a Glovebox server marks as %s has the effect %s', async (marked, effect) => {
    const result = errorResult('No', { _meta: { 'glovebox/effect': marked } });
    await expect(callTool(module, 'reply', result)).rejects.toMatchObject({ effect });
  });

  it("has an unknown effect when it holds a ModuleError's JSON, unless the server says otherwise", async () => {
    const text = JSON.stringify(ModuleError.apiError('No receipt', { order: 7 }));
    const expected = { code: ErrorCode.API_ERROR, metadata: { order: 7 }, effect: 'unknown' };
    await expect(callTool(module, 'reply', errorResult(text))).rejects.toMatchObject(expected);
    const marked = errorResult(text, { _meta: { 'glovebox/effect': 'none' } });
    await expect(callTool(module, 'reply', marked)).rejects.toMatchObject({ ...expected, effect: 'none' });
  });

  it('has no effect if the tool is known to be read-only', async () => {
    const reader = await connect({ ...fixtureServer('plain'), annotations: { reply: { readOnlyHint: true } } });
    await expect(callTool(reader, 'reply', errorResult('No'))).rejects.toMatchObject({ effect: 'none' });
  });

  it.each([
    ['sdk1', sdk1.createServer],
    ['sdk2', createServer],
  ])('has no effect if %s rejected the input or the name', async (_, factory) => {
    const server = factory();
    server.registerTool('pay', { inputSchema: z.object({ sum: z.number().refine((sum) => sum !== 13) }) }, () =>
      textResult(),
    );
    const gone = server.registerTool('gone', {}, () => textResult());
    const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
    await server.connect(serverSide);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(clientSide);
    const real = await connect({ client: () => client });
    await expect(callTool(real, 'pay', { sum: 13 })).rejects.toMatchObject({ reason: 'tool_error', effect: 'none' });
    gone.enabled = false;
    await expect(callTool(real, 'gone')).rejects.toMatchObject({ reason: 'tool_error', effect: 'none' });
  });

  it('is not sent again by a retry', async () => {
    const server = await startScriptedServer({ 'tools/call': () => ({ result: errorResult('No receipt') }) });
    const executor = createExecutor({ modules: [await connect({ url: server.url })] });
    const { runId } = await executor.run('await modules.s.work({})');
    await executor.run('await modules.s.work({})', { retryOf: runId });
    expect(server.count('tools/call')).toBe(1);
  });

  it.each([{ text: 'Card expired' }, { message: 'Card expired' }, { error: { detail: 'Card expired' } }])(
    'may be a block of type error with %j',
    async (fields) => {
      const call = callTool(module, 'reply', { content: [{ type: 'error', ...fields }], structuredContent: {} });
      await expect(call).rejects.toMatchObject({ message: expect.stringContaining('Card expired'), effect: 'unknown' });
    },
  );
});

describe('toList', () => {
  it('gives an array for a list of any length that comes as one block for each item', async () => {
    const lists = [[], [{ id: 1 }], [{ id: 1, result: 'won' }], [{ id: 1 }, { id: 2 }], ['a'], ['a', 'b']];
    const toText = (item) => (typeof item === 'string' ? item : JSON.stringify(item));
    const state = { results: lists.map((list) => textResult(...list.map(toText))) };
    const code = `const lists = [];
      for (const result of state.results) lists.push(toList(await modules.s.reply(result)).map((item) => item));
      return lists;`;
    expect((await run(module, code, { state })).value).toEqual(lists);
  });

  it.each([
    ["return toList({ success: false, error: 'Sold out' })", 'Sold out'],
    ['return toList(Promise.resolve([]))', 'Await the call first'],
  ])('throws for %s', async (code, message) => {
    expect((await run(module, code)).error.message).toContain(message);
  });

  it("gives way to a script's own toList", async () => {
    expect((await run(module, 'const toList = (x) => [x]; return toList(1)')).value).toEqual([1]);
  });
});
