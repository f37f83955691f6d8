import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { eventually } from '../mcp/support.js';
import { openStore, storeHolding } from '../support/stores.js';
import { approve, connect, createOffice, startReplicas, TOKENS } from './support.js';

const SEND = "await modules.mail.send({ to: 'kim' });";
const FAIL = "throw new Error('Oops');";

describe('two replicas, with requests alternating between them', () => {
  it.each(['modern', 'v1'])('carry state and retries for a %s client, and keep users apart', async (kind) => {
    const { url, sent } = await startReplicas();
    const [ann, bob] = [await connect(url, { kind }), await connect(url, { kind, token: TOKENS.bob })];
    const { tools } = await ann.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['run_typescript', 'search_modules', 'get_outcome']);
    expect((await ann.call('search_modules', { query: 'send' })).text).toContain('SendInput');

    const options = { conversation: 'same' };
    await ann.run('state.secret = 7', options);
    await ann.run(SEND + FAIL, options);
    expect((await bob.run(`${SEND} return state`, options)).text).toContain('Result: {}');
    expect(sent).toHaveLength(2);
    expect((await ann.run(`${SEND} return state`, options)).text).toContain('Result: {"secret":7}');
    expect(sent).toHaveLength(2);
  });

  it("never let one conversation's retry swallow another's write", async () => {
    const { url, sent } = await startReplicas();
    const { run } = await connect(url);
    await Promise.all(['a', 'b'].map((conversation) => run(SEND + FAIL, { conversation })));
    await Promise.all(['a', 'b', 'c'].map((conversation) => run(SEND, { conversation })));
    expect(sent).toHaveLength(3);
  });

  it("run one conversation's scripts in turn, and another's beside them", async () => {
    const { url, waits } = await startReplicas();
    const { run } = await connect(url);
    const count = 'state.n = (state.n ?? 0) + 1;';
    const first = run(`await modules.mail.wait(); ${count}`, { conversation: 'a' });
    await eventually(() => expect(waits).toHaveLength(1));
    const rest = [1, 2, 3].map(() => run(count, { conversation: 'a' }));
    expect((await run('return state', { conversation: 'b' })).text).toBe('Result: {}');
    waits[0].end();
    await Promise.all([first, ...rest]);
    expect((await run('return state', { conversation: 'a' })).text).toBe('Result: {"n":4}');
  });
});

describe('conversation ids', () => {
  it.each(['vscode.conversationId', 'openai/session', 'threadId'])('are read from %s', async (key) => {
    const { client } = await connect((await startReplicas()).url);
    const count = async (id) => {
      const code = 'return state.n = (state.n ?? 0) + 1';
      const { content } = await client.callTool({ name: 'run_typescript', arguments: { code }, _meta: { [key]: id } });
      return content[0].text;
    };
    expect([await count('a'), await count('b'), await count('a')]).toEqual(['Result: 1', 'Result: 1', 'Result: 2']);
  });

  it("without one, a legacy client has its connection's session, and a modern one its user's, and is told", async () => {
    const { url, sent } = await startReplicas();
    for (const _ of [1, 2]) await (await connect(url, { kind: 'legacy' })).run(SEND + FAIL);
    expect(sent).toHaveLength(2);
    await (await connect(url)).run(SEND + FAIL);
    expect((await (await connect(url)).run(SEND)).text).toContain("may be from another of the user's");
    expect(sent).toHaveLength(3);
  });
});

describe('stored sessions', () => {
  const records = JSON.parse(readFileSync(new URL('fixtures/session-1.json', import.meta.url), 'utf8'));

  it('opens version 1, with its state and its waiting run', async () => {
    const { url } = await startReplicas({ store: await storeHolding(records) });
    const { run } = await connect(url);
    expect((await run('return state', { conversation: 'c1' })).text).toContain('mail');
    expect((await run('return state', { conversation: 'c1' })).text).toBe('Result: {"city":"Oslo"}');
  });

  it.each([
    ['{"version":2}', 'A newer version'],
    ['{"version":1,"session":{}}', 'cannot be read'],
    ['{', 'cannot be read'],
  ])('leaves %s as it is, and runs nothing', async (value, reason) => {
    const [key] = Object.keys(records);
    const store = await storeHolding({ [key]: value });
    const { url, sent } = await startReplicas({ store });
    expect((await (await connect(url)).run(SEND, { conversation: 'c1' })).text).toContain(reason);
    expect([sent, (await store.get(key)).value]).toEqual([[], value]);
  });

  it('does not overwrite a session that was saved meanwhile, and says so', async () => {
    const store = openStore();
    const { url, waits, executorFor } = await startReplicas({ store });
    const { run } = await connect(url);
    const { waiting } = await run("await modules.mail.pay({ to: 'kim' })");
    const slow = run('await modules.mail.wait(); state.n = 1');
    await eventually(() => expect(waits).toHaveLength(1));
    const [key, value] = [...store.records].find(([key]) => key.startsWith('session:'));
    const newer = value.replace('"state":{}', '"state":{"n":2}');
    await store.compareAndSet(key, newer, { version: (await store.get(key)).version, ttlMs: 60_000 });
    waits[0].end();
    expect((await slow).text).toContain('could not be saved');
    expect((await store.get(key)).value).toBe(newer);
    expect((await approve(executorFor({ id: 'ann' }), waiting[0].runId)).status).toBe('ok');
  });

  it('runs nothing while the store is down', async () => {
    const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warnings.mockRestore());
    const { url, sent, store } = await startReplicas({}, createOffice(openStore()));
    const { run } = await connect(url);
    store.fails = () => true;
    const { text, isError } = await run(SEND);
    expect(text).toBe('Nothing was run. The store is full or cannot be reached. Try again shortly.');
    expect([isError, sent]).toEqual([true, []]);
  });
});

describe('ending a call', () => {
  it.each(['modern', 'v1'])('a %s client cancels its script, and the next one is a retry', async (kind) => {
    const { url, waits, sent } = await startReplicas();
    const { run } = await connect(url, { kind });
    const controller = new AbortController();
    const cancelled = run(`${SEND} await modules.mail.wait()`, { signal: controller.signal }).catch(() => {});
    await eventually(() => expect(waits).toHaveLength(1));
    controller.abort();
    await cancelled;
    await eventually(() => expect(waits[0].signal.aborted).toBe(true));
    expect((await run(SEND)).isError).toBe(false);
    expect(sent).toHaveLength(1);
  });

  it.each(['modern', 'v1'])('closing waits for the script of a %s client, and refuses new requests', async (kind) => {
    const { url, waits, gateways } = await startReplicas();
    const { run } = await connect(url, { kind });
    const slow = run('await modules.mail.wait(); return 1');
    await eventually(() => expect(waits).toHaveLength(1));
    const closed = Promise.all(gateways.map((gateway) => gateway.close()));
    expect(await (await fetch(new URL('/healthz', url))).json()).toEqual({ status: 'draining' });
    await expect(run('return 2')).rejects.toThrow('shutting down');
    waits[0].end();
    expect((await slow).text).toContain('Result: 1');
    await closed;
  });
});
