// Tests approvals in `useChat`, with the SDK's real client and `streamText` on either side of an HTTP connection.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineModule } from 'glovebox';
import { streamChat } from 'glovebox/ai-sdk';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createOffice, send } from '../../agent/office.js';
import { extractFiles } from '../../package/pages.js';
import { ROOT } from '../../support/processes.js';
import { createFolder } from '../../support/stores.js';
import { answer, describeCards, listCards, listParts, say, settle, startChatApp } from './chat-app.js';
import { SDK_VERSIONS } from './versions.js';

const sendAll = (...names) =>
  `await Promise.all(${JSON.stringify(names)}.map((to) => modules.office.send({ to }))); return 'all'`;
const COUNT = 'return await modules.office.count()';
/** Mail to 'log' needs no approval. */
const askExceptLog = ({ input }) => (input?.to && input.to !== 'log' ? { ask: 'Leaves the company' } : 'allow');
const QUICKLY = { interval: 2, timeout: 20_000 };
const containing = (text) => expect.stringContaining(text);

/** Returns a copy of a chat's messages in which every approval part is approved, and has been changed by `edit`. */
function approveAll(chat, edit = () => {}) {
  const messages = structuredClone(chat.messages);
  for (const card of listCards({ messages })) {
    Object.assign(card, { state: 'approval-responded', approval: { ...card.approval, approved: true } });
    edit(card, messages);
  }
  return messages;
}

/** Returns an `aroundCall` that holds up the mail to someone until `release` is called. */
function holdMail(to) {
  const hold = {};
  const released = new Promise((resolve) => Object.assign(hold, { release: resolve }));
  hold.reached = new Promise((resolve) => {
    hold.aroundCall = async ({ input }, next) => {
      if (input?.to !== to) return next();
      resolve();
      await released;
      return next();
    };
  });
  return hold;
}

for (const { name, mockClass } of SDK_VERSIONS) {
  describe(`streamChat with the package ${name}`, () => {
    let sdk;
    beforeAll(async () => {
      sdk = { ai: await import(name), Model: (await import(`${name}/test`))[mockClass] };
    });
    const startApp = (options = {}) =>
      startChatApp(sdk, { ...options, executor: { policy: askExceptLog, ...options.executor } });

    describe.each(['discard', 'keep'])("with whileWaiting: '%s'", (whileWaiting) => {
      it('ends the request with an approval part, and goes on when it is approved', async () => {
        const results = [];
        const app = await startApp({ whileWaiting, onEvent: ({ result }) => result && results.push(result) });
        const chat = await app.start(`state.n = 7; ${send('bob')}; return 'sent'`, 'return state.n');
        expect([chat.status, app.sent, app.prompts.length]).toEqual(['ready', [], 1]);
        expect(listCards(chat)).toMatchObject([
          {
            toolName: 'office.send',
            state: 'approval-requested',
            input: { to: 'bob', subject: 'Hello' },
            approval: { descriptor: { toolCallId: 'call_1', module: 'office', reason: 'Leaves the company' } },
          },
        ]);

        await answer(chat, { bob: true });
        expect([app.sent, describeCards(chat)]).toEqual([['bob'], ['bob: output-available']]);
        expect([app.readResults(), app.readNotices()]).toEqual([[containing('Result: "sent"'), 'Result: 7'], []]);
        expect(listParts(chat, 'tool-run_typescript').map(({ output }) => output.text)).toEqual(app.readResults());
        expect([chat.messages.length, chat.lastMessage.parts.at(-1).text, app.bodies.length]).toEqual([2, 'Done', 2]);
        expect(results[1].calls[0].decision).toEqual({ approved: true, by: 'ann' });
        expect(JSON.stringify(chat.messages)).not.toContain(results[0].runId);
        await say(chat);
        expect(app.readNotices()).toEqual([]);
      });

      it('asks again at a second pause, after a reload, and calls the model only at the end', async () => {
        const app = await startApp({ whileWaiting });
        const first = await app.start(`${send('bob')}; ${send('cy')}; return 'both'`);
        await answer(first, { bob: true });
        expect(describeCards(first)).toEqual(['bob: output-available', 'cy: approval-requested']);
        expect([app.sent, app.prompts.length]).toEqual([['bob'], 1]);

        const reloaded = app.open({ messages: first.messages });
        await answer(reloaded, { cy: true });
        expect([app.sent, app.readResults()]).toEqual([['bob', 'cy'], [containing('Result: "both"')]]);
      });

      it('applies an answer that arrives with a new message, and tells the model once', async () => {
        const app = await startApp({ whileWaiting });
        const chat = await app.start(sendAll('bob', 'cy'));
        await answer(chat, { bob: true });
        expect(app.sent).toEqual([]);
        await say(chat);
        await say(chat);
        expect(app.sent).toEqual(['bob']);
        expect(app.readNotices()).toEqual([expect.stringMatching(/"bob".*: done.*"cy".*: waiting/s)]);
        expect(listCards(chat)).toHaveLength(2);
      });

      it('makes no write twice when the approval is sent again', async () => {
        const app = await startApp({ whileWaiting });
        const messages = approveAll(await app.start(`${send('bob')}; state.n = 1`, `${send('log')}; state.n = 2`));
        await app.post(messages);
        const again = await app.post(messages);
        expect([app.sent, describeCards(again)]).toEqual([['bob', 'log'], ['bob: output-available']]);
        expect(app.readResults()).toEqual([containing('done'), expect.stringMatching(/sent before.*"log"/s)]);
        await say(again, 'return state.n');
        expect(app.readResults().at(-1)).toBe('Result: 2');
      });

      it('makes no write twice when two replicas get the approval at once', async () => {
        const hold = holdMail('bob');
        const app = await startApp({ whileWaiting, executor: { aroundCall: hold.aroundCall } });
        const messages = approveAll(await app.start(send('bob'), send('log')));
        const posts = Promise.all([app.post(messages), app.post(messages)]);
        await vi.waitFor(() => expect(app.bodies).toHaveLength(3), QUICKLY);
        hold.release();
        expect((await posts).flatMap(describeCards)).toEqual(['bob: output-available', 'bob: output-available']);
        expect(app.sent).toEqual(['bob', 'log']);
      });
    });

    it('tells the script of a denial, with its reason', async () => {
      const app = await startApp();
      const chat = await app.start(send('bob'));
      await answer(chat, { bob: { approved: false, reason: 'Wrong person' } });
      expect([app.sent, describeCards(chat)]).toEqual([[], ['bob: output-denied']]);
      expect(app.readResults()).toEqual([containing('Wrong person')]);
    });

    it('sends the answers to a batch in one request, and shows how each call went', async () => {
      const app = await startApp();
      const chat = await app.start(sendAll('bob', 'cy', 'slow', 'di'));
      await answer(chat, { bob: true, cy: { approved: false }, slow: true, di: true });
      expect([app.sent, app.bodies.length]).toEqual([['bob', 'di'], 2]);
      expect(describeCards(chat)).toEqual([
        'bob: output-available',
        'cy: output-denied',
        'slow: output-error',
        'di: output-available',
      ]);
    });

    it('streams logs and calls as they happen, with the toolCallId and without results', async () => {
      const hold = holdMail('log');
      const app = await startApp({ executor: { aroundCall: hold.aroundCall } });
      const chat = app.open();
      const read = (kind) => listParts(chat, `data-glovebox-${kind}`).map(({ data }) => data);
      const asked = say(
        chat,
        `console.log('a'); ${send('log')}; ${send('bob')}; console.warn('b')`,
        'console.log("c")',
      );
      await vi.waitFor(() => expect(read('call')).toMatchObject([{ outcome: 'pending' }]), QUICKLY);
      expect([chat.status, read('log').length]).toEqual(['streaming', 1]);
      hold.release();
      await asked;
      await answer(chat, { bob: true });
      expect(read('log')).toEqual([
        { toolCallId: 'call_1', level: 'log', message: 'a' },
        { toolCallId: 'call_1', level: 'warn', message: 'b' },
        { toolCallId: 'call_2', level: 'log', message: 'c' },
      ]);
      const done = { toolCallId: 'call_1', tool: 'send', outcome: 'ok', effect: 'done' };
      expect(read('call')).toMatchObject(['log', 'bob'].map((to) => ({ ...done, input: { to } })));
      expect(JSON.stringify(read('call'))).not.toContain('number');
    });

    it("passes a call's progress to onData, and keeps it out of the message", async () => {
      const work = (_input, { reportProgress }) => void reportProgress({ progress: 1, total: 2 });
      const modules = [defineModule('jobs').registerFunction('work', { inputSchema: {} }, work)];
      const received = [];
      const chat = (await startApp({ executor: { modules } })).open({ onData: (part) => received.push(part) });
      await say(chat, 'await modules.jobs.work({})');
      expect(received.filter(({ type }) => type === 'data-glovebox-progress').map(({ data }) => data)).toEqual([
        { toolCallId: 'call_1', callId: 'c1', progress: 1, total: 2 },
      ]);
      expect(listParts(chat, 'data-glovebox-progress')).toEqual([]);
    });

    it('still works if the host lets the model go on after a pause', async () => {
      const app = await startApp({ stops: false });
      const chat = await app.start(`${send('bob')}; return 'sent'`);
      await answer(chat, { bob: true });
      expect([app.sent, app.readNotices()]).toEqual([['bob'], [containing('Result: "sent"')]]);
    });

    it('asks `decide` first, and shows only what it leaves open', async () => {
      const decide = (approvals) =>
        Object.fromEntries(
          approvals.filter(({ input }) => input.to !== 'cy').map(({ id }) => [id, { approved: true }]),
        );
      const app = await startApp({ decide });
      const chat = await app.start(`${send('bob')}; ${send('cy')}; ${send('di')}`);
      await answer(chat, { cy: true });
      expect([app.sent, describeCards(chat)]).toEqual([['bob', 'cy', 'di'], ['cy: output-available']]);
    });

    describe('a new message while an approval waits', () => {
      async function approveLate(app, script) {
        const chat = await app.start(`${send('bob')}; return 'sent'`);
        await say(chat, script);
        await answer(chat, { bob: true });
        // The SDK sends by itself only the answers in the last message.
        await chat.sendMessage();
        expect([chat.status, chat.messages.length]).toEqual(['ready', 4]);
        return chat;
      }

      it.each([{}, { history: { keepMs: 60_000 } }])(
        'discards the script when another runs, and gives a late approval a final answer (%j)',
        async (executor) => {
          const app = await startApp({ executor });
          const chat = await approveLate(app, COUNT);
          expect(app.readResults().at(-1)).toMatch(/discarded.*Result: 0/s);
          expect(app.sent).toEqual([]);
          expect(listCards(chat)).toMatchObject([{ state: 'output-error', errorText: containing('discarded') }]);
        },
      );

      it("keeps the script with 'keep', and shows the model its outcome at the next turn", async () => {
        const app = await startApp({ whileWaiting: 'keep' });
        const chat = await approveLate(app, COUNT);
        expect([app.sent, describeCards(chat)]).toEqual([['bob'], ['bob: output-available']]);
        await say(chat);
        expect([app.readResults(), app.readNotices()]).toEqual([[containing('Result: "sent"'), 'Result: 0'], []]);
      });

      it("leaves a manager's approval out of the chat, and tells the model its outcome once", async () => {
        const paused = [];
        const canDecide = ({ input }) => input.to !== 'boss';
        const app = await startApp({ whileWaiting: 'keep', canDecide, onApproval: (run) => paused.push(run) });
        const chat = await app.start(`${send('boss')}; ${send('bob')}`);
        expect([listCards(chat), chat.lastMessage.parts.at(-1).text]).toEqual([[], 'Done']);
        const [{ runId, approvals }] = paused;
        await app.executor.resume(runId, { decisions: { [approvals[0].id]: { approved: true } } });

        await say(chat);
        expect(describeCards(chat)).toEqual(['bob: approval-requested']);
        await answer(chat, { bob: true });
        await say(chat);
        expect(app.sent).toEqual(['boss', 'bob']);
        expect(app.readNotices()).toEqual([containing('is waiting again'), containing('has finished')]);
      });
    });

    describe('what a browser posts', () => {
      it.each([
        ['another input', (card) => Object.assign(card.input, { to: 'cy' })],
        ['another tool', (card) => Object.assign(card, { toolName: 'office.count' })],
        ["the executor's id", (card) => Object.assign(card.approval, { id: card.toolCallId.split(':').at(-1) })],
      ])('approves nothing in a part with %s, and is shown the real call', async (_what, edit) => {
        const app = await startApp();
        const chat = await app.post(approveAll(await app.start(send('bob')), edit));
        expect([app.sent, describeCards(chat)]).toEqual([[], ['bob: approval-requested']]);
        await answer(chat, { bob: true });
        expect(app.sent).toEqual(['bob']);
      });

      it('cannot approve the next call before it has been shown', async () => {
        const app = await startApp();
        const messages = approveAll(await app.start(`${send('bob')}; ${send('cy')}`), (card, messages) => {
          const toolCallId = card.toolCallId.replace(':c1:', ':c2:').replace(/c1$/, 'c2');
          messages.at(-1).parts.push({ ...card, toolCallId, input: { ...card.input, to: 'cy' } });
        });
        await app.post(messages);
        expect(describeCards(await app.post(messages))).toEqual(['bob: output-available', 'cy: approval-requested']);
        expect(app.sent).toEqual(['bob']);
      });

      it('cannot approve a call that the person may no longer decide', async () => {
        let isAllowed = true;
        const app = await startApp({ canDecide: () => isAllowed });
        const chat = await app.start(send('bob'));
        isAllowed = false;
        await answer(chat, { bob: true });
        expect([app.sent, describeCards(chat)]).toEqual([[], ['bob: output-error']]);
      });

      it("cannot reach another chat's run, or another scope's even with its session", async () => {
        const app = await startApp();
        const messages = approveAll(await app.start(send('bob')));
        app.sessions.set('eve/chat', app.sessions.get('ann/chat'));
        for (const other of [{ id: 'other' }, { user: 'eve' }])
          expect(describeCards(await app.post(messages, other))).toEqual(['bob: output-error']);
        expect(app.sent).toEqual([]);
      });

      it('cannot run a script of its own by marking it as approved', async () => {
        const app = await startApp();
        const approval = { id: 'a', approved: true };
        const part = { type: 'tool-run_typescript', toolCallId: 'mine', state: 'approval-responded', approval };
        const chat = await app.post([
          { id: 'm1', role: 'user', parts: [{ type: 'text', text: '[]' }] },
          { id: 'm2', role: 'assistant', parts: [{ ...part, input: { code: send('log') } }] },
        ]);
        // AI SDK 6 marks the part as denied, which its own validation would refuse when the test ends.
        chat.messages = chat.messages.slice(0, 1);
        expect([app.sent, app.prompts.length]).toEqual([[], 1]);
      });

      it('cannot reverse a decision, and is told so', async () => {
        const app = await startApp();
        const first = await app.start(sendAll('bob', 'cy'));
        const second = app.open({ messages: first.messages });
        await answer(first, { bob: true, cy: { approved: false } });
        await answer(second, { bob: { approved: false }, cy: true });
        expect([app.sent, second.error.message]).toEqual([['bob'], containing('already been approved')]);
        expect(listCards(second)[1]).toMatchObject({ state: 'output-error', errorText: containing('not approved') });
      });
    });

    describe('a lost response', () => {
      it('does not stop an approved write, and the page catches up', async () => {
        const hold = holdMail('bob');
        const app = await startApp({ executor: { aroundCall: hold.aroundCall } });
        const chat = await app.start(`${send('bob')}; console.log('a'); ${send('cy')}`);
        await chat.addToolApprovalResponse({ id: listCards(chat)[0].approval.id, approved: true });
        await hold.reached;
        await chat.stop();
        await settle(chat);
        hold.release();
        await vi.waitFor(() => expect(app.sent).toEqual(['bob']), QUICKLY);
        await chat.sendMessage();
        expect(describeCards(chat)).toEqual(['bob: output-available', 'cy: approval-requested']);
        expect([app.sent, listParts(chat, 'data-glovebox-log').length]).toEqual([['bob'], 1]);
      });

      it("runs no script for a user's message that is sent again, during or after its writes", async () => {
        const hold = holdMail('log');
        const app = await startApp({ executor: { aroundCall: hold.aroundCall } });
        const started = app.start(send('log'));
        await hold.reached;
        await app.post(app.bodies[0].messages);
        hold.release();
        const chat = await started;
        await chat.regenerate();
        expect([app.sent, app.readResults()]).toEqual([['log'], [expect.stringMatching(/sent before.*"log"/s)]]);
        await say(chat, send('log'));
        expect(app.sent).toEqual(['log', 'log']);
      });

      it('records the writes of a script that the user stops', async () => {
        const app = await startApp();
        const chat = app.open();
        const asked = say(chat, `${send('log')}; await modules.office.hang()`);
        await vi.waitFor(() => expect(listParts(chat, 'data-glovebox-call')).toHaveLength(2), QUICKLY);
        await Promise.all([chat.stop(), asked]);
        await vi.waitFor(
          () => expect(JSON.parse(app.sessions.get('ann/chat')).chat.turn.answering).toBe(false),
          QUICKLY,
        );
        await say(chat);
        expect(app.readNotices()).toEqual([expect.stringMatching(/"log".*done/)]);
      });

      it('lets an answer that only read be regenerated', async () => {
        const app = await startApp();
        await (await app.start(COUNT)).regenerate();
        expect([app.prompts.length, app.readResults()]).toEqual([4, ['Result: 0']]);
      });

      it('is made up for in the next: the model hears of the writes, and the person of the approval', async () => {
        const app = await startApp();
        const chat = app.open({ messages: (await app.start(`${send('log')}; ${send('bob')}`)).messages.slice(0, 1) });
        await say(chat);
        expect(app.readNotices()).toEqual([expect.stringMatching(/missing.*"log".*done/s)]);
        await answer(chat, { bob: true });
        expect(app.sent).toEqual(['log', 'bob']);
      });
    });

    it('keeps an answer that could not be applied, so that it can be sent again', async () => {
      let isHidden = false;
      const app = await startApp({ executor: { tools: () => !isHidden } });
      const chat = await app.start(send('bob'));
      isHidden = true;
      await answer(chat, { bob: true });
      expect([chat.error.message, describeCards(chat)]).toEqual([containing('again'), ['bob: approval-responded']]);
      isHidden = false;
      await chat.sendMessage();
      expect([app.sent, describeCards(chat)]).toEqual([['bob'], ['bob: output-available']]);
    });

    it.each([
      ['Disk full', { saveSession: () => Promise.reject(new Error('Disk full')) }],
      ['must return a UI message stream', { respond: () => ({}) }],
    ])("passes the host's failure to onError: %s", async (message, options) => {
      const app = await startApp({ ...options, onError: (error) => error.message });
      const chat = await app.start(send('log'));
      expect([chat.error.message, app.sent]).toEqual([containing(message), []]);
    });
  });
}

it("approves a call through the guide's route", async () => {
  // The file finds our dependencies in its own node_modules, and Glovebox in the one above it.
  const folder = createFolder();
  onTestFinished(folder.remove);
  const file = join(folder.path, 'project/route.mjs');
  for (const path of ['project', 'node_modules']) mkdirSync(join(folder.path, path));
  symlinkSync(join(ROOT, 'node_modules'), join(folder.path, 'project/node_modules'));
  symlinkSync(ROOT, join(folder.path, 'node_modules/glovebox'));
  writeFileSync(file, extractFiles('docs/guide/ai-sdk.md').find(({ name }) => name === 'ai-sdk-route.mjs').code);

  const sdk = { ai: await import('ai'), Model: (await import('ai/test')).MockLanguageModelV3 };
  const app = await startChatApp(sdk, { route: (await import(file)).answerChat });
  vi.stubGlobal('AI_SDK_DEFAULT_PROVIDER', { languageModel: () => app.model });
  onTestFinished(() => vi.unstubAllGlobals());
  const chat = await app.start("return await modules.shop.refund({ id: 'A2' })");
  await chat.addToolApprovalResponse({ id: listCards(chat)[0].approval.id, approved: true });
  await settle(chat);
  expect(app.readResults()).toEqual([expect.stringMatching(/^Result: .*"id":"A2"/)]);
});

it.each([
  [{ messages: undefined }, 'messages'],
  [{ messages: [{ role: 'user', content: 'Hello' }] }, 'the messages that useChat posted'],
  [{ saveSession: undefined }, 'saveSession'],
  [{ session: { state: {}, chat: 1 } }, 'what saveSession was given'],
])('streamChat refuses the options %j', (wrong, message) => {
  const options = { messages: [{ id: 'm', role: 'user', parts: [] }], saveSession() {}, respond() {}, ...wrong };
  expect(() => streamChat(createOffice().executor, options)).toThrow(message);
});
