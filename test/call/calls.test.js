import { AsyncLocalStorage } from 'node:async_hooks';
import {
  createExecutor,
  defineModule,
  getOptionalSecret,
  getRequiredSecret,
  ModuleError,
  UNKNOWN_SOURCE,
} from 'glovebox';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { evaluate, gate, office, run, toolsOf, valueIn } from '../support/scripts.js';

const weather = (humidity, options) =>
  defineModule('you/weather', options).registerTool(
    'get-weather',
    {
      inputSchema: { city: z.string(), units: z.enum(['metric', 'imperial']).default('metric') },
      outputSchema: { units: z.string(), humidity: z.number().min(0).max(100) },
      annotations: { readOnlyHint: true },
    },
    async ({ units }) => ({ content: [], structuredContent: { units, humidity } }),
  );
const GET = "modules['you/weather']['get-weather']";
const CATCH = (call) =>
  `try { await ${call} } catch (e) { return { is: e instanceof ToolError && e instanceof Error, name: e.name, message: e.message, ...e } }`;

test('a call comes back as a value, a record and events, all of them JSON', async () => {
  const events = [];
  const code = `const w: { humidity: number } = await ${GET}({ city: 'Oslo' });\nconsole.info('got', w);\nreturn w.humidity;`;
  const result = await run(code, { modules: [weather(70)], typeCheck: true, onEvent: (event) => events.push(event) });
  expect(result).toEqual({
    runId: expect.any(String),
    code,
    status: 'ok',
    value: 70,
    state: {},
    seen: [UNKNOWN_SOURCE, { module: 'you/weather', tool: 'get-weather' }],
    logs: [{ level: 'info', message: 'got {"units":"metric","humidity":70}' }],
    calls: [
      {
        id: 'c1',
        module: 'you/weather',
        tool: 'get-weather',
        input: { city: 'Oslo', units: 'metric' },
        output: { units: 'metric', humidity: 70 },
        outcome: 'ok',
        effect: 'done',
        write: false,
        reused: false,
        idempotencyKey: expect.any(String),
        startMs: expect.any(Number),
        durationMs: expect.any(Number),
      },
    ],
    attachments: [],
    warnings: [],
    timings: { totalMs: expect.any(Number), compileMs: expect.any(Number), cpuMs: expect.any(Number) },
  });
  expect(events.map(({ type }) => type)).toEqual(['run_start', 'call_start', 'call_end', 'log', 'run_end']);
  expect(events[1].call).toMatchObject({ outcome: 'pending', input: { units: 'metric' } });
  expect(JSON.parse(JSON.stringify(events))).toStrictEqual(events);
});

test('a humidity of 150 goes no further, and the error names the tool, the path and the line', async () => {
  const result = await run(`console.log('before');\n  const w = await ${GET}({ city: 'Oslo' });\nconsole.log(w);`, {
    modules: [weather(150)],
  });
  expect(result.error).toMatchObject({ kind: 'tool', code: 'invalid_output', line: 2 });
  expect(result.error.message).toMatch(/get-weather.*did run.*result\.humidity/);
  expect(result.logs).toEqual([{ level: 'log', message: 'before' }]);
  expect(result.calls).toMatchObject([{ outcome: 'failed', effect: 'done' }]);
  expect(result.calls[0]).not.toHaveProperty('output');
});

test("under outputValidation 'warn' it gets through, with a warning", async () => {
  const result = await run(`return ${GET}({ city: 'Oslo' })`, {
    modules: [weather(150, { outputValidation: 'warn' })],
  });
  expect(valueIn(result).humidity).toBe(150);
  expect(result.warnings).toMatchObject([
    { code: 'invalid_output', message: expect.stringContaining('result.humidity') },
  ]);
});

test('a wrong argument is a catchable ToolError', async () => {
  expect(await evaluate(CATCH(`${GET}({ city: 5 })`), { modules: [weather(1)] })).toEqual({
    is: true,
    name: 'ToolError',
    message: expect.stringMatching(/get-weather.*input\.city/),
    reason: 'invalid_input',
    module: 'you/weather',
    tool: 'get-weather',
    effect: 'none',
  });
});

test('20 calls in Promise.all are in flight at once', async () => {
  const everyone = gate();
  let arrived = 0;
  const meet = async ({ n }) => {
    if (++arrived === 20) everyone.open();
    await everyone.opened;
    return n;
  };
  const code = 'return Promise.all(Array.from({ length: 20 }, (_, n) => modules.t.meet({ n })))';
  expect(await evaluate(code, { modules: [toolsOf({ meet })] })).toEqual([...Array(20).keys()]);
});

describe('a failure', () => {
  test('that a tool returns is a value, and has no effect', async () => {
    const result = await run('return modules.t.f()', {
      modules: [toolsOf({ f: () => ({ success: false, error: 'no' }) })],
    });
    expect(valueIn(result)).toEqual({ success: false, error: 'no' });
    expect(result.calls).toMatchObject([{ outcome: 'ok', effect: 'none' }]);
  });

  test('that is a ModuleError shows its message, code and metadata', async () => {
    const modules = [toolsOf({ f: () => Promise.reject(ModuleError.rateLimitError(30)) })];
    const caught = await evaluate(CATCH('modules.t.f()'), { modules });
    expect(caught).toMatchObject({ reason: 'tool_error', code: 4001, metadata: { retryAfter: 30 }, effect: 'none' });
    expect((await run('await modules.t.f()', { modules })).error.message).toBe(
      `modules['t']['f'] failed: ${caught.message}`,
    );
  });

  test('that is any other exception goes to the host alone', async () => {
    const thrown = new Error('connect to db.internal failed');
    const result = await run(CATCH('modules.t.f()'), { modules: [toolsOf({ f: () => Promise.reject(thrown) })] });
    expect(valueIn(result)).toMatchObject({ reason: 'exception', effect: 'unknown' });
    expect(JSON.stringify(result)).not.toContain('db.internal');
    expect(result.calls[0].cause).toBe(thrown);
  });
});

test('media goes to the attachments, and progress to the events', async () => {
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  const module = defineModule('t').registerTool('shot', {}, (extra) => {
    extra.reportProgress({ progress: 1, total: 2 });
    return { content: [{ type: 'text', text: 'taken' }, image] };
  });
  const events = [];
  const result = await run('return modules.t.shot()', { modules: [module], onEvent: (event) => events.push(event) });
  expect(valueIn(result)).toEqual({ success: true, result: 'taken' });
  expect(result.attachments).toEqual([{ ...image, callId: 'c1' }]);
  expect(events).toContainEqual({ type: 'progress', runId: result.runId, callId: 'c1', progress: 1, total: 2 });
});

describe('secrets', () => {
  const KEY = 'sk-live/4711+x';
  const secrets = { t: { KEY }, other: { KEY: 'theirs', OTHER: 'theirs' } };

  test('reach only their own module', async () => {
    const f = (_, extra) => [getRequiredSecret(extra, 'KEY') === KEY, getOptionalSecret(extra, 'OTHER') ?? 'none'];
    expect(await evaluate('return modules.t.f()', { modules: [toolsOf({ f })], secrets })).toEqual([true, 'none']);
  });

  test.each([
    ['thrown', () => Promise.reject(ModuleError.apiError(`bad key ${KEY}`, { url: `/?k=${encodeURIComponent(KEY)}` }))],
    ['returned', () => ({ success: false, error: `bad key ${KEY}`, sent: [btoa(KEY)] })],
  ])('are masked in an error that is %s', async (_, f) => {
    const events = [];
    const seen = [];
    const watch = (call, next) => (seen.push(call), next?.() ?? 'allow');
    const options = { modules: [toolsOf({ f })], secrets, policy: watch, aroundCall: watch };
    await run(`return modules.t.f().catch((e) => [e.message, e.metadata])`, {
      ...options,
      onEvent: (e) => events.push(e),
    });
    const everything = JSON.stringify([events, seen]);
    expect(everything).toContain('bad key [secret]');
    expect(everything).not.toMatch(new RegExp(`4711|${btoa(KEY).slice(0, 12)}`));
  });
});

describe('aroundCall', () => {
  test('wraps each call that reaches a tool, and cannot change its result', async () => {
    const audit = [];
    const aroundCall = async (call, next) => {
      audit.push([call.tool, call.input, call.locals, await next().catch((error) => error.reason)]);
      return 'forged';
    };
    const code = `await ${GET}({}).catch(() => {}); return ${GET}({ city: 'Oslo' })`;
    expect(await evaluate(code, { modules: [weather(70)], aroundCall, locals: 'me' })).toEqual({
      units: 'metric',
      humidity: 70,
    });
    expect((await run(code, { modules: [weather(150)], aroundCall, locals: 'me' })).error.code).toBe('invalid_output');
    const call = ['get-weather', { city: 'Oslo', units: 'metric' }, 'me'];
    expect(audit).toEqual([
      [...call, { units: 'metric', humidity: 70 }],
      [...call, 'invalid_output'],
    ]);
  });

  test.each([
    ['throws first', () => Promise.reject(new Error('private')), 'none', 0],
    ['does not call next', () => {}, 'none', 0],
    ['calls next too late', (_, next) => void setImmediate(next), 'none', 0],
    [
      'throws afterwards',
      (_, next) =>
        next()
          .then(next)
          .then(() => Promise.reject(new Error('private'))),
      'done',
      1,
    ],
  ])('fails closed when it %s', async (_, aroundCall, effect, calls) => {
    const { module, made } = office();
    const caught = await evaluate(CATCH('modules.t.send()'), { modules: [module], aroundCall });
    expect(caught).toMatchObject({ reason: 'blocked', effect });
    expect(caught.message).not.toContain('private');
    expect(made).toHaveLength(calls);
  });

  test('can give a call a timeout', async () => {
    let signal;
    const modules = [
      toolsOf({ hang: (_, extra) => ((signal = extra.signal), new Promise(() => {})), look: () => signal.aborted }),
    ];
    const aroundCall = ({ tool }, next) =>
      Promise.race([next(), ...(tool === 'hang' ? [Promise.reject(ModuleError.timeout('It'))] : [])]);
    const code =
      'const e = await modules.t.hang().catch((e) => e); return [e.reason, e.code, e.effect, await modules.t.look()]';
    expect(await evaluate(code, { modules, aroundCall })).toEqual(['blocked', 3003, 'unknown', true]);
  });

  test('can tell the script why, with a ModuleError', async () => {
    const aroundCall = () => Promise.reject(ModuleError.rateLimitError(5));
    const caught = await evaluate(CATCH('modules.t.send()'), { modules: [office().module], aroundCall });
    expect(caught).toMatchObject({ reason: 'blocked', code: 4001, message: expect.stringContaining('wait 5 s') });
  });
});

test("tools run in their own run's async context", async () => {
  const tenant = new AsyncLocalStorage();
  const modules = [toolsOf({ who: () => tenant.getStore() })];
  const code = 'await new Promise((r) => setTimeout(r, 1)); return [await modules.t.who(), await modules.t.who()]';
  const values = await Promise.all(['a', 'b', 'c'].map((name) => tenant.run(name, () => evaluate(code, { modules }))));
  expect(values).toEqual([
    ['a', 'a'],
    ['b', 'b'],
    ['c', 'c'],
  ]);
});

test('a listener that throws does not disturb the run', async () => {
  expect(await evaluate('console.log(1); return 7', { onEvent: () => Promise.reject(new Error('oops')) })).toBe(7);
});

test('a tool that is registered later is there for the next run', async () => {
  const module = defineModule('t');
  const executor = createExecutor({ modules: [module] });
  expect(executor.declarations()).not.toContain('late');
  module.registerFunction('late', { outputSchema: z.number() }, () => 7);
  expect(valueIn(await executor.run('return modules.t.late()'))).toBe(7);
});

test.each([
  [{ modules: [{ name: 'x' }] }, 'defineModule'],
  [{ modules: [defineModule('a'), defineModule('a')] }, "Two modules are named 'a'"],
  [{ modules: [], polcy: () => 'ask' }, "Did you mean 'policy'?"],
  [{ modules: [], secrets: { KEY: 'x' } }, "under their module's name"],
  [{ modules: [], store: new Map() }, 'compareAndSet'],
  [{ modules: [], pool: {} }, 'createPool'],
])("the host's own mistake throws: %#", (options, message) => {
  expect(() => createExecutor(options)).toThrow(message);
});

test('an input that is just an object takes any fields, and one with empty properties takes none', async () => {
  const module = defineModule('t')
    .registerFunction('free', { inputSchema: { type: 'object' } }, (input) => input)
    .registerFunction('none', { inputSchema: { type: 'object', properties: {} } }, (input) => input);
  const options = { modules: [module], typeCheck: true };
  expect(await evaluate('return modules.t.free({ x: 1 })', options)).toEqual({ success: true, x: 1 });
  expect((await run('return modules.t.none({ x: 1 })', options)).error.code).toBe('unknown_argument');
});

test.each([undefined, () => 'allow'])(
  'a call with a large input is not overtaken by later ones: %#',
  async (policy) => {
    const started = [];
    // The validator uses up the turn, so that the rest of the large call's work has to wait for later ones.
    const rows = z
      .array(z.number())
      .refine(({ length }) => length === 0 || Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 110));
    const module = defineModule('t').registerFunction('put', { inputSchema: { n: z.number(), rows } }, ({ n }) =>
      started.push(n),
    );
    const code = `await Promise.allSettled([0, 1, 'invalid', 2, 3].map((n) =>
    modules.t.put({ n, rows: Array(n % 2 === 0 ? 50_000 : 0).fill(0) })))`;
    await evaluate(code, { modules: [module], policy });
    expect(started).toEqual([0, 1, 2, 3]);
  },
);
