// Tests what the agent loop does alike on every API.
import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { sendJson } from '../../adapters/json-server.js';
import { createOffice, send } from '../office.js';
import { APIS, collect } from './apis.js';

describe.each(APIS)('an agent on $name', ({ runAgent, streamAgent, model, say, call, script, listOutputs, toTurn }) => {
  async function start(turns) {
    const { executor, sent } = createOffice();
    const { options } = await model(turns);
    return { sent, options: { ...options, executor, input: 'Go' } };
  }

  it("streams the text, and a script's events under the id of its call", async () => {
    const scriptCall = script(send('ann'));
    const { options } = await start([[scriptCall], [say('All is done now.')]]);
    const events = await collect(streamAgent(options));
    const scriptId = scriptCall.call_id ?? scriptCall.id;
    expect(events.slice(0, 4)).toMatchObject(
      ['script', 'call_start', 'call_end', 'result'].map((type) => ({ type, scriptId })),
    );
    expect(
      events
        .slice(4, -1)
        .map(({ delta }) => delta)
        .join(''),
    ).toBe('All is done now.');
    expect(events.length).toBeGreaterThan(6);
  });

  it.each([
    ['cut', 'stream_cut', undefined],
    ['stall', 'stream_stalled', 50],
  ])("runs no call of a stream that ends in a '%s'", async (stream, code, stallMs) => {
    const { options, sent } = await start([toTurn([script(send('ann'))], { stream })]);
    const { result } = (await collect(streamAgent({ ...options, stallMs }))).at(-1);
    expect([result.status, result.error.code, result.history.length, sent]).toEqual(['failed', code, 1, []]);
  });

  it('is aborted in the middle of a stream', async () => {
    const { options } = await start([toTurn([say('Well, then')], { stream: 'stall' })]);
    const controller = new AbortController();
    let last;
    for await (last of streamAgent({ ...options, signal: controller.signal })) controller.abort();
    expect(last.result.status).toBe('aborted');
  });

  it('closes the connection when it is aborted before a response', async () => {
    const controller = new AbortController();
    let closed;
    const hang = (response) => {
      closed = once(response, 'close');
      controller.abort();
    };
    const { options } = await start([hang]);
    const events = await collect(streamAgent({ ...options, signal: controller.signal }));
    await closed;
    expect(events).toMatchObject([{ result: { status: 'aborted' } }]);
  });

  it('says so if the server speaks another API', async () => {
    const { options } = await start([(response) => sendJson(response, 200, { hello: 'world' })]);
    expect((await runAgent(options)).error.code).toBe('invalid_response');
  });

  it("gives the host a script's file, and keeps it out of the history", async () => {
    const code = "attach({ name: 'a.txt', mimeType: 'text/plain', data: 'SEC' + 'RET' })";
    const { options } = await start([[script(code)], [say('Done.')]]);
    const files = [];
    const { history } = await runAgent({ ...options, onFile: (file) => files.push(file) });
    expect(files).toMatchObject([{ name: 'a.txt', data: btoa('SECRET') }]);
    expect(JSON.stringify(history)).not.toMatch(new RegExp(`SECRET|${btoa('SECRET')}`));
  });

  it('offers direct tools', async () => {
    const { options, sent } = await start([
      [call('send', { to: 'ann', subject: 'Hi' }), call('count', {})],
      [say('Done.')],
    ]);
    const directTools = ['send', 'count'].map((tool) => ({ module: 'office', tool }));
    const { history } = await runAgent({ ...options, directTools });
    expect([sent, listOutputs(history)[1]]).toEqual([['ann'], 'Result: 1']);
  });

  it.each([
    ['reuses a write after maxTurns', [], ['ann']],
    ['repeats a write after a new message', [{ role: 'user', content: 'Again' }], ['ann', 'ann']],
  ])('%s', async (_what, added, expected) => {
    const { options, sent } = await start([
      [script(`${send('ann')}; throw new Error('x')`)],
      [script(send('ann'))],
      [say('Done.')],
    ]);
    const { status, history, session } = await runAgent({ ...options, maxTurns: 1 });
    const next = await runAgent({ ...options, input: [...history, ...added], session });
    expect([status, next.status, sent]).toEqual(['max_turns', 'completed', expected]);
  });
});
