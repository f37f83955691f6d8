// Tests what `glovebox/module` exports for tool authors. It calls tools through `callTool`, with no sandbox.
import { inspect } from 'node:util';
import * as root from 'glovebox';
import * as helpers from 'glovebox/module';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';

const { callTool, defineModule, ErrorCode, getModuleContext, getOptionalSecret, getRequiredSecret, ModuleError } =
  helpers;
/** Registers a handler as a tool and calls it. */
const callHandler = (handler, options, config = {}) =>
  callTool(defineModule('m').registerFunction('f', config, handler), 'f', {}, options);

test('the root exports every helper', () => {
  expect(root).toMatchObject({ ...helpers });
});

describe('the success envelope', () => {
  const schema = helpers.SuccessResponseSchema(z.object({ id: z.string() }).refine(({ id }) => id !== ''));

  test.each([
    { success: true, id: 'm1' },
    { success: false, error: 'no' },
  ])('takes %o', (value) => {
    expect(schema.parse(value)).toEqual(value);
  });

  test.each([{ success: true }, { success: true, id: '' }, { success: false }, { id: 'm1' }])('refuses %o', (value) => {
    expect(schema.safeParse(value).success).toBe(false);
  });

  test('has a form with no fields', () => {
    expect(helpers.SimpleSuccessSchema.parse({ success: true })).toEqual({ success: true });
    expect(helpers.SimpleSuccessSchema.safeParse({ success: false }).success).toBe(false);
  });
});

test.each([
  [
    { success: true, a: 1 },
    { success: true, a: 1 },
  ],
  [
    { success: false, error: 'no' },
    { success: false, error: 'no' },
  ],
  [{ success: false }, { success: false, error: expect.any(String) }],
  [
    { success: false, error: { status: 4 } },
    { success: false, error: '{"status":4}' },
  ],
  [{ a: 1 }, { success: true, a: 1 }],
  [{ success: 12 }, { success: true, result: { success: 12 } }],
  [[1], { success: true, result: [1] }],
  [null, { success: true, result: null }],
  [undefined, { success: true }],
])('with no outputSchema, %o arrives as %o', async (value, expected) => {
  expect(await callHandler(() => value)).toEqual(expected);
});

describe('ModuleError', () => {
  test.each([
    [ModuleError.validationError('bad', { field: 'a' }), 1001, { field: 'a' }],
    [ModuleError.missingField('to'), 1002, { field: 'to' }],
    [new ModuleError(ErrorCode.INVALID_FORMAT, 'bad'), 1003, undefined],
    [ModuleError.missingSecret('KEY'), 2001, { secretName: 'KEY' }],
    [ModuleError.invalidSecret('KEY', 'expired'), 2002, { secretName: 'KEY' }],
    [new ModuleError(ErrorCode.UNAUTHORIZED, 'no'), 2003, undefined],
    [ModuleError.apiError('bad'), 3001, undefined],
    [ModuleError.networkError('down'), 3002, undefined],
    [ModuleError.timeout('search', 5), 3003, { timeoutMs: 5 }],
    [ModuleError.notFound('Order', 'o1'), 3004, { identifier: 'o1' }],
    [ModuleError.rateLimitError(30), 4001, { retryAfter: 30 }],
    [ModuleError.quotaExceeded('mail'), 4002, { quotaType: 'mail' }],
    [ModuleError.internalError('oops'), 5001, undefined],
    [ModuleError.notImplemented('Fax'), 5002, { feature: 'Fax' }],
    [ModuleError.configurationError('bad'), 5003, undefined],
  ])('%s keeps its code and metadata', async (error, code, metadata) => {
    expect(error.toJSON()).toEqual({ success: false, error: error.message, code, metadata });
    const effect = code === 3002 || code === 3003 ? 'unknown' : 'none';
    await expect(callHandler(() => Promise.reject(error))).rejects.toMatchObject({
      message: error.message,
      code,
      metadata,
      effect,
    });
  });
});

describe('extra', () => {
  test('carries secrets, context and locals', async () => {
    const options = {
      secrets: { KEY: 'k', EMPTY: '' },
      context: { userId: 'u1', displayName: 'Ada' },
      locals: { tenant: 't1' },
    };
    const handler = (_, extra) => ({
      secrets: [
        getRequiredSecret(extra, 'KEY'),
        getOptionalSecret(extra, 'EMPTY'),
        getOptionalSecret(extra, 'toString') ?? 'none',
      ],
      context: getModuleContext(extra),
      locals: extra.locals,
      same: extra.mcpReq.signal === extra.signal && extra.mcpReq._meta === extra._meta,
    });
    expect(await callHandler(handler, options)).toEqual({
      success: true,
      secrets: ['k', '', 'none'],
      context: { userId: 'u1', displayName: 'Ada', timestamp: expect.any(Number), requestId: expect.any(String) },
      locals: { tenant: 't1' },
      same: true,
    });
  });

  test.each([{}, { KEY: '' }])('a required secret is missing from %o', async (secrets) => {
    await expect(callHandler((_, extra) => getRequiredSecret(extra, 'KEY'), { secrets })).rejects.toMatchObject({
      code: 2001,
    });
  });

  test('is the first argument of a registerTool handler that has no inputSchema', async () => {
    const module = defineModule('m').registerTool('f', {}, (extra) => ({ structuredContent: { who: extra.locals } }));
    expect(await callTool(module, 'f', {}, { locals: 'me' })).toEqual({ success: true, who: 'me' });
  });
});

describe('a misspelt option is refused, with what was meant', () => {
  test.each([
    [{ outputschema: {} }, "Did you mean 'outputSchema'?"],
    [{ input_schema: {} }, "Did you mean 'inputSchema'?"],
    [{ parameters: {} }, "Did you mean 'inputSchema'?"],
    [{ readOnlyHint: true }, "'readOnlyHint' goes under 'annotations'"],
  ])('in a tool: %o', (config, message) => {
    expect(() => defineModule('m').registerFunction('f', config, () => {})).toThrow(message);
    expect(() => defineModule('m').registerTool('f', config, () => {})).toThrow(message);
  });

  test.each(['timeout', 'timeoutMS', 'timeout_ms'])(
    "but a tool's %s is only warned of, as it was always allowed",
    (key) => {
      const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
      onTestFinished(() => emitWarning.mockRestore());
      defineModule('m').registerFunction('f', { [key]: 20 }, () => {});
      expect(emitWarning.mock.calls[0][0]).toContain("Did you mean 'timeoutMs'?");
    },
  );

  test("but not the other fields of an MCP server's tool", async () => {
    const listed = { name: 'f', icons: [], execution: {}, _meta: {}, inputSchema: { type: 'object' } };
    const module = defineModule('m').registerFunction('f', listed, () => 7);
    expect(await callTool(module, 'f')).toEqual({ success: true, result: 7 });
  });

  test('in a module, and in callTool', async () => {
    expect(() => defineModule('m', 'Weather')).toThrow('must be an object');
    expect(() => defineModule('m', { descripton: '' })).toThrow("Did you mean 'description'?");
    await expect(callTool(defineModule('m'), 'f', {}, { secret: {} })).rejects.toThrow("Did you mean 'secrets'?");
  });
});

test('a ModuleError is logged under its own name', () => {
  expect(inspect(ModuleError.notFound('It'))).toMatch(/^ModuleError: /);
});
