// Tests the agent loop with real OpenAI clients and a fake Responses API.
import { createTools, runAgent, streamAgent } from 'glovebox/openai';
import OpenAI6 from 'openai';
import OpenAI7 from 'openai7';
import { describe, expect, it } from 'vitest';
import { createOffice, omitSeen, PNG, send } from '../../agent/office.js';
import { sendJson } from '../json-server.js';
import { call, listOutputs, model, refuse, say, script, think } from './server.js';

/** Runs `streamAgent` to its end, and returns the result from its last event. */
async function runStreamedAgent(options) {
  let last;
  for await (last of streamAgent(options));
  return last.result;
}

describe.each([
  ['runAgent on openai 6', runAgent, OpenAI6],
  ['runAgent on openai 7', runAgent, OpenAI7],
  ['streamAgent on openai 6', runStreamedAgent, OpenAI6],
  ['streamAgent on openai 7', runStreamedAgent, OpenAI7],
])('%s', (_name, agent, Client) => {
  async function start(turns, options) {
    const server = await model(turns, Client);
    const { executor, sent } = createOffice();
    const run = (more) => agent({ ...server.options, executor, input: 'Go', ...options, ...more });
    const result = await run();
    /** Sends another user message after the result's history. The server refuses a history that is not valid. */
    async function continueConversation() {
      server.turns.splice(0, Infinity, [say('Again')]);
      const input = [...result.history, { role: 'user', content: 'And?' }];
      return (await run({ input, signal: undefined })).status;
    }
    return { ...server, result, sent, executor, continueConversation };
  }

  it('runs a script, returns its result to the model and ends on the answer', async () => {
    const { result, requests, executor } = await start([
      [think(), script('return 6 * 7')],
      [think(), say('It is 42.')],
    ]);
    expect(result).toMatchObject({ status: 'completed', text: 'It is 42.', runs: [{ status: 'ok', value: 42 }] });
    expect(result.usage).toEqual({
      requests: 2,
      inputTokens: 200,
      cachedTokens: 80,
      outputTokens: 20,
      reasoningTokens: 8,
    });
    expect(listOutputs(requests[1].input)).toEqual(['Result: 42']);
    expect(requests[0].instructions).toBe(executor.instructions());
    expect(requests[0].tools).toMatchObject([{ type: 'function', name: 'run_typescript', strict: true }]);
    expect(JSON.stringify(requests)).not.toContain(result.runs[0].runId);
  });

  it('takes another turn after a response with only reasoning or commentary', async () => {
    const { result } = await start([[think()], [say('Let me look.', 'commentary')], [say('Two.')]]);
    expect(result).toMatchObject({ status: 'completed', text: 'Two.', usage: { requests: 3 } });
    expect((await start([[think()]], { maxTurns: 1 })).result.status).toBe('max_turns');
  });

  it('answers parallel calls in order, and keeps the commentary beside them out of the text', async () => {
    const first = [
      think(),
      say('Let me look.', 'commentary'),
      script('state.n = 1; return 1'),
      script('return state.n + 1'),
    ];
    const { result, requests } = await start([first, [say('Nearly.', 'commentary'), say('Two.')]]);
    expect(result).toMatchObject({ status: 'completed', text: 'Two.', session: { state: { n: 1 } } });
    expect(requests[1].input.slice(1, 5)).toEqual(first);
    expect(listOutputs(result.history)).toEqual(['Result: 1', 'Result: 2']);
  });

  it('tells the model of malformed arguments and of an unknown tool', async () => {
    const mistakes = [call('run_typescript', '{"code": "ret'), call('run_typescript', { code: 7 }), call('send', {})];
    const { result } = await start([mistakes, [say('Sorry.')]]);
    expect(result).toMatchObject({ status: 'completed', runs: [] });
    expect(listOutputs(result.history)).toEqual([
      expect.stringContaining('not JSON'),
      expect.stringContaining('takes { "code": string }'),
      expect.stringContaining("There is no tool 'send'"),
    ]);
  });

  const sendRateLimit = (response) =>
    sendJson(
      response,
      429,
      { error: { message: 'Slow down', code: 'rate_limit_exceeded' } },
      { 'retry-after-ms': '1' },
    );

  it("leaves a 429 to the client's retries", async () => {
    const { result, requests } = await start([sendRateLimit, [say('Hi')]]);
    expect(result).toMatchObject({ status: 'completed', usage: { requests: 1 } });
    expect(requests).toHaveLength(2);
  });

  it('keeps what was done when a request fails after all retries', async () => {
    const { result, sent, continueConversation } = await start([
      [script(send('ann'))],
      sendRateLimit,
      sendRateLimit,
      sendRateLimit,
    ]);
    expect(result).toMatchObject({
      status: 'failed',
      error: { code: 'rate_limit_exceeded' },
      runs: [{ status: 'ok' }],
    });
    expect(result.error.cause).toBeInstanceOf(Client.RateLimitError);
    expect(Object.keys(result.error)).toEqual(['code', 'message']);
    expect(sent).toEqual(['ann']);
    expect(await continueConversation()).toBe('completed');
  });

  it.each([
    ['refused', 'refusal', () => [think(), refuse('No.'), script(send('ann'))]],
    [
      'incomplete',
      'max_output_tokens',
      () => ({
        status: 'incomplete',
        incomplete_details: { reason: 'max_output_tokens' },
        output: [think(), say('I will'), script(send('ann')), think()],
      }),
    ],
    [
      'failed',
      'server_error',
      () => ({ status: 'failed', error: { code: 'server_error', message: 'Oops' }, output: [script(send('ann'))] }),
    ],
  ])('runs nothing from a response that is %s, and leaves a valid history', async (status, code, turn) => {
    const { result, sent, continueConversation } = await start([turn()]);
    expect(result).toMatchObject({ status, error: { code }, text: status === 'incomplete' ? 'I will' : '' });
    expect(sent).toEqual([]);
    expect(await continueConversation()).toBe('completed');
  });

  it.each(['commentary', 'final_answer'])('keeps the phase %s of a message that was cut short', async (phase) => {
    const { result } = await start([{ status: 'incomplete', output: [think(), say('I will', phase)] }]);
    expect(result.history.at(-1)).toEqual({ role: 'assistant', content: 'I will', phase });
  });

  it('fails with invalid_response at an item of the wrong shape', async () => {
    const { result } = await start([[{ type: 'function_call', function: { name: 'run_typescript' } }]]);
    expect(result.error.code).toBe('invalid_response');
  });

  it('stops at maxTurns with a valid history', async () => {
    const { result, requests, continueConversation } = await start(
      [[script('return 1')], [script('return 2'), think()]],
      {
        maxTurns: 2,
      },
    );
    expect(result.status).toBe('max_turns');
    expect(requests).toHaveLength(2);
    expect(await continueConversation()).toBe('completed');
  });

  it('aborts a request in flight', async () => {
    const controller = new AbortController();
    const { result, continueConversation } = await start([() => controller.abort()], { signal: controller.signal });
    expect(result.status).toBe('aborted');
    expect(await continueConversation()).toBe('completed');
  });

  it('carries an image as an image', async () => {
    const { result } = await start([[script('return await modules.office.photo()')], [say('A dot.')]]);
    expect(listOutputs(result.history)[0]).toEqual([
      { type: 'input_text', text: 'Result: {"success":true}' },
      { type: 'input_image', image_url: `data:image/png;base64,${PNG}` },
    ]);
  });
});

describe('runAgent', () => {
  it('aborts a script, starts no other, and tells the next turn what was written', async () => {
    const controller = new AbortController();
    const { executor, sent } = createOffice({
      aroundCall: ({ tool }, next) => (tool === 'hang' ? controller.abort() : next()),
    });
    const { options } = await model([
      [script(`${send('ann')}; await modules.office.hang()`), script(send('bob'))],
      [say('Hi')],
    ]);
    const result = await runAgent({ ...options, executor, input: 'Go', signal: controller.signal });
    expect(result.status).toBe('aborted');
    expect(listOutputs(result.history)).toEqual([
      expect.stringMatching(/"ann".*: done/),
      expect.stringContaining('not run'),
    ]);
    expect(sent).toEqual(['ann']);
    expect((await runAgent({ ...options, executor, input: result.history })).status).toBe('completed');
  });

  it('makes no request once it is aborted', async () => {
    const { options, requests } = await model([]);
    const result = await runAgent({
      ...options,
      ...{ executor: createOffice().executor },
      input: 'Go',
      signal: AbortSignal.abort(),
    });
    expect([result.status, requests.length]).toEqual(['aborted', 0]);
  });

  it('links a corrected script to the failed one, so that its mail is sent once', async () => {
    const { executor, sent } = createOffice();
    const { options } = await model([
      [script(`${send('ann')}; throw new Error('oops')`)],
      [script(`${send('ann')}; ${send('bob')}`)],
      [say('Done.')],
    ]);
    const { history } = await runAgent({ ...options, executor, input: 'Go' });
    expect(sent).toEqual(['ann', 'bob']);
    expect(listOutputs(history)[1]).toMatch(/"ann".*: reused/);
  });

  it.each([
    ['keeps that link when it is called again with the same history', [], ['ann']],
    ['ends that link when the user sends a new message', [{ role: 'user', content: 'Send it again' }], ['ann', 'ann']],
  ])('%s', async (_sentence, added, expected) => {
    const { executor, sent } = createOffice();
    const { options } = await model([
      [script('state.n = 5'), script(`${send('ann')}; throw new Error('oops')`)],
      [script(`${send('ann')}; return state.n`)],
      [say('Done.')],
    ]);
    const { history, session } = JSON.parse(
      JSON.stringify(await runAgent({ ...options, executor, input: 'Go', maxTurns: 1 })),
    );
    const { runs } = await runAgent({ ...options, executor, input: [...history, ...added], session });
    expect(runs[0].value).toBe(5);
    expect(sent).toEqual(expected);
  });

  it('offers search_modules when the catalogue is over budget', async () => {
    const { executor } = createOffice({ maxInstructionChars: 100 });
    const { options, requests } = await model([[call('search_modules', { query: 'send a mail' })], [say('Found.')]]);
    const { history } = await runAgent({ ...options, executor, input: 'Go' });
    expect(requests[0].tools.map(({ name }) => name)).toEqual(['run_typescript', 'search_modules']);
    expect(listOutputs(history)).toEqual([executor.search('send a mail')]);
  });

  it("passes on the caller's instructions and request options, forcing a tool only once", async () => {
    const { executor } = createOffice();
    const { options, requests, headers } = await model([[script('return 1')], [say('One.')]]);
    await runAgent({
      ...options,
      executor,
      input: 'Half a pair: \ud83d',
      instructions: 'Be brief.',
      request: { store: false, reasoning: { effort: 'low' }, tool_choice: 'required', tools: [{ type: 'web_search' }] },
      requestOptions: { headers: { 'x-tenant': 'acme' } },
    });
    expect(requests[1]).toMatchObject({
      instructions: `Be brief.\n\n${executor.instructions()}`,
      reasoning: { effort: 'low' },
      include: ['reasoning.encrypted_content'],
      tools: [{ name: 'run_typescript' }, { type: 'web_search' }],
    });
    expect(requests.map(({ tool_choice }) => tool_choice)).toEqual(['required', 'auto']);
    expect(headers[1]['x-tenant']).toBe('acme');
  });

  it('says so when the server is not a Responses API', async () => {
    const { options } = await model([(response) => sendJson(response, 200, { choices: [] })]);
    const { error } = await runAgent({ ...options, executor: createOffice().executor, input: 'Go' });
    expect(error.code).toBe('invalid_response');
  });

  it.each([
    [{ maxTurn: 3 }, "Did you mean 'maxTurns'?"],
    [{ maxTurns: 0 }, 'maxTurns must be a whole number'],
    [{ client: {} }, 'client must be an OpenAI client'],
    [{ model: undefined }, 'model must be'],
    [{ executor: undefined }, 'executor must come from createExecutor()'],
    [{ input: undefined }, 'input must be a string or an array'],
    [{ session: { n: 1 } }, 'session must be { state }'],
    [{ decisions: {} }, 'decisions need the `paused`'],
    [{ request: { instructions: 'x' } }, 'Pass instructions beside request'],
    [{ request: { previous_response_id: 'resp_1' } }, 'request.previous_response_id cannot be set'],
    [{ request: { tools: [{ type: 'function', name: 'f' }] } }, 'directTools'],
    [{ requestOptions: { signal: AbortSignal.abort() } }, 'Pass signal beside requestOptions'],
  ])('rejects %j before any request', async (mistake, message) => {
    const { options, requests } = await model([]);
    await expect(runAgent({ ...options, executor: createOffice().executor, input: 'Go', ...mistake })).rejects.toThrow(
      message,
    );
    expect(requests).toEqual([]);
  });
});

describe('createTools', () => {
  it('says what is wrong with a call in the format of Chat Completions', async () => {
    const toolCall = { id: 'c', type: 'function', function: { name: 'run_typescript', arguments: '{}' } };
    await expect(createTools(createOffice().executor).answer(toolCall)).rejects.toThrow(
      "call must be one 'function_call' of the model's response: { call_id, name, arguments }. This one has the type 'function'.",
    );
  });

  it('answers the calls of a custom loop', async () => {
    const { executor } = createOffice();
    const { options } = await model([[think(), script('state.n = 2; return 2')], [say('Two.')]]);
    const glovebox = createTools(executor);
    const input = [{ role: 'user', content: 'Go' }];
    const ask = () => options.client.responses.create({ model: options.model, tools: glovebox.tools, input });
    const { output } = await ask();
    const { item, run } = await glovebox.answer(output[1]);
    input.push(...output, item);
    expect((await ask()).output_text).toBe('Two.');
    expect([item.output, run.value, omitSeen(glovebox.session)]).toEqual(['Result: 2', 2, { state: { n: 2 } }]);
  });
});

describe('the loopback server', () => {
  it.each([
    ['a call without its output', ([reasoning, functionCall]) => [reasoning, functionCall], 'No tool output'],
    ['an output without its call', ([, , output]) => [output], 'No tool call'],
    ['a call without its reasoning', ([, functionCall, output]) => [functionCall, output], 'lacks its reasoning'],
    ['reasoning without its call', ([reasoning]) => [reasoning], 'following item'],
  ])('refuses %s', async (_what, damage, message) => {
    const { executor } = createOffice();
    const { options } = await model([[think(), script('return 1')], [say('Hi')]]);
    const { history } = await runAgent({ ...options, executor, input: [], maxTurns: 1 });
    const { error } = await runAgent({ ...options, executor, input: damage(history) });
    expect(error.message).toContain(message);
  });
});
