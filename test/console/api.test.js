// The console's handler, called as its page calls it.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMemoryStore, listRuns } from 'glovebox';
import { createConsole, formatRunLink } from 'glovebox/console';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createBank, pay } from './support.js';

const approveFirst = ({ runId, approvals }, scope) => ({
  runId,
  scope,
  decisions: { [approvals[0].id]: { approved: true } },
});

describe('lists', () => {
  const bank = createBank();
  const listScopes = async (params, token) => (await bank.get('runs', params, token)).runs.map(({ scope }) => scope);
  let expired;
  let waiting;
  beforeAll(async () => {
    expired = await bank.run('old', pay('x'), { limits: { pauseMs: 1 } });
    for (const [scope, code] of [
      [undefined, 'return 1'],
      ['ada', 'return modules.bank.balance({ n: 1 })'],
      ['adam', 'throw new Error("no")'],
      ['team/bo', pay('y')],
    ]) {
      await sleep(2);
      waiting = await bank.run(scope, code);
    }
  });

  test.each([
    [{}, 'dana', ['team/bo', 'adam', 'ada', undefined, 'old']],
    [{ status: 'paused' }, 'dana', ['team/bo']],
    [{ status: 'error' }, 'dana', ['adam', 'old']],
    [{ scope: 'ada' }, 'dana', ['ada']],
    [{ scope: 'ada*' }, 'dana', ['adam', 'ada']],
    [{ tool: 'Bank.Pay' }, 'dana', ['team/bo', 'old']],
    [{ tool: 'pay', status: 'error' }, 'dana', ['old']],
    [{}, 'limited', ['team/bo', 'ada']],
    [{ scope: 'adam' }, 'limited', []],
    [{ scope: 'a*' }, 'limited', ['ada']],
    [{ scope: 't*' }, 'limited', ['team/bo']],
    [{ scope: 'team/c*' }, 'limited', []],
    [{}, 'nobody', []],
  ])('%j shows %s the runs of %j', async (params, token, scopes) => {
    expect(await listScopes(params, token)).toEqual(scopes);
  });

  test('an expired pause is an error, in the console and in listRuns', async () => {
    expect((await bank.get('runs', { scope: 'old' })).runs).toMatchObject([{ errorCode: 'expired', calls: 1 }]);
    expect((await listRuns(bank.store, { status: 'error' })).runs.map(({ runId }) => runId)).toContain(expired.runId);
  });

  test('the inbox has only what waits, for those who may see it', async () => {
    expect((await bank.get('inbox')).runs).toMatchObject([{ approvals: waiting.approvals, omitted: 0 }]);
    expect((await bank.get('inbox', {}, 'nobody')).runs).toEqual([]);
  });

  test.each(['run', 'call', 'file'])("api=%s answers for another's run as for no run at all", async (api) => {
    const hidden = await bank.request('limited', { api, id: expired.runId, scope: 'old', call: 'c1' });
    expect(hidden.status).toBe(404);
    expect(hidden).toEqual(await bank.request('limited', { api, id: 'none', scope: 'ada', call: 'c1' }));
  });

  test('a run is sent again only when it has changed', async () => {
    const params = { id: waiting.runId, scope: 'team/bo' };
    const { version, status } = await bank.get('run', params);
    expect(status).toBe('paused');
    expect(await bank.get('run', { ...params, version })).toBeNull();
  });

  test.each([
    { api: 'runs', status: 'done' },
    { api: 'runs', cursor: 'x' },
    { api: 'run' },
    { api: 'tools', page: '-1' },
  ])('%j is a bad request', async (params) => expect((await bank.request('dana', params)).status).toBe(400));
});

describe('decisions', () => {
  test("resume the run with its owner's executor, in the name of whoever signed in, once", async () => {
    const bank = createBank();
    const paused = await bank.run('ada', pay('x', 'y'));
    expect((await bank.decide('dana', approveFirst(paused, 'ada'))).body).toEqual({
      status: 'paused',
      calls: { [paused.approvals[0].id]: { outcome: 'ok' } },
    });
    expect((await bank.decide('lee', approveFirst(paused, 'ada'))).body.error.code).toBe('not_waiting');
    expect(bank.paid).toEqual(['ada:x']);
    const { calls } = await bank.executorFor('ada').inspect(paused.runId);
    expect(calls.map(({ decision }) => decision)).toEqual([{ approved: true, by: 'dana' }, undefined]);
  });

  test('are refused to everybody else, and from every other origin', async () => {
    const bank = createBank();
    const { store } = bank;
    const body = approveFirst(await bank.run('bo', pay('x')), 'bo');
    const [id] = Object.keys(body.decisions);
    const refusals = [
      [401, bank.decide('stranger', body)],
      [403, bank.decide('vic', body)],
      [404, bank.decide('limited', body)],
      [403, bank.decide('dana', body, { 'Sec-Fetch-Site': 'cross-site' })],
      [403, bank.decide('dana', body, { 'Sec-Fetch-Site': 'same-site' })],
      [403, bank.decide('dana', body, { Origin: 'http://console.test:81' })],
      [403, bank.decide('dana', body, { Origin: 'null' })],
      [
        403,
        bank.handler(
          new Request('http://console.test/?api=decide', { method: 'POST', headers: { Cookie: 'user=dana' } }),
        ),
      ],
      [400, bank.decide('dana', { ...body, decisions: { [id]: { approved: true, by: 'lee' } } })],
      [400, bank.decide('dana', { ...body, decisions: { [id]: { approved: false, forRun: { maxCalls: 1 } } } })],
      [400, bank.decide('dana', null)],
      [413, bank.decide('dana', { ...body, runId: 'x'.repeat(2 ** 20) })],
      [403, createBank({ store, executorFor: undefined }).decide('dana', body)],
      [409, createBank({ store, executorFor: () => undefined }).decide('dana', body)],
      [409, createBank({ store, executorFor: () => bank.executorFor('ada') }).decide('dana', body)],
    ];
    const responses = await Promise.all(refusals.map(([, response]) => response));
    expect(responses.map(({ status }) => status)).toEqual(refusals.map(([status]) => status));
    expect(bank.paid).toEqual([]);
    // A proxy has ended TLS, so the scheme differs.
    expect((await bank.decide('dana', body, { Origin: 'https://console.test' })).body.status).toBe('ok');
  });
});

test('the inbox leaves out an input that is too large, and never cuts it', async () => {
  const bank = createBank();
  const paused = await bank.run('ada', pay('x', 'y'.repeat(60_000)));
  expect((await bank.get('inbox')).runs).toMatchObject([{ approvals: [paused.approvals[0]], omitted: 1 }]);
  expect((await bank.get('run', { id: paused.runId, scope: 'ada' })).result.approvals).toEqual(paused.approvals);
});

test('tools are searched and declared, and a limited identity sees only its own servers', async () => {
  const bank = createBank({ servers: () => [{ name: 'crm', status: 'down', message: 'Refused.' }] });
  expect(await bank.get('tools', { query: 'send money' })).toMatchObject({
    modules: [
      { name: 'bank', status: 'up', tools: 2 },
      { name: 'crm', status: 'down', message: 'Refused.' },
    ],
    tools: [{ tool: 'pay', readOnly: false }],
  });
  const { declaration } = await bank.get('declaration', { module: 'bank', tool: 'pay' });
  expect(declaration).toContain('to: string');
  expect(declaration).not.toContain('balance');
  expect(await bank.get('tools', {}, 'limited')).toMatchObject({ scope: 'ada', modules: [{ name: 'bank' }] });
  expect(await bank.get('tools', { scope: 'bo' }, 'limited')).toMatchObject({ modules: [], tools: [] });
  const others = { api: 'declaration', scope: 'bo', module: 'bank', tool: 'pay' };
  expect((await bank.request('limited', others)).status).toBe(404);
});

test("a declaration shows nothing that was learned from a user's results", async () => {
  const bank = createBank();
  const executor = bank.executorFor('ada');
  await executor.run('return modules.bank.balance({ n: 1 })');
  expect(executor.search('balance')).toContain('doubled');
  const { get } = createBank({ executorFor: () => executor });
  const { declaration } = await get('declaration', { scope: 'ada', module: 'bank', tool: 'balance' });
  expect(declaration).toContain('balance');
  expect(declaration).not.toContain('doubled');
});

test("a mistake in an identity lets nobody in, and only the host's log has the cause", async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { status, body } = await createBank().request('misspelt', { api: 'runs' });
  expect([status, body.error.code]).toEqual([500, 'internal']);
  expect(warn.mock.calls[0][1].detail).toContain("has no 'scope'. Did you mean 'scopes'?");
});

test('the page needs no sign-in, and its policy allows only its own code', async () => {
  const { handler } = createBank();
  const { status, headers } = await handler(new Request('http://console.test/admin/runs'));
  expect(status).toBe(200);
  expect(headers.get('Content-Security-Policy')).toMatch(
    /^default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-/,
  );
  const again = new Request('http://console.test/', { headers: { 'If-None-Match': headers.get('ETag') } });
  expect((await handler(again)).status).toBe(304);
  // The script is inline, where either of these would change how the document is parsed.
  expect(readFileSync(new URL('../../dist/console-assets.cjs', import.meta.url), 'utf8')).not.toMatch(
    /<\/script|<!--/i,
  );
});

test('wrong options are refused at once', () => {
  const store = createMemoryStore();
  expect(() => createConsole({ store })).toThrow('authenticate must be a function.');
  expect(() => createConsole({ store: { ...store }, authenticate() {} })).toThrow('a store with a `log`');
});

test("a run's link keeps the console's path", () => {
  expect(formatRunLink('https://a.test/ops', { runId: 'r', scope: 'a&b' })).toBe(
    'https://a.test/ops#/run?id=r&scope=a%26b',
  );
});
