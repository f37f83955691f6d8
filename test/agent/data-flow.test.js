// Tests that a toolbox tells `guardDataFlow` of everything that its model has read.
import { readFileSync } from 'node:fs';
import { UNKNOWN_SOURCE } from 'glovebox';
import { createToolbox } from 'glovebox/agent';
import { createTools } from 'glovebox/openai';
import { describe, expect, it } from 'vitest';
import {
  approveAll,
  createGuardedOffice,
  EVE,
  INBOX,
  KIM,
  LOOK_UP,
  mail,
  READ,
  throughJson,
  WAIT,
} from './guarded-office.js';

const readFixture = (name) => JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), 'utf8'));

/** `nextRequest` replaces the toolbox with a new one, which gets the session as JSON. */
function startChat(options) {
  const { executor, sent } = createGuardedOffice();
  const chat = {
    executor,
    toolbox: createToolbox(executor, options),
    run: (...lines) => chat.toolbox.call('run_typescript', { code: lines.join(';\n') }),
    resume: ({ run }) => chat.toolbox.resume(run.runId, { decisions: approveAll(run) }),
    resumeElsewhere: ({ run }) => executor.resume(run.runId, { decisions: approveAll(run) }),
    nextRequest() {
      const session = throughJson(chat.toolbox.session);
      chat.toolbox = createToolbox(executor, { whileWaiting: options?.whileWaiting, session });
    },
    /** Returns 'sent', or why a person is asked. A toolbox may first refuse a script, to tell of earlier writes. */
    async tryMail(to) {
      const run = (await chat.run(mail(to))).run ?? (await chat.run(mail(to))).run;
      return sent.includes(to) ? 'sent' : run.approvals[0].reason;
    },
  };
  return chat;
}

const KEEP = { whileWaiting: 'keep' };

describe("a script's author", () => {
  it('is trusted after trusted results, failures, retries, approvals and background runs', async () => {
    const chat = startChat(KEEP);
    await chat.run(LOOK_UP, "throw new Error('oops')");
    await chat.run('return modules.nothing');
    await chat.resumeElsewhere(await chat.run(LOOK_UP, WAIT));
    chat.nextRequest();
    expect(await chat.toolbox.takeOutcomes()).toContain('has finished');
    expect(await chat.tryMail(KIM)).toBe('sent');
  });

  it.each([
    ['a result', {}, (chat) => chat.run(`return ${READ}`)],
    ['an error', {}, (chat) => chat.run(`throw new Error((${READ}).body)`)],
    ['state', {}, (chat) => chat.run(`state.mail = ${READ}`)],
    ['the logs of a paused script', {}, (chat) => chat.run(`console.log(${READ})`, WAIT)],
    ['a resumed script', {}, async (chat) => chat.resume(await chat.run(WAIT, `return ${READ}`))],
    [
      'a script that was resumed elsewhere',
      {},
      async (chat) => chat.resumeElsewhere(await chat.run(WAIT, `state.mail = ${READ}`)),
    ],
    ['a background outcome', KEEP, async (chat) => chat.resumeElsewhere(await chat.run(WAIT, `return ${READ}`))],
    ['background progress', KEEP, async (chat) => chat.resumeElsewhere(await chat.run(WAIT, READ, WAIT))],
    [
      'a learned shape',
      {},
      async ({ executor, toolbox }) => {
        await executor.run(READ);
        expect((await toolbox.call('search_modules', { query: 'inbox read' })).text).toContain('body');
      },
    ],
  ])('has read the inbox through %s', async (_what, options, act) => {
    const chat = startChat(options);
    await act(chat);
    chat.nextRequest();
    expect(await chat.tryMail(EVE)).toBe(
      `The field "to" may come from untrusted text. Sources: modules['inbox']['read'].`,
    );
  });

  it('has read what a resume in the background returned', async () => {
    const chat = startChat(KEEP);
    expect((await chat.resume(await chat.run(WAIT, `return ${READ}`))).text).toContain(EVE);
    expect(chat.toolbox.session.seen).toContainEqual(INBOX);
  });

  it('keeps the sources of a search that arrives while a waiting run is being discarded', async () => {
    const chat = startChat();
    await chat.executor.run(READ);
    await chat.run(WAIT);
    const ABANDON = Symbol.for('glovebox.abandon');
    async function abandon(runId) {
      await toolbox.call('search_modules', { query: 'inbox read' });
      return chat.executor[ABANDON](runId);
    }
    const toolbox = createToolbox({ ...chat.executor, [ABANDON]: abandon }, { session: chat.toolbox.session });
    await toolbox.call('run_typescript', { code: 'return 1' });
    expect(toolbox.session.seen).toContainEqual(INBOX);
  });

  it.each([
    ['a session without seen', { session: { state: {} } }],
    ['an older session with a waiting run', { session: readFixture('session-waiting') }],
    ['an older session with a background run', { session: readFixture('session-background') }],
    ['a pasted document', { seen: [UNKNOWN_SOURCE] }],
    ['a background run that is lost', KEEP, async (chat) => chat.executor.discard((await chat.run(WAIT)).run.runId)],
    ['a waiting run that is lost', {}, async (chat) => chat.executor.discard((await chat.run(WAIT)).run.runId)],
    ['a refused resume', {}, (chat) => chat.toolbox.resume('no-such-run', { decisions: {} })],
  ])('may have read anything, given %s', async (_what, options, act) => {
    const chat = startChat(options);
    await act?.(chat);
    chat.nextRequest();
    expect(await chat.tryMail(EVE)).toContain('text of unknown origin');
  });

  it('stays trusted after a refused resume of a run that the store still has', async () => {
    const chat = startChat();
    const paused = await chat.run(WAIT);
    await chat.resume(paused);
    const decisions = { [paused.run.approvals[0].id]: { approved: false } };
    expect((await chat.toolbox.resume(paused.run.runId, { decisions })).run.error.code).toBe('already_decided');
    expect(await chat.tryMail(KIM)).toBe('sent');
  });
});

describe('userText', () => {
  it('lets a script or a direct tool mail only whom the user named', async () => {
    const { executor, sent } = createGuardedOffice();
    const directTools = [INBOX, { module: 'mail', tool: 'send' }];
    const tools = createTools(executor, { directTools, userText: `Mail my inbox to ${KIM}`, ...KEEP });
    const call = (name, input) => tools.answer({ call_id: 'c', name, arguments: JSON.stringify(input) });
    await call('read', {});
    for (const to of [KIM, EVE]) {
      await call('send', { to, body: 'Direct' });
      await call('run_typescript', { code: mail(to) });
    }
    expect([sent, tools.session.background.length]).toEqual([[KIM, KIM], 2]);
  });

  it('is not needed for a direct tool whose author has read nothing untrusted', async () => {
    const { executor, sent } = createGuardedOffice();
    const tools = createTools(executor, { directTools: [{ module: 'mail', tool: 'send' }] });
    await tools.answer({ call_id: 'c', name: 'send', arguments: JSON.stringify({ to: KIM, body: 'Hi' }) });
    expect(sent).toEqual([KIM]);
  });
});

describe('a stored session with seen', () => {
  it('opens with its sources, its shapes and its kept result', async () => {
    const session = readFixture('session-seen');
    const chat = startChat({ session });
    const { text } = await chat.run(LOOK_UP, `return state.${session.kept[0].key}.length`);
    expect([text, chat.toolbox.session.state]).toEqual(['Result: 2000', { n: 1 }]);
    expect(await chat.tryMail(KIM)).toBe('sent');
  });

  it.each([{ seen: 'all' }, { seen: [{ module: 'a' }] }, { history: [1] }, { shapes: {} }, { kept: [{}] }])(
    'is refused with %j',
    (fields) => expect(() => startChat({ session: { state: {}, ...fields } })).toThrow('session must be'),
  );
});
