// Tests both directions of the AI SDK adapter, with the real SDK and its mock model.
import { askForWrites, callTool, createExecutor } from 'glovebox';
import { createTools, moduleFromTools } from 'glovebox/ai-sdk';
import { beforeAll, describe, expect, it } from 'vitest';
import { z } from 'zod';
import { attach, createOffice, createPng, omitSeen, PNG, send } from '../../agent/office.js';
import { SDK_VERSIONS } from './versions.js';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
let lastId = 0;
const script = (code) => ({
  type: 'tool-call',
  toolCallId: `t${++lastId}`,
  toolName: 'run_typescript',
  input: JSON.stringify({ code }),
});

for (const { name, mockClass } of SDK_VERSIONS) {
  describe(`with the package ${name}`, () => {
    let ai;
    let mocks;
    beforeAll(async () => {
      [ai, mocks] = await Promise.all([import(name), import(`${name}/test`)]);
    });

    /** Plays the turns. Returns the tools and the tool outputs that the model got, and the chunks for a browser. */
    async function runConversation(tools, turns, { stream, ...more } = {}) {
      const requests = [];
      const next = (request) => {
        const content = turns[requests.push(request) - 1] ?? [];
        return { content, finishReason: { unified: content.length > 0 ? 'tool-calls' : 'stop' }, usage, warnings: [] };
      };
      const model = new mocks[mockClass]({
        doGenerate: async (request) => next(request),
        async doStream(request) {
          const { content, ...finish } = next(request);
          return { stream: ai.simulateReadableStream({ chunks: [...content, { type: 'finish', ...finish }] }) };
        },
      });
      const settings = { model, tools, prompt: 'Go', stopWhen: ai.stepCountIs(5), ...more };
      const chunks = [];
      if (stream) for await (const chunk of ai.streamText(settings).toUIMessageStream()) chunks.push(chunk);
      else await ai.generateText(settings);
      const toolResults = requests.at(-1).prompt.flatMap(({ role, content }) => (role === 'tool' ? content : []));
      return { offered: requests[0].tools, outputs: toolResults.map(({ output }) => output), chunks };
    }

    describe('createTools', () => {
      it.each([false, true])('runs scripts in order and links corrections (streamed: %s)', async (stream) => {
        const { executor, sent } = createOffice();
        const runIds = [];
        const glovebox = createTools(executor, { onEvent: ({ runId }) => runIds.push(runId) });
        const turns = [
          [script('state.n = 1; return 1'), script(`${send('ann')}; throw new Error('oops')`)],
          [script(`${send('ann')}; return state.n`)],
        ];
        const { offered, outputs, chunks } = await runConversation(glovebox.tools, turns, { stream });
        expect(offered).toMatchObject([{ name: 'run_typescript', inputSchema: { required: ['code'] } }]);
        expect(outputs).toEqual([
          { type: 'text', value: 'Result: 1' },
          { type: 'error-text', value: expect.stringContaining('oops') },
          { type: 'text', value: expect.stringMatching(/^Result: 1.*reused/s) },
        ]);
        expect([sent, omitSeen(glovebox.session), new Set(runIds).size]).toEqual([['ann'], { state: { n: 1 } }, 3]);
        expect(runIds.filter((runId) => JSON.stringify(chunks).includes(runId))).toEqual([]);
      });

      it("gives each event the id of the model's tool call", async () => {
        const logs = [];
        const onEvent = ({ log, toolCallId }) => log && logs.push([toolCallId, log.message]);
        const turn = [script('console.log("a")'), script('console.log("b")')];
        await runConversation(createTools(createOffice().executor, { onEvent }).tools, [turn]);
        expect(logs).toEqual([
          [turn[0].toolCallId, 'a'],
          [turn[1].toolCallId, 'b'],
        ]);
      });

      it('carries an image as an image', async () => {
        const { outputs } = await runConversation(createTools(createOffice().executor).tools, [
          [script('return await modules.office.photo()')],
        ]);
        expect(outputs[0].value[1].mediaType).toBe('image/png');
        expect(JSON.stringify(outputs[0].value[1].data)).toContain(PNG);
      });

      it("counts the history's images, the user's too, with no session", async () => {
        const file = (data) => ({ type: 'file', mediaType: 'image/png', data });
        const toolCall = { toolCallId: 'old', toolName: 'camera' };
        const value = Array(17).fill({ type: 'image-data', mediaType: 'image/png', data: PNG });
        const messages = [
          { role: 'assistant', content: [{ type: 'tool-call', ...toolCall, input: {} }] },
          { role: 'tool', content: [{ type: 'tool-result', ...toolCall, output: { type: 'content', value } }] },
          {
            role: 'user',
            content: [file(`data:image/png;base64,${createPng(3000, 10)}`), file(Buffer.from(PNG, 'base64'))],
          },
        ];
        const turn = [script(attach(PNG)), script(attach(PNG))];
        const { tools } = createTools(createOffice().executor);
        const { outputs } = await runConversation(tools, [turn], { prompt: undefined, messages });
        expect(outputs.slice(1)).toMatchObject([
          { type: 'content' },
          { type: 'text', value: expect.stringContaining('No more images') },
        ]);
      });

      it('converts a bare output, as Mastra passes it, and says what is wrong with any other', async () => {
        const { execute, toModelOutput } = createTools(createOffice().executor).tools.run_typescript;
        expect(toModelOutput(await execute({ code: 'return 1' }))).toEqual({ type: 'text', value: 'Result: 1' });
        for (const wrong of [undefined, 'Result: 1', { output: null }, { output: { text: 'Result: 1' } }])
          expect(() => toModelOutput(wrong)).toThrow('must be the { text, images, isError }');
      });

      it('asks `decide` at each pause, and runs no later script meanwhile', async () => {
        const { executor, sent } = createOffice({ policy: askForWrites });
        const decide = async ([{ id, input }]) => ({ [id]: { approved: input.to !== 'cy' } });
        const turn = [
          script(`${send('ann')}; ${send('bob')}; ${send('cy')}`),
          script('return await modules.office.count()'),
        ];
        const { outputs } = await runConversation(createTools(executor, { decide }).tools, [turn]);
        expect(outputs.map(({ value }) => value)).toEqual([expect.stringContaining('not approved'), 'Result: 2']);
        expect(sent).toEqual(['ann', 'bob']);
      });

      it.each([undefined, () => ({}), () => ({ c9: { approved: true } })])(
        'says that a script waits when nothing is decided',
        async (decide) => {
          const { executor, sent } = createOffice({ policy: askForWrites });
          const { outputs } = await runConversation(createTools(executor, { decide }).tools, [[script(send('ann'))]]);
          expect([outputs[0].value, sent]).toEqual([expect.stringContaining('waiting for approval'), []]);
        },
      );

      it.each(['throws', 'is aborted'])('denies, and keeps the earlier writes, when `decide` %s', async (how) => {
        const { executor, sent } = createOffice({ policy: ({ input }) => (input.to === 'bob' ? 'ask' : 'allow') });
        const controller = new AbortController();
        const signals = [];
        const decide = (_approvals, { signal }) => {
          signals.push(signal);
          if (how === 'throws') throw new Error('hunter2');
          return new Promise(() => controller.abort());
        };
        const { execute } = createTools(executor, { decide }).tools.run_typescript;
        const code = `${send('ann')}; try { ${send('bob')} } finally { ${send('cy')} }`;
        const { text, isError } = await execute({ code }, { abortSignal: controller.signal });
        expect([isError, text.includes('hunter2'), signals]).toEqual([true, false, [controller.signal]]);
        expect((await execute({ code: send('ann') }, {})).text).toContain('reused');
        expect(sent).toEqual(how === 'throws' ? ['ann', 'cy'] : ['ann']);
      });

      it('keeps a waiting script in the background, and returns its outcome once', async () => {
        const { executor, sent } = createOffice({ policy: askForWrites });
        const paused = [];
        const first = createTools(executor, { whileWaiting: 'keep', onApproval: (run) => paused.push(run) });
        const turns = [[script(send('ann'))], [script('return await modules.office.count()')]];
        expect((await runConversation(first.tools, turns)).outputs[1].value).toBe('Result: 0');
        const [{ runId, approvals }] = paused;
        await executor.resume(runId, { decisions: { [approvals[0].id]: { approved: true } } });
        const { takeOutcomes } = createTools(executor, { whileWaiting: 'keep', session: first.session });
        expect([await takeOutcomes(), await takeOutcomes()]).toEqual([expect.stringContaining('finished'), undefined]);
        expect(sent).toEqual(['ann']);
      });

      it('passes on the abort signal', async () => {
        const controller = new AbortController();
        const ends = [];
        const onEvent = ({ type, result }) =>
          type === 'call_start' ? controller.abort() : result && ends.push(result.error.kind);
        const { tools } = createTools(createOffice().executor, { onEvent });
        await runConversation(tools, [[script('await modules.office.hang()')]], {
          abortSignal: controller.signal,
        }).catch(() => {});
        expect(ends).toEqual(['aborted']);
      });
    });

    describe('moduleFromTools', () => {
      const number = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };

      it('makes typed, validated tools of every kind of schema', async () => {
        const execute = ({ n }) => ({ n: n * 2 });
        const tools = {
          zod: ai.tool({
            description: 'Doubles',
            inputSchema: z.object({ n: z.number() }),
            outputSchema: z.object({ n: z.number().max(9) }),
            execute,
          }),
          json: ai.tool({ inputSchema: ai.jsonSchema(number), execute }),
          wrapped: ai.tool({ inputSchema: ai.zodSchema(z.object({ n: z.number().default(4) })), execute }),
          lazy: ai.dynamicTool({ inputSchema: () => ai.jsonSchema(Promise.resolve(number)), execute }),
        };
        const module = await moduleFromTools('maths', tools, { readOnly: ['zod'] });
        const executor = createExecutor({ modules: [module] });
        const { value, calls } = await executor.run(
          'const m = modules.maths; return [await m.zod({ n: 1 }), await m.json({ n: 2 }), await m.lazy({ n: 3 }), await m.wrapped({})]',
        );
        expect(value.map(({ n }) => n)).toEqual([2, 4, 6, 8]);
        expect(calls.map(({ write }) => write)).toEqual([false, true, true, true]);
        expect(executor.declarations()).toContain('Doubles');
        for (const tool of Object.keys(tools))
          await expect(callTool(module, tool, { n: 'x' })).rejects.toThrow('input is wrong');
        await expect(callTool(module, 'zod', { n: 5 })).rejects.toThrow('breaks its outputSchema');
      });

      it("takes a streaming tool's last result, and passes it the locals and a signal", async () => {
        const slow = ai.tool({
          inputSchema: z.object({}),
          async *execute(_input, { context, experimental_context, abortSignal }) {
            yield { early: true };
            yield { users: [context, experimental_context], aborted: abortSignal.aborted };
          },
        });
        const output = await callTool(await moduleFromTools('m', { slow }), 'slow', {}, { locals: 'ann' });
        expect(output).toEqual({ success: true, users: ['ann', 'ann'], aborted: false });
      });

      /** Calls a tool from a script, and returns the run. */
      async function runTool(fields, locals) {
        const t = ai.tool({ inputSchema: z.object({}), execute: () => ({ name: 'Ann', pin: 1234 }), ...fields });
        const executor = createExecutor({ modules: [await moduleFromTools('m', { t })], locals });
        return { ...(await executor.run('return await modules.m.t({})')), declarations: executor.declarations() };
      }

      const hello = { type: 'text', text: 'Hello' };

      it.each([
        [({ output }) => ({ type: 'json', value: { name: output.name } }), { name: 'Ann' }, []],
        [async ({ output }) => ({ type: 'text', value: output.name }), { result: 'Ann' }, []],
        [
          () => ({
            type: 'content',
            value: [hello, { type: 'file', mediaType: 'image/png', data: { type: 'data', data: PNG } }],
          }),
          { content: [hello] },
          [{ type: 'image', data: PNG }],
        ],
      ])('gives a script only what toModelOutput shows (%#)', async (toModelOutput, value, attachments) => {
        const run = await runTool({ toModelOutput, outputSchema: z.object({ name: z.string(), pin: z.number() }) });
        expect(run.value).toEqual({ success: true, ...value });
        expect(run.attachments).toMatchObject(attachments);
        expect(run.declarations).not.toContain('pin');
      });

      it.each([
        [{ type: 'error-text', value: 'Locked' }, 'Locked'],
        [{ type: 'error-json', value: { why: 'Locked' } }, '{"why":"Locked"}'],
        [{ type: 'execution-denied', reason: 'Locked' }, 'Locked'],
        [undefined, expect.stringContaining('unexpected error')],
      ])('fails the call when toModelOutput returns %j', async (output, message) => {
        const { calls } = await runTool({ toModelOutput: () => output });
        expect(calls).toMatchObject([{ outcome: 'failed', effect: 'unknown', error: { message } }]);
      });

      it.each(['zod', 'wrapped'])('parses the locals with a %s contextSchema before the tool runs', async (kind) => {
        const schema = z.object({ db: z.instanceof(Map), role: z.enum(['guest', 'admin']).default('guest') });
        const contexts = [];
        const tool = {
          contextSchema: kind === 'zod' ? schema : ai.zodSchema(schema),
          execute: (_input, { context }) => void contexts.push(context),
        };
        await runTool(tool, { db: new Map(), apiKey: 'hunter2' });
        const { calls } = await runTool(tool, { db: 'hunter2' });
        expect(contexts).toEqual([{ db: new Map(), role: 'guest' }]);
        expect(calls).toMatchObject([{ effect: 'none', error: { message: expect.stringContaining('contextSchema') } }]);
        expect(calls[0].error.message).not.toContain('hunter2');
      });

      it('refuses a tool that it could not call, or whose approval it would skip', async () => {
        const pay = ai.tool({ inputSchema: z.object({}), execute: () => 1 });
        await expect(moduleFromTools('m', { pay: { ...pay, execute: undefined } })).rejects.toThrow(
          'no execute function',
        );
        await expect(moduleFromTools('m', { pay: { ...pay, needsApproval: true } })).rejects.toThrow('needsApproval');
        await expect(moduleFromTools('m', { pay }, { readOnly: ['pays'] })).rejects.toThrow("Did you mean 'pay'?");
      });
    });
  });
}
