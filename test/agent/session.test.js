// Tests what a session carries between scripts: the state, the retry link, and a run that is waiting for approval.
import { createMemoryStore } from 'glovebox';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Toolbox } from '../../src/agent/toolbox.js';
import { createOffice, omitSeen, send } from './office.js';

const FAIL = "throw new Error('oops')";

function createToolbox(settings) {
  const office = createOffice(settings);
  const toolbox = new Toolbox(office.executor);
  const run = (...lines) => toolbox.answer('run_typescript', { code: lines.join(';\n') });
  return { ...office, toolbox, run };
}

describe('a session', () => {
  it('carries the state of successful scripts only, in the order that they were asked for', async () => {
    const { run } = createToolbox();
    const answers = await Promise.all([run('state.n = 1'), run('state.n = 99', FAIL), run('return state.n')]);
    expect(answers[2].run.value).toBe(1);
  });

  it('protects a write along a chain of failures, one of which does not even parse', async () => {
    const { run, sent } = createToolbox();
    await run(send('ann'), FAIL);
    await run('return (');
    await run(send('bob'), FAIL);
    await run(send('ann'), send('bob'), send('cy'));
    expect(sent).toEqual(['ann', 'bob', 'cy']);
  });

  it('protects it across two probes, and says how to repeat it on purpose', async () => {
    const { run, sent } = createToolbox();
    await run(send('ann'), FAIL);
    for (const n of [1, 2]) expect((await run(`return ${n}`)).reply.text).toBe(`Result: ${n}`);
    expect((await run(send('ann'))).reply.text).toMatch(/reused.*on purpose, make it in your next script/s);
    expect(sent).toEqual(['ann']);
  });

  it('repeats a write on purpose while the link lasts, in the way that it says', async () => {
    const { run, sent } = createToolbox();
    await run(send('ann'), send('bob'), FAIL);
    expect((await run(send('ann'))).reply.text).toContain('once more within the same script');
    await run(send('ann'), send('ann'));
    expect(sent).toEqual(['ann', 'bob', 'ann']);
  });

  it.each([
    ['a new write', [send('bob')], ['ann', 'bob', 'ann']],
    ['a third probe', ['return 1', 'return 2', 'return 3'], ['ann', 'ann']],
  ])('ends the link at %s, and says which writes stand', async (_what, scripts, expected) => {
    const { run, sent } = createToolbox();
    await run(send('ann'), FAIL);
    const answers = await Promise.all(scripts.map((code) => run(code)));
    expect(answers.at(-1).reply.text).toMatch(/stand, and a script would now make them again:\n.*"ann"/);
    await run(send('ann'));
    expect(sent).toEqual(expected);
  });

  it('ends the link after ten minutes, and says so before it runs anything', async () => {
    const { run, sent } = createToolbox();
    await run(send('ann'), FAIL);
    vi.setSystemTime(Date.now() + 600_001);
    onTestFinished(() => vi.useRealTimers());
    expect((await run(send('ann'))).reply.text).toMatch(/was not run.*"ann".*: done/s);
    expect(sent).toEqual(['ann']);
    await run(send('ann'));
    expect(sent).toEqual(['ann', 'ann']);
  });

  it('ends the link once the correction has succeeded', async () => {
    const { run, sent, toolbox } = createToolbox();
    await run(send('ann'), FAIL);
    await run(send('ann'));
    expect(omitSeen(toolbox.session)).toEqual({ state: {} });
    await run(send('ann'));
    expect(sent).toEqual(['ann', 'ann']);
  });

  it('keeps refusing a write whose effect is unknown', async () => {
    const { run } = createToolbox();
    await run(send('slow'));
    await run(`${send('slow')}.catch(() => {})`);
    expect((await run(send('slow'))).run.error.code).toBe('unknown_effect');
  });

  it('names the writes once when the failed run has expired, and then lets the model continue', async () => {
    const { run, sent, executor } = createToolbox();
    await executor.discard((await run(send('ann'), FAIL)).run.runId);
    const { reply } = await run(send('ann'), send('bob'));
    expect(reply).toMatchObject({ isError: true, text: expect.stringMatching(/was not run.*"ann".*: done/s) });
    await run(send('bob'));
    expect(sent).toEqual(['ann', 'bob']);
  });

  it('does not tell the model of an expired run that wrote nothing', async () => {
    const { run, executor } = createToolbox();
    await executor.discard((await run(FAIL)).run.runId);
    expect((await run('return 1')).reply.text).toBe('Result: 1');
  });

  it('keeps its link while the store is down, and says which writes could not be recorded', async () => {
    const memory = createMemoryStore();
    const down = new Set();
    const method =
      (name) =>
      (...args) =>
        down.has(name) ? Promise.reject(new Error('down')) : memory[name](...args);
    const { run, sent } = createToolbox({ store: { get: method('get'), compareAndSet: method('compareAndSet') } });
    await run(send('ann'), FAIL);
    down.add('compareAndSet');
    expect((await run(send('bob'), FAIL)).reply.text).toMatch(/"bob".*: done.*were not recorded/s);
    down.add('get');
    expect((await run(send('ann'))).run.error.kind).toBe('unavailable');
    down.clear();
    await run(send('ann'));
    expect(sent).toEqual(['ann', 'bob']);
  });
});

describe('a script that waits for approval', () => {
  const policy = ({ input }) => (input.to === 'bob' ? 'ask' : 'allow');
  const code = `state.n = 1; ${send('ann')}; ${send('bob')}`;
  const approve = ({ approvals }) => ({ decisions: { [approvals[0].id]: { approved: true } } });

  it('keeps later scripts from running', async () => {
    const { run, sent, toolbox } = createToolbox({ policy });
    const [first, second] = await Promise.all([run(code), run(send('cy'))]);
    for (const { reply } of [second, await run(send('cy'))]) expect(reply.text).toMatch(/not run.*waiting/);
    await toolbox.resume(first.run.runId, approve(first.run));
    expect([sent, omitSeen(toolbox.session)]).toEqual([['ann', 'bob'], { state: { n: 1 } }]);
  });

  it('is discarded by the script of a later request, which is told of its writes', async () => {
    const { run, sent, toolbox, executor } = createToolbox({ policy });
    const paused = (await run(code)).run;
    const later = new Toolbox(executor, { session: JSON.parse(JSON.stringify(toolbox.session)) });
    expect((await later.execute({ code })).reply.text).toMatch(/was not run.*"ann".*: done/s);
    expect((await executor.resume(paused.runId, approve(paused))).error.code).toBe('unknown_run');
    await later.execute({ code: send('cy') });
    expect(sent).toEqual(['ann', 'cy']);
  });

  it('passes on its state and writes when the host resumes it by itself', async () => {
    const { run, executor } = createToolbox({ policy });
    const paused = (await run(code)).run;
    await executor.resume(paused.runId, approve(paused));
    expect((await run(code)).reply.text).toMatch(/was not run.*"ann".*"bob"/s);
    expect((await run('return state.n')).run.value).toBe(1);
  });
});

describe('a script that an outage interrupts', () => {
  const code = `state.n = 1; ${send('ann')}; ${send('bob')}`;

  /** Runs the script up to its second write. The run pauses there, and is reported as interrupted. */
  async function interrupt(script = code) {
    const office = createOffice({ policy: ({ input }) => (input.to === 'bob' ? 'ask' : 'allow') });
    const retried = [];
    let resumeOptions;
    async function run(code, options) {
      retried.push(options.retryOf);
      const result = await office.executor.run(code, options);
      if (result.status !== 'paused') return result;
      const { approvals, expiresAt: _expiresAt, ...summary } = result;
      resumeOptions = { decisions: { [approvals[0].id]: { approved: true } } };
      const error = { kind: 'unavailable', code: 'shutting_down', message: 'The pool is closing.' };
      return { ...summary, status: 'error', error, resumable: true };
    }
    const executor = { ...office.executor, run };
    const toolbox = new Toolbox(executor);
    const answer = await toolbox.execute({ code: script });
    return { ...office, executor, toolbox, answer, retried, resumeOptions };
  }

  it('becomes the waiting run, with its writes, and gets no retry link', async () => {
    const { toolbox, answer } = await interrupt();
    expect(answer).toMatchObject({ waiting: true, reply: { isError: true } });
    expect(answer.reply.text).toMatch(/"ann".*: done.*interrupted.*Leave its writes out/s);
    expect(Object.keys(omitSeen(toolbox.session))).toEqual(['state', 'waiting']);
    expect(Object.values(toolbox.session.waiting.writes)).toMatchObject([{ fate: 'done' }]);
  });

  it.each(['the same', 'a later'])('is discarded by the next script of %s request', async (request) => {
    const { toolbox, executor, answer, sent, retried, resumeOptions } = await interrupt();
    const session = JSON.parse(JSON.stringify(toolbox.session));
    const next = request === 'the same' ? toolbox : new Toolbox(executor, { session });
    expect((await next.execute({ code })).reply.text).toMatch(/was not run.*has now been stopped.*"ann".*: done/s);
    expect((await executor.resume(answer.run.runId, resumeOptions)).error.code).toBe('unknown_run');
    await next.execute({ code: send('cy') });
    expect([sent, retried.filter(Boolean)]).toEqual([['ann', 'cy'], []]);
  });

  it('passes on its state and writes when another replica finishes it', async () => {
    const { toolbox, createOtherExecutor, answer, sent, resumeOptions } = await interrupt();
    await createOtherExecutor().resume(answer.run.runId, resumeOptions);
    expect((await toolbox.execute({ code })).reply.text).toMatch(/was not run.*has since finished.*"ann".*"bob"/s);
    expect([sent, omitSeen(toolbox.session)]).toEqual([['ann', 'bob'], { state: { n: 1 } }]);
  });

  it('can be resumed through the toolbox', async () => {
    const { toolbox, answer, resumeOptions } = await interrupt();
    expect((await toolbox.resume(answer.run.runId, resumeOptions)).waiting).toBe(false);
    expect(omitSeen(toolbox.session)).toEqual({ state: { n: 1 } });
  });

  it('does not hold up the next script if it wrote nothing', async () => {
    const { toolbox, executor, answer } = await interrupt(send('bob'));
    expect((await toolbox.execute({ code: 'return 1' })).reply.text).toBe('Result: 1');
    expect(await executor.inspect(answer.run.runId)).toBeUndefined();
  });

  it('warns that it may have written more, if its record is gone', async () => {
    const { toolbox, executor, answer } = await interrupt();
    await executor.discard(answer.run.runId);
    expect((await toolbox.execute({ code })).reply.text).toMatch(/may have made more writes.*"ann"/s);
  });
});
