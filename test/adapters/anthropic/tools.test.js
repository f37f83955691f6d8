// Tests the Anthropic adapter with the real SDK client and a fake Messages API.
import { askForWrites } from 'glovebox';
import { createTools } from 'glovebox/anthropic';
import { describe, expect, it } from 'vitest';
import { attach, createOffice, createPng, omitSeen, PNG, send } from '../../agent/office.js';
import { startMessagesApi } from './server.js';

let lastId = 0;
const toolUse = (name, input) => ({ type: 'tool_use', id: `toolu_${++lastId}`, name, input });
const script = (code) => toolUse('run_typescript', { code });

/** Runs the loop that the docs show, and returns every tool_result. */
async function runConversation(executor, turns) {
  const client = await startMessagesApi([...turns, [{ type: 'text', text: 'Done.' }]]);
  const glovebox = createTools(executor);
  const messages = [{ role: 'user', content: 'Go' }];
  const results = [];
  for (;;) {
    const request = { model: 'test-model', max_tokens: 100, system: executor.instructions(), tools: glovebox.tools };
    const { content, stop_reason } = await client.messages.create({ ...request, messages });
    if (stop_reason !== 'tool_use') return results;
    const answers = await Promise.all(
      content.filter(({ type }) => type === 'tool_use').map((block) => glovebox.answer(block)),
    );
    const items = answers.map(({ item }) => item);
    messages.push({ role: 'assistant', content }, { role: 'user', content: items });
    results.push(...items);
  }
}

describe('the Anthropic tools', () => {
  it('answer parallel calls beside text, with state passing between them', async () => {
    const turn = [{ type: 'text', text: 'Let me see.' }, script('state.n = 1; return 1'), script('return state.n + 1')];
    expect(await runConversation(createOffice().executor, [turn])).toEqual([
      { type: 'tool_result', tool_use_id: turn[1].id, content: [{ type: 'text', text: 'Result: 1' }] },
      { type: 'tool_result', tool_use_id: turn[2].id, content: [{ type: 'text', text: 'Result: 2' }] },
    ]);
  });

  it('mark failures and mistakes as errors, and do not repeat a write in the correction', async () => {
    const { executor, sent } = createOffice();
    const first = [
      script(`${send('ann')}; throw new Error('oops')`),
      toolUse('run_typescript', {}),
      toolUse('send', {}),
    ];
    const results = await runConversation(executor, [first, [script(send('ann'))]]);
    expect(results.map(({ is_error }) => is_error)).toEqual([true, true, true, undefined]);
    expect(sent).toEqual(['ann']);
  });

  it('carry an image, also from a script that failed', async () => {
    const [{ content }] = await runConversation(createOffice().executor, [
      [script("await modules.office.photo(); throw new Error('oops')")],
    ]);
    expect(content).toEqual([
      { type: 'text', text: expect.stringMatching(/^Error/) },
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
    ]);
  });

  const five = Array(5).fill(PNG);
  const large = createPng(2001, 900);

  it.each([
    ['a side over 8,000 px', [[createPng(1200, 8001), createPng(8000, 8000)]], [1], 'a side of 8001 px'],
    ['a 21st image after a large one', [[large], five, five, five, five], [1, 5, 5, 5, 4], 'No more images'],
    ['a large image after 20', [five, five, five, five, [large, createPng(2000, 2000)]], [5, 5, 5, 5, 1], '2001 px'],
  ])('leave out %s, so that the conversation can go on', async (_what, batches, shown, note) => {
    const turns = batches.map((images) => [script(attach(...images))]);
    const results = await runConversation(createOffice().executor, turns);
    expect(results.map(({ content }) => content.length - 1)).toEqual(shown);
    expect(results.at(-1).content[0].text).toContain(note);
  });

  it.each([
    [undefined, "call must be one 'tool_use' of the model's response: { id, name, input }."],
    [[script('return 1')], "call must be one 'tool_use'"],
    [{ type: 'text', text: 'Hello' }, "This one has the type 'text'."],
  ])('say what is wrong with the call %j', async (call, message) => {
    const { answer, resume } = createTools(createOffice().executor);
    await expect(answer(call)).rejects.toThrow(message);
    await expect(resume(call, 'id', { decisions: {} })).rejects.toThrow(message);
  });

  it('offer search_modules only for a catalogue that is over budget', () => {
    const names = (settings) => createTools(createOffice(settings).executor).tools.map(({ name }) => name);
    expect([names(), names({ maxInstructionChars: 100 })]).toEqual([
      ['run_typescript'],
      ['run_typescript', 'search_modules'],
    ]);
  });

  it('pause, and return the final result on a resume from stored JSON', async () => {
    const { executor, createOtherExecutor, sent } = createOffice({ policy: askForWrites });
    const block = script(`state.n = 1; ${send('ann')}`);
    const before = createTools(executor);
    const { waiting, run } = await before.answer(block);
    expect([waiting, sent]).toEqual([true, []]);

    const after = createTools(createOtherExecutor(), { session: JSON.parse(JSON.stringify(before.session)) });
    const answer = await after.resume(block, run.runId, { decisions: { [run.approvals[0].id]: { approved: true } } });
    expect(answer).toMatchObject({ waiting: false, item: { tool_use_id: block.id } });
    expect([omitSeen(after.session), sent]).toEqual([{ state: { n: 1 } }, ['ann']]);
  });
});
