// Tests scripts that wait for approval while the conversation goes on, and what the model is told about them.
import { readFileSync } from 'node:fs';
import { createMemoryStore } from 'glovebox';
import { createToolbox } from 'glovebox/agent';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createOffice, omitSeen, send } from './office.js';

const HOUR_MS = 3_600_000;
const policy = ({ input }) => (input.to?.startsWith('b') ? 'ask' : 'allow');
const decideAll = ({ approvals }, approved = true) => ({
  decisions: Object.fromEntries(approvals.map(({ id }) => [id, { approved }])),
});

function skipTime(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => vi.useRealTimers());
}

/** `nextRequest` replaces the toolbox with a new one, which gets the session as JSON. `decide` uses another executor. */
function startChat(settings, options = { whileWaiting: 'keep' }) {
  const office = createOffice({ policy, ...settings });
  const chat = {
    ...office,
    toolbox: createToolbox(office.executor, options),
    run: (...lines) => chat.toolbox.call('run_typescript', { code: lines.join(';\n') }),
    decide: ({ run }, approved) => office.createOtherExecutor().resume(run.runId, decideAll(run, approved)),
    nextRequest(changes) {
      const session = JSON.parse(JSON.stringify(chat.toolbox.session));
      chat.toolbox = createToolbox(office.createOtherExecutor(), { ...options, session, ...changes });
      return chat.toolbox;
    },
  };
  return chat;
}

describe("a script that waits under whileWaiting: 'keep'", () => {
  it('is answered at once, lets others run, and has its outcome told once', async () => {
    const { run, decide, nextRequest, sent } = startChat();
    const first = await run('state.n = 1', send('bob'), 'return 7');
    expect(first).toMatchObject({ waiting: false, isError: false, run: { status: 'paused' } });
    expect(first.text).toMatch(/paused.*"bob".*waiting for approval.*you will be told its outcome/s);
    expect(await nextRequest().takeOutcomes()).toBeUndefined();
    expect((await run(send('cy'))).run.status).toBe('ok');

    await decide(first);
    const toolbox = nextRequest();
    const [text, again] = await Promise.all([toolbox.takeOutcomes(), toolbox.takeOutcomes()]);
    expect(text).toMatch(/has finished.*Result: 7.*"bob".*: done/s);
    expect(text).not.toContain(first.run.runId);
    expect([again, omitSeen(toolbox.session), sent]).toEqual([undefined, { state: { n: 1 } }, ['cy', 'bob']]);
  });

  it.each([
    ['was denied', {}, (chat, first) => chat.decide(first, false), /call denied, and has failed.*not approved/s],
    ['failed', {}, (chat, first) => chat.decide(first), /has failed.*oops.*"ann".*: done.*"bob".*: done/s],
    ['was discarded', {}, (chat, { run }) => chat.executor.discard(run.runId), /was discarded.*"bob".*"ann".*: done/s],
    ['expired', {}, () => skipTime(25 * HOUR_MS), /has expired, or ended.*"bob".*no record.*"ann".*: done/s],
    [
      'expired, and is kept as history',
      { history: { keepMs: 100 * HOUR_MS } },
      () => skipTime(25 * HOUR_MS),
      /nobody decided in time.*"bob".*: not made.*"ann".*: done/s,
    ],
  ])('is reported if it %s', async (_how, settings, end, expected) => {
    const chat = startChat(settings);
    await end(chat, await chat.run(send('ann'), send('bob'), "throw new Error('oops')"));
    expect(await chat.nextRequest().takeOutcomes()).toMatch(expected);
    expect(omitSeen(chat.toolbox.session)).toEqual({ state: {} });
  });

  it('keeps its outcome for pauseMs', async () => {
    const { run, decide, nextRequest } = startChat();
    await decide(await run(send('bob')));
    skipTime(23 * HOUR_MS);
    expect(await nextRequest().takeOutcomes()).toMatch(/"bob".*: done/);
  });

  it('never overwrites newer state, even when its decision is sent again', async () => {
    const { run, toolbox } = startChat();
    const first = await run("state.by = 'first'", send('bob'));
    await run("state.by = 'second'");
    const approve = () => toolbox.resume(first.run.runId, decideAll(first.run));
    expect(await approve()).toMatchObject({ waiting: false, run: { status: 'ok' } });
    expect(await toolbox.takeOutcomes()).toMatch(/"bob".*: done.*changes to `state` were dropped/s);
    await approve();
    expect(omitSeen(toolbox.session)).toEqual({ state: { by: 'second' } });
  });

  it('reports the writes that it made before a second pause', async () => {
    const { run, decide, toolbox } = startChat();
    const second = await decide(await run(send('bob'), send('bea')));
    expect(await toolbox.takeOutcomes()).toMatch(/waiting again.*"bob".*: done.*"bea".*: waiting/s);
    expect(await toolbox.takeOutcomes()).toBeUndefined();
    await decide({ run: second });
    expect(await toolbox.takeOutcomes()).toMatch(/has finished.*"bea".*: done/s);
  });

  it('stays in the session while the store is down, and no script runs', async () => {
    const memory = createMemoryStore();
    let isDown = false;
    const get = (key) => (isDown ? Promise.reject(new Error('down')) : memory.get(key));
    const { run, decide, toolbox } = startChat({ store: { get, compareAndSet: memory.compareAndSet.bind(memory) } });
    await decide(await run(send('bob')));
    isDown = true;
    expect(await toolbox.takeOutcomes()).toBeUndefined();
    expect((await run(send('cy'))).text).toMatch(/not run.*store/);
    isDown = false;
    expect(await toolbox.takeOutcomes()).toMatch(/"bob".*: done/);
  });

  it('may come from a session that did not keep its runs', async () => {
    const { run, decide, nextRequest } = startChat({}, {});
    const first = await run(send('bob'));
    const toolbox = nextRequest({ whileWaiting: 'keep' });
    expect((await run('return 1')).text).toBe('Result: 1');
    await decide(first);
    expect(await toolbox.takeOutcomes()).toMatch(/"bob".*: done/);
  });
});

describe('a repeat of a background run', () => {
  it('is not run if it is the same script', async () => {
    const { run, nextRequest, sent } = startChat();
    await run(send('ann'), send('bob'));
    nextRequest();
    expect((await run(send('ann'), send('bob'))).text).toMatch(/not run.*already sent the same one/);
    expect(sent).toEqual(['ann']);
  });

  it('is denied if it asks for the same call, and nobody is notified of it', async () => {
    const onApproval = vi.fn();
    const { run, toolbox } = startChat({ onApproval }, { whileWaiting: 'keep', onApproval });
    await run(send('bob'));
    const repeat = await run("await modules.office.send({ subject: 'Hello', to: 'bob' })");
    expect(repeat).toMatchObject({ isError: true, text: expect.stringContaining('already asked for this same call') });
    expect([onApproval.mock.calls.length, toolbox.session.background.length]).toEqual([2, 1]);
    await run(`await Promise.allSettled([modules.office.send({ to: 'bob' }), modules.office.send({ to: 'bea' })])`);
    const recipients = onApproval.mock.calls.map(([{ approvals }]) => approvals.map(({ input }) => input.to));
    expect(recipients).toEqual([['bob'], ['bob'], ['bea'], ['bea']]);
  });

  it('is shown the calls that already wait, if it asks for a different one', async () => {
    const { run } = startChat();
    await run(send('bob'));
    expect((await run(send('bea'))).text).toMatch(/Earlier scripts are also waiting, for:\n.*"bob"/);
  });

  it('is stopped until the model has read of the write, and is then allowed', async () => {
    const { run, decide, toolbox, sent } = startChat();
    await decide(await run(send('bob')));
    const [first, second] = await Promise.all([run(send('bob'), 'return 1'), run(send('bob'), 'return 2')]);
    expect(first.text).toMatch(/has finished.*"bob".*: done.*was not run/s);
    expect(second.text).toContain('already asked for this same call');
    expect(await toolbox.takeOutcomes()).toBeUndefined();
    await decide(await run(send('bob')));
    expect(sent).toEqual(['bob', 'bob']);
  });

  it('is denied if the first is approved while it runs', async () => {
    const { run, decide, nextRequest, toolbox, createOtherExecutor, sent } = startChat();
    const first = await run(send('bob'));
    const executor = createOtherExecutor({ policy: async () => (await decide(first)) && 'ask' });
    const later = createToolbox(executor, { whileWaiting: 'keep', session: toolbox.session });
    const repeat = await later.call('run_typescript', { code: `${send('bob')}; return 1` });
    expect(repeat.text).toContain('already asked for this same call');
    expect(await nextRequest({ session: later.session }).takeOutcomes()).toMatch(/"bob".*: done/);
    expect(sent).toEqual(['bob']);
  });

  it('is denied once twenty scripts wait', async () => {
    const { run } = startChat({ typeCheck: false });
    for (let n = 0; n < 20; n++) expect((await run(send(`b${n}`))).run.status).toBe('paused');
    expect((await run(send('bob'))).text).toContain('20 scripts are already waiting');
  });
});

describe('an outcome that nobody has taken', () => {
  it.each([
    ['run_typescript', { code: 'return 1' }, 'Result: 1'],
    ['search_modules', { query: 'send' }, 'Send a mail'],
    ['other', {}, 'There is no tool'],
  ])('comes with the answer to %s', async (name, args, own) => {
    const { run, decide, toolbox } = startChat();
    await decide(await run(send('bob')), false);
    expect((await toolbox.call(name, args)).text).toMatch(new RegExp(`^An earlier script.*denied.*${own}`, 's'));
    expect(await toolbox.takeOutcomes()).toBeUndefined();
  });
});

describe('by default', () => {
  it('the model is told that a waiting script was discarded', async () => {
    const { run, nextRequest } = startChat({}, {});
    await run(send('bob'));
    nextRequest();
    expect((await run('return 1')).text).toMatch(/has been discarded.*"bob".*: not made.*Result: 1/s);
    expect((await run('return 1')).text).toBe('Result: 1');
  });

  it('a late approval gets a final answer, with the writes that were made', async () => {
    const { run, toolbox, executor, sent } = startChat({}, {});
    const first = await run(send('ann'), send('bob'));
    await executor.discard(first.run.runId);
    const late = await toolbox.resume(first.run.runId, decideAll(first.run));
    expect(late).toMatchObject({ waiting: false, isError: true, run: { error: { code: 'unknown_run' } } });
    expect(late.text).toMatch(/can no longer be approved.*"ann".*: done/s);
    expect([sent, omitSeen(toolbox.session)]).toEqual([['ann'], { state: {} }]);
  });

  it('a contrary decision on an ended run gets a final answer, with what really happened', async () => {
    const { run, decide, toolbox } = startChat({}, {});
    const first = await run(send('bob'));
    await decide(first);
    const late = await toolbox.resume(first.run.runId, decideAll(first.run, false));
    expect(late).toMatchObject({ waiting: false, run: { error: { code: 'already_decided' } } });
    expect(late.text).toMatch(/has finished.*"bob".*: done/s);
  });

  it('onApproval hears of each new approval once', async () => {
    const heard = [];
    const { run, toolbox } = startChat({}, { onApproval: ({ approvals }) => heard.push(approvals[0].input.to) });
    const first = await run(send('bob'), send('bea'));
    await toolbox.resume(first.run.runId, { decisions: {} });
    await toolbox.resume(first.run.runId, decideAll(first.run));
    expect(heard).toEqual(['bob', 'bea']);
  });
});

describe('a stored session', () => {
  const load = (name) => JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), 'utf8'));

  it.each(['session-waiting', 'session-background'])('in %s opens, and names the writes of its run', async (name) => {
    const toolbox = createToolbox(createOffice().executor, { session: load(name), whileWaiting: 'keep' });
    expect(await toolbox.takeOutcomes()).toMatch(/can no longer be approved.*"ann".*: done/s);
    expect(omitSeen(toolbox.session)).toEqual({ state: { n: 1 } });
  });

  it('still recognises the state that its background run began with', async () => {
    const session = load('session-background');
    const { executor, run, decide } = startChat({}, { session: { state: session.state } });
    const first = await run('state.n++', send('bob'));
    await decide(first);
    session.background[0].runId = first.run.runId;
    const toolbox = createToolbox(executor, { session });
    await toolbox.takeOutcomes();
    expect(omitSeen(toolbox.session)).toEqual({ state: { n: 2 } });
  });
});
