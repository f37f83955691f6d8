// Tests that a run which a newer script displaces stays in the executor's history, with its writes.
import { createToolbox } from 'glovebox/agent';
import { expect, it } from 'vitest';
import { approveAll } from './guarded-office.js';
import { createOffice, send } from './office.js';

it('keeps a displaced run as abandoned, and makes no call for a late approval', async () => {
  const policy = ({ input }) => (input.to === 'boss' ? 'ask' : 'allow');
  const { executor, sent } = createOffice({ policy, history: { keepMs: 60_000 } });
  const first = createToolbox(executor);
  const { run } = await first.call('run_typescript', { code: `${send('ann')}; ${send('boss')}` });
  const next = await createToolbox(executor, { session: first.session }).call('run_typescript', { code: 'return 1' });
  expect(next.text).toContain('has been discarded');

  const { error, calls } = await executor.inspect(run.runId);
  expect([error.code, ...calls.map(({ effect }) => effect)]).toEqual(['abandoned', 'done', 'none']);

  const late = await first.resume(run.runId, { decisions: approveAll(run) });
  expect([late.waiting, late.run.error.code, sent]).toEqual([false, 'abandoned', ['ann']]);
  expect(late.text).toMatch(/was discarded.*boss.*not made.*writes stand.*ann/s);
});
