import { createMemoryStore } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { Toolbox } from '../../dist/src/model/index.js';
import { office, send } from './office.js';

const FAIL = "throw new Error('oops')";

function start(settings) {
  const place = office(settings);
  const toolbox = new Toolbox(place.executor);
  const run = (...lines) => toolbox.answer('run_typescript', { code: lines.join(';\n') });
  return { ...place, toolbox, run };
}

describe('a session', () => {
  it('carries the state of successful scripts only, in the order that they were asked for', async () => {
    const { run } = start();
    const answers = await Promise.all([run('state.n = 1'), run('state.n = 99', FAIL), run('return state.n')]);
    expect(answers[2].run.value).toBe(1);
  });

  it('protects a write along a chain of failures, one of which does not even parse', async () => {
    const { run, sent } = start();
    await run(send('ann'), FAIL);
    await run('return (');
    await run(send('bob'), FAIL);
    await run(send('ann'), send('bob'), send('cy'));
    expect(sent).toEqual(['ann', 'bob', 'cy']);
  });

  it('protects it across a probe, and across a script that writes something else', async () => {
    const { run, sent } = start();
    await run(send('ann'), FAIL);
    await run('return await modules.office.count()');
    await run(send('bob'));
    await run(send('ann'));
    expect(sent).toEqual(['ann', 'bob']);
  });

  it('ends the link once the correction has succeeded', async () => {
    const { run, sent, toolbox } = start();
    await run(send('ann'), FAIL);
    await run(send('ann'));
    expect(toolbox.session).toEqual({ state: {} });
    await run(send('ann'));
    expect(sent).toEqual(['ann', 'ann']);
  });

  it('goes on refusing a write whose effect is unknown', async () => {
    const { run } = start();
    await run(send('slow'));
    await run(`${send('slow')}.catch(() => {})`);
    expect((await run(send('slow'))).run.error.code).toBe('unknown_effect');
  });

  it('names the writes once when the failed run has expired, and then lets the model go on', async () => {
    const { run, sent, executor } = start();
    await executor.discard((await run(send('ann'), FAIL)).run.runId);
    const { reply } = await run(send('ann'), send('bob'));
    expect(reply).toMatchObject({ isError: true, text: expect.stringMatching(/was not run.*"ann".*: done/s) });
    await run(send('bob'));
    expect(sent).toEqual(['ann', 'bob']);
  });

  it('does not trouble the model with an expired run that wrote nothing', async () => {
    const { run, executor } = start();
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
    const { run, sent } = start({ store: { get: method('get'), compareAndSet: method('compareAndSet') } });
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
