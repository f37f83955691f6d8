import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import { describe, expect, it, vi } from 'vitest';
import { approve, connect, createRequest, startReplicas, TOKENS } from './support.js';

const PAY = "await modules.mail.pay({ to: 'kim' }); state.paid = true; return 'done'";
const consoleUrl = 'https://tools.example/';
const allow = () => ({ action: 'accept', content: { approve: true } });

/** Sends the answer to a form that the gateway never sent, as a client that knows a run's id could. */
async function sendMadeUpAnswer(url, token, { runId, approvals }) {
  const params = {
    name: 'run_typescript',
    arguments: { code: '' },
    requestState: JSON.stringify({ runId, number: 1, batches: [approvals] }),
    inputResponses: { 'approvals-1': allow() },
    _meta: {
      [PROTOCOL_VERSION_META_KEY]: '2026-07-28',
      [CLIENT_INFO_META_KEY]: { name: 'test', version: '1' },
      [CLIENT_CAPABILITIES_META_KEY]: { elicitation: { form: {} } },
    },
  };
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': params.name };
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
  return (await fetch(createRequest({ url, token, headers, body }))).text();
}

describe('a run that waits for an approver', () => {
  it.each(['modern', 'v1'])('gives a %s client a link and its outcome, and asks it nothing', async (kind) => {
    const { url, sent, executorFor } = await startReplicas({ consoleUrl });
    const onForm = vi.fn(allow);
    const { run, call } = await connect(url, { kind, onForm });
    const { text, waiting } = await run(PAY);
    const [{ runId, url: link }] = waiting;
    expect(link).toBe(`${consoleUrl}#/run?id=${runId}&scope=ann`);
    expect(text).toContain(link);
    expect(text).toContain(`get_outcome with {"runId":"${runId}"}`);
    expect((await call('get_outcome', { runId })).text).toContain('still waiting');
    expect(await run(PAY)).toMatchObject({ isError: true, waiting });
    expect([sent, onForm.mock.calls]).toEqual([[], []]);

    await approve(executorFor({ id: 'ann' }), runId);
    expect((await call('get_outcome', { runId })).text).toContain('Result: "done"');
    expect((await run('return state')).text).toBe('Result: {"paid":true}');
    expect((await call('get_outcome', { runId }, { conversation: 'other' })).text).toContain('Result: "done"');
    expect(sent).toEqual(['paid kim']);
  });

  it('can be waited for', async () => {
    const { url, executorFor } = await startReplicas();
    const { run, call } = await connect(url);
    const [{ runId }] = (await run(PAY)).waiting;
    const outcome = call('get_outcome', { runId, waitSeconds: 25 });
    await call('get_outcome', { runId });
    await approve(executorFor({ id: 'ann' }), runId);
    expect((await outcome).text).toContain('Result: "done"');
    expect((await call('get_outcome', {})).text).toContain('takes { "runId"');
  });

  it('sends the files that it attaches with its outcome', async () => {
    const { url, executorFor } = await startReplicas();
    const { run, call } = await connect(url);
    const attach = "attach({ name: 'a b.txt', mimeType: 'text/plain', data: 'hi' });";
    const file = {
      type: 'resource',
      resource: { uri: expect.stringMatching(/\/a%20b\.txt$/), blob: btoa('hi') },
      annotations: { audience: ['user'] },
    };
    expect((await run(attach)).content.slice(1)).toMatchObject([file]);
    const [{ runId }] = (await run(attach + PAY)).waiting;
    await approve(executorFor({ id: 'ann' }), runId);
    expect((await call('get_outcome', { runId })).content.slice(1)).toMatchObject([file]);
  });

  it('cannot be approved by its own user', async () => {
    const { url, sent, executorFor } = await startReplicas();
    const [{ runId }] = (await (await connect(url)).run(PAY)).waiting;
    const paused = await executorFor({ id: 'ann' }).inspect(runId);
    expect(await sendMadeUpAnswer(url, TOKENS.ann, paused)).toContain('does not take approvals from its client');
    expect(sent).toEqual([]);
  });

  it('cannot be seen or approved by another user, even with selfApprove', async () => {
    const { url, sent, executorFor } = await startReplicas({ selfApprove: true });
    const [{ runId }] = (await (await connect(url)).run(PAY)).waiting;
    const bob = await connect(url, { token: TOKENS.bob });
    expect(await bob.call('get_outcome', { runId })).toEqual(await bob.call('get_outcome', { runId: 'none' }));
    const paused = await executorFor({ id: 'ann' }).inspect(runId);
    expect(await sendMadeUpAnswer(url, TOKENS.bob, paused)).toContain('Error (refused)');
    expect(sent).toEqual([]);
    await sendMadeUpAnswer(url, TOKENS.ann, paused);
    expect(sent).toEqual(['paid kim']);
  });
});

describe('with selfApprove', () => {
  it.each(['modern', 'v1'])(
    "a %s client's user decides, even if the answer reaches the other replica",
    async (kind) => {
      const { url, sent, executorFor } = await startReplicas({ selfApprove: true });
      const onForm = ({ params }) => (params.message.includes('kim') ? allow() : { action: 'decline' });
      const { run } = await connect(url, { kind, onForm });
      const { text } = await run("for (const to of ['kim', 'eve']) await modules.mail.pay({ to })");
      expect(text).toContain('it was not approved');
      expect(sent).toEqual(['paid kim']);
      const executor = executorFor({ id: 'ann' });
      const { calls } = await executor.inspect((await executor.list()).runs[0].runId);
      expect(calls.map(({ decision }) => decision)).toEqual([
        { approved: true, by: 'ann' },
        { approved: false, by: 'ann' },
      ]);
    },
  );

  it('a question that is never answered is ended by the next script, and its run stays on record', async () => {
    const { url, sent, executorFor } = await startReplicas({ selfApprove: true });
    const { run } = await connect(url, { onForm: () => Promise.reject(new Error('The window was closed')) });
    const send = (to) => `await modules.mail.send({ to: '${to}' });`;
    await expect(run(`${send('a')} try { ${PAY} } catch { ${send('b')} }`)).rejects.toThrow();
    expect((await run('return 1')).text).toContain('its writes stand');
    expect((await executorFor({ id: 'ann' }).list()).runs).toMatchObject([{ status: 'error' }]);
    expect(sent).toEqual(['a']);
  });

  it('closing denies the question that a legacy client has open', async () => {
    const { url, sent, gateways } = await startReplicas({ selfApprove: true });
    const onForm = () => Promise.all(gateways.map((gateway) => gateway.close())).then(() => new Promise(() => {}));
    expect((await (await connect(url, { kind: 'legacy', onForm })).run(PAY)).text).toContain('not answered');
    expect(sent).toEqual([]);
  });
});
