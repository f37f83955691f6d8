import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { askForWrites, callTool, createExecutor } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { isRunning } from '../support/processes.js';
import { connect, createTemporaryFolder, eventually, fixtureServer, listToolNames, run } from './support.js';

/** Makes a server write a log. Returns its new options, and functions that read the log. */
function withLog(options) {
  const LOG = join(createTemporaryFolder(), 'log');
  const lines = (start) =>
    (existsSync(LOG) ? readFileSync(LOG, 'utf8').split('\n') : []).filter((line) => line.startsWith(start));
  const pids = () => lines('start').map((line) => Number(line.split(' ')[1]));
  return { options: { ...options, env: { LOG } }, lines, pids };
}

const createCountTool = (type) => ({ name: 'count', inputSchema: { type: 'object', properties: { n: { type } } } });

describe('connecting over stdio', () => {
  it('starts the server once, and lists every page, past an empty cursor', async () => {
    const { options, pids } = withLog(fixtureServer('plain', 'noisy-stdout'));
    expect(listToolNames(await connect(options))).toEqual([
      'whoami',
      'reply',
      'fail',
      'die',
      'hang',
      'relist',
      'big',
      'typed',
    ]);
    expect(pids()).toHaveLength(1);
  });

  it('reaches a server that crashes on the probe', async () => {
    expect(listToolNames(await connect(fixtureServer('plain', 'crash-on-probe')))).toContain('whoami');
  });

  it("passes env and cwd, but not the host's other variables, and hands over stderr", async () => {
    vi.stubEnv('HOST_TOKEN', 'private');
    onTestFinished(() => vi.unstubAllEnvs());
    const [cwd, onStderr] = [createTemporaryFolder(), vi.fn()];
    const module = await connect({ ...fixtureServer('plain'), env: { A: '1', B: undefined }, cwd, onStderr });
    const seen = await callTool(module, 'whoami');
    expect(seen).toMatchObject({ cwd, env: { A: '1', PATH: process.env.PATH } });
    expect(seen.env).not.toHaveProperty('HOST_TOKEN');
    expect(seen.env).not.toHaveProperty('B');
    expect(onStderr).toHaveBeenCalledWith('warming up');
  });

  it.each([
    [{ command: 'glovebox-no-such-program' }, "The command 'glovebox-no-such-program' was not found."],
    [{ command: 'glovebox-no-such-program --flag' }, 'Its arguments go in args.'],
    [
      { ...fixtureServer('plain'), cwd: '/glovebox-no-such-folder' },
      "folder '/glovebox-no-such-folder' does not exist",
    ],
    [
      fixtureServer('plain', 'exit-on-start'),
      'It exited before it answered. It wrote:\nwarming up\nAPI_KEY is not set',
    ],
    [{ ...fixtureServer('plain', 'never-answer'), connectTimeoutMs: 300 }, 'did not answer within 300 ms'],
  ])('says why a server did not start (%#)', async (options, message) => {
    await expect(connectMcp('s', options)).rejects.toThrow(message);
  });

  it('can be aborted while it connects, and leaves no process', async () => {
    const { options, pids } = withLog(fixtureServer('plain', 'never-answer'));
    const controller = new AbortController();
    const connecting = connectMcp('s', { ...options, signal: controller.signal });
    await eventually(() => expect(pids()).toHaveLength(1));
    controller.abort();
    await expect(connecting).rejects.toMatchObject({ name: 'AbortError' });
    expect(pids().filter(isRunning)).toEqual([]);
  });
});

describe('a saved list', () => {
  it('starts nothing until the first call, then one process for all, and is brought up to date', async () => {
    const { options, pids } = withLog(fixtureServer('plain'));
    const onToolsChanged = vi.fn();
    const module = await connect({ ...options, tools: [{ name: 'whoami' }], onToolsChanged });
    expect(await run(module, 'return 1')).toMatchObject({ value: 1 });
    expect(pids()).toEqual([]);

    const result = await run(module, 'return Promise.all([1, 2, 3].map((n) => modules.s.whoami({ n })))');
    expect(result.value.map(({ input }) => input.n)).toEqual([1, 2, 3]);
    expect(pids()).toHaveLength(1);
    await eventually(() => expect(onToolsChanged).toHaveBeenCalledExactlyOnceWith(module.tools));
    expect(listToolNames(module)).toContain('typed');
  });

  it('warns of an onToolsChanged that rejects', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const onToolsChanged = () => Promise.reject(new Error('db down'));
    const module = await connect({ ...fixtureServer('plain'), tools: [{ name: 'whoami' }], onToolsChanged });
    await run(module, 'await modules.s.whoami({})');
    await eventually(() =>
      expect(warn).toHaveBeenCalledWith(expect.stringContaining('onToolsChanged'), expect.anything()),
    );
    warn.mockRestore();
  });

  it('can serve many users, each with their own server and trust setting', async () => {
    const tools = [{ name: 'whoami', annotations: { readOnlyHint: true } }];
    async function runAsUser(USER_ID, trusted) {
      const modules = [await connect({ ...fixtureServer('plain'), env: { USER_ID }, tools, trusted })];
      return createExecutor({ modules, policy: askForWrites }).run('return (await modules.s.whoami({})).env.USER_ID');
    }
    const results = [await runAsUser('ann', true), await runAsUser('bob', true), await runAsUser('cy', false)];
    expect(results).toMatchObject([{ value: 'ann' }, { value: 'bob' }, { status: 'paused' }]);
  });

  it('tells the script only that the call was not made, and the host why', async () => {
    const module = await connect({ ...fixtureServer('plain', 'exit-on-start'), tools: [{ name: 'whoami' }] });
    const result = await run(module, 'await modules.s.whoami({})');
    expect(result.calls[0].effect).toBe('none');
    expect(JSON.stringify(result)).not.toContain('API_KEY');
    expect(result.calls[0].cause.cause.message).toContain('API_KEY is not set');
  });
});

describe('a list that changes', () => {
  it('swaps types and validators together, while a run keeps what it began with', async () => {
    const module = await connect(fixtureServer('plain'));
    await callTool(module, 'relist', { extra: [createCountTool('number')] });
    await eventually(() => expect(listToolNames(module)).toContain('count'));

    const executor = createExecutor({
      modules: [module],
      async aroundCall({ tool }, next) {
        await next();
        if (tool === 'relist') await eventually(() => expect(executor.declarations()).toContain('n?: string'));
      },
    });
    const state = { extra: [createCountTool('string')] };
    const during = await executor.run('await modules.s.relist(state); await modules.s.count({ n: 1 })', { state });
    expect(during.status).toBe('ok');
    expect(await executor.run('await modules.s.count({ n: 1 })')).toMatchObject({ error: { kind: 'type' } });
    await expect(callTool(module, 'count', { n: 1 })).rejects.toMatchObject({ reason: 'invalid_input' });
  });

  it('keeps the last good list when a refresh fails, and says so until one succeeds', async () => {
    const module = await connect(fixtureServer('plain'));
    const before = module.tools;
    await callTool(module, 'relist', { extra: [createCountTool('number')], listFails: true });
    await eventually(() => expect(module.warnings).toEqual([expect.stringContaining('The catalogue is down')]));
    expect(module.tools).toBe(before);
    await callTool(module, 'relist', {});
    await eventually(() => expect(listToolNames(module)).toContain('count'));
    expect(module.warnings).toEqual([]);
  });

  it('loses only the tools that cannot be used', async () => {
    const module = await connect(fixtureServer('plain'));
    const remote = { name: 'remote', inputSchema: { $ref: 'other.json' } };
    await callTool(module, 'relist', {
      extra: [null, remote, { name: 'bare', description: null, outputSchema: null }],
    });
    await eventually(() => expect(module.warnings).toEqual([expect.stringContaining("['remote'] is disabled")]));
    expect(await callTool(module, 'bare', { a: 1 })).toMatchObject({ input: { a: 1 } });
  });
});

describe('a call', () => {
  it("sends what the script wrote, while the policy sees the schema's defaults", async () => {
    const optional = { type: ['string', 'null'], default: null };
    const fields = { type: 'object', properties: { name: optional, note: optional } };
    const properties = {
      patch: fields,
      rows: { type: 'array', items: fields },
      limit: { type: 'integer', default: 20 },
      mode: { type: 'string', default: null },
    };
    const tools = [{ name: 'whoami', inputSchema: { type: 'object', properties } }];
    const policy = vi.fn(() => 'allow');
    const executor = createExecutor({ modules: [await connect({ ...fixtureServer('plain'), tools })], policy });
    const state = { patch: { name: 'a' }, rows: [{}, { note: null }] };
    const result = await executor.run('return (await modules.s.whoami(state)).input', { state });
    expect(result.value).toEqual(state);
    expect(policy.mock.calls[0][0].input).toMatchObject({ limit: 20, patch: { note: null } });
  });

  it('that crashes its server is not sent again, and the next call restarts the server', async () => {
    const { options, lines, pids } = withLog(fixtureServer('plain'));
    const result = await run(
      await connect(options),
      'await modules.s.die({}).catch(() => {}); return modules.s.whoami({})',
    );
    expect(result.calls.map(({ effect }) => effect)).toEqual(['unknown', 'done']);
    expect(lines('call')).toEqual(['call die', 'call whoami']);
    expect(pids()).toEqual([expect.any(Number), result.value.pid]);
  });

  it('is cancelled when its run is aborted, but not once it has finished', async () => {
    const { options, lines } = withLog(fixtureServer('plain'));
    const module = await connect(options);
    const controller = new AbortController();
    const code = 'await modules.s.whoami({}); await modules.s.hang({})';
    const running = run(module, code, { signal: controller.signal, limits: { graceMs: 0 } });
    await eventually(() => expect(lines('call hang')).toHaveLength(1));
    controller.abort();
    expect((await running).calls[1].effect).toBe('unknown');
    await callTool(module, 'whoami');
    expect(lines('notifications/cancelled')).toHaveLength(1);
    // The server still answers, so it is not replaced.
    expect(lines('start')).toHaveLength(1);
  });

  it("carries its own module's secrets, and context only on opt-in", async () => {
    const modules = [
      await connect(fixtureServer('plain'), 'a'),
      await connect({ ...fixtureServer('plain'), sendContext: true }, 'b'),
    ];
    const executor = createExecutor({ modules, context: { userId: 'u1' }, secrets: { a: { KEY: 'for-a' } } });
    const { value } = await executor.run('return [await modules.a.whoami({}), await modules.b.whoami({})]');
    const progressToken = expect.any(Number);
    expect(value.map(({ meta }) => meta)).toEqual([
      { progressToken, 'app.odel/secrets': { KEY: 'for-a' } },
      { progressToken, 'app.odel/context': expect.objectContaining({ userId: 'u1' }) },
    ]);
  });
});

describe("the host's settings for a server's tools", () => {
  it('includes and excludes them, and warns of a name that is not there', async () => {
    const module = await connect({ ...fixtureServer('plain'), include: ['whoami', 'die'], exclude: ['die', 'replly'] });
    expect(await run(module, 'return Object.keys(modules.s)')).toMatchObject({ value: ['whoami'] });
    await expect(callTool(module, 'die')).rejects.toMatchObject({ reason: 'unknown_tool' });
    expect(module.warnings).toEqual([expect.stringContaining("Did you mean 'reply'?")]);
  });

  it('matches patterns, and warns of one that matches nothing', async () => {
    const module = await connect({
      ...fixtureServer('plain'),
      include: ['re*', '*i*'],
      exclude: ['*list', 'w*', 'x*'],
    });
    expect(await run(module, 'return Object.keys(modules.s).sort()')).toMatchObject({
      value: ['big', 'die', 'fail', 'reply'],
    });
    expect(module.warnings).toEqual([expect.stringContaining("'x*', which exclude names")]);
  });

  it.each([
    ['an untrusted read-only hint', {}, 'whoami', 'paused'],
    ['a trusted read-only hint', { trusted: true }, 'whoami', 'ok'],
    ["the host's own read-only hint", { annotations: { reply: { readOnlyHint: true } } }, 'reply', 'ok'],
    [
      'an untrusted hint when the host annotates another tool',
      { annotations: { reply: { readOnlyHint: true } } },
      'whoami',
      'paused',
    ],
    [
      'an untrusted hint when the host sets another hint on the tool',
      { annotations: { whoami: { openWorldHint: false } } },
      'whoami',
      'paused',
    ],
    [
      'a trusted hint when the host sets another hint on the tool',
      { trusted: true, annotations: { whoami: { openWorldHint: false } } },
      'whoami',
      'ok',
    ],
    [
      'a trusted hint that the host overrides',
      { trusted: true, annotations: { whoami: { readOnlyHint: false } } },
      'whoami',
      'paused',
    ],
  ])('decides whether askForWrites trusts %s', async (_, settings, tool, status) => {
    const executor = createExecutor({
      modules: [await connect({ ...fixtureServer('plain'), ...settings })],
      policy: askForWrites,
    });
    expect((await executor.run(`await modules.s.${tool}({})`)).status).toBe(status);
  });
});
