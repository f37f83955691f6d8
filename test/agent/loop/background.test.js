// Tests a conversation that goes on while a script waits for approval, on every API.
import { askForWrites } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { createOffice, send } from '../office.js';
import { APIS, approve, collect } from './apis.js';

const [responses, chat, messages] = APIS;

/** Returns a function that sends the user's next message, as a new request on a new replica would. */
async function startChat(api, settings, dialect) {
  const office = createOffice({ policy: askForWrites });
  const { options, turns, requests } = await api.model([], api === chat ? { dialect } : undefined);
  let saved = { history: [] };
  async function write(content, ...modelTurns) {
    turns.push(...modelTurns);
    const input = [...saved.history, { role: 'user', content }];
    const result = await api.runAgent({
      ...options,
      ...settings,
      executor: office.createOtherExecutor(),
      input,
      session: saved.session,
    });
    saved = JSON.parse(JSON.stringify(result));
    return result;
  }
  return { ...office, options, requests, write };
}

describe("an agent with whileWaiting: 'keep'", () => {
  it.each([
    ['responses', responses],
    ['messages', messages],
    ...['openai', 'gemini', 'openrouter', 'deepseek'].map((dialect) => [dialect, chat]),
  ])('answers other questions on %s, and is told the outcome once', async (dialect, api) => {
    const { say, script, listOutputs } = api;
    const asked = [];
    const settings = { whileWaiting: 'keep', onApproval: (run) => asked.push(run) };
    const { write, executor, sent, requests } = await startChat(api, settings, dialect);

    const first = await write('Refund me', [script(`${send('ann')}; return 'REFUND-' + 7`)], [say('I have asked.')]);
    expect([first.status, asked.length]).toEqual(['completed', 1]);
    const second = await write('Where is my order?', [script("return 'On its way'")], [say('On its way.')]);
    expect([second.status, listOutputs(second.history).at(-1), sent]).toEqual([
      'completed',
      'Result: "On its way"',
      [],
    ]);

    await executor.resume(asked[0].runId, { decisions: approve(asked[0]) });
    const third = await write('Any news?', [say('You have been refunded.')]);
    expect([third.status, sent]).toEqual(['completed', ['ann']]);
    expect(listOutputs(third.history).at(-1)).toMatch(/has finished.*REFUND-7/s);
    expect(third.history.slice(0, second.history.length)).toEqual(second.history);

    expect((await write('Thanks', [say('Bye.')])).status).toBe('completed');
    const lastRequest = JSON.stringify(requests.at(-1));
    expect([lastRequest.split('REFUND-7').length - 1, lastRequest.includes(asked[0].runId)]).toEqual([1, false]);
  });

  it('streams a result for a script that is refused as a repeat', async () => {
    const { say, script } = responses;
    const { options } = await responses.model([[script(send('ann')), script(send('ann'))], [say('Asked.')]]);
    const { executor } = createOffice({ policy: askForWrites });
    const events = await collect(responses.streamAgent({ ...options, executor, input: 'Go', whileWaiting: 'keep' }));
    const [scripts, results] = ['script', 'result'].map((kind) => events.filter(({ type }) => type === kind));
    expect(results).toMatchObject([
      { scriptId: scripts[0].scriptId, run: { status: 'paused' } },
      { scriptId: scripts[1].scriptId, run: { code: send('ann'), error: { kind: 'refused', code: 'not_run' } } },
    ]);
    expect(events.at(-1).result.runs).toHaveLength(1);
  });

  it('holds an outcome back while Anthropic is running a tool of its own', async () => {
    const { say, script, listOutputs } = messages;
    const office = createOffice({ policy: askForWrites });
    const webSearch = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    const webResult = { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [] };
    const { options } = await messages.model([
      [webSearch, script(send('ann'))],
      [webResult, say('Asked.')],
      [say('Sent.')],
    ]);
    const onApproval = (run) => office.executor.resume(run.runId, { decisions: approve(run) });
    const agent = { ...options, executor: office.executor, whileWaiting: 'keep', onApproval };

    const { status, history, session } = await messages.runAgent({ ...agent, input: 'Go' });
    const next = await messages.runAgent({ ...agent, session, input: [...history, { role: 'user', content: 'And?' }] });
    expect([status, next.status, listOutputs(next.history).at(-1)]).toEqual([
      'completed',
      'completed',
      expect.stringContaining('has finished'),
    ]);
  });
});

it.each(APIS)(
  'by default tells the model on $name of a discard, and gives a late approval a final answer',
  async (api) => {
    const { say, script, listOutputs } = api;
    const { write, options, executor, sent, requests } = await startChat(api);
    const { paused } = await write('Refund me', [script(send('ann')), script('return 2')]);
    const { history } = await write('Where is my order?', [script("return 'On its way'")], [say('On its way.')]);
    expect(listOutputs(history).at(-1)).toMatch(/discarded.*On its way/s);

    const late = await api.runAgent({ ...options, executor, paused, decisions: approve(paused) });
    expect([late.status, late.error.code, sent, requests.length]).toEqual(['failed', 'unknown_run', [], 3]);
    expect(listOutputs(late.history)).toEqual([
      expect.stringContaining('no longer be approved'),
      expect.stringContaining('not run'),
    ]);
  },
);
