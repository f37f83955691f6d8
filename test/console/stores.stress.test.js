// The console on each store that outlives a process, with and without encryption.
import { randomBytes } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectStore, DURABLE_STORES } from '../support/stores.js';
import { createBank, createGate, pay } from './support.js';

describe.each(DURABLE_STORES)('$name', ({ available, start }) => {
  async function connect(options) {
    const database = await start();
    const { store, close } = await connectStore(database.address, options);
    onTestFinished(() => close().then(database.stop));
    return store;
  }

  test.skipIf(!available).each([
    ['plain', {}],
    ['encrypted', { encryptionKey: randomBytes(32) }],
  ])('%s: runs are listed by scope and tool, and two approvers at once make one call', async (_name, options) => {
    const bank = createBank({ store: await connect(options) });
    const { runId, approvals } = await bank.run('team/bo', pay('x'));
    await bank.run(
      'team_',
      `attach({ name: 'a.txt', mimeType: 'text/plain', data: 'secret' }); return modules.bank.balance({ n: 1 })`,
    );
    const list = async (params, token) => (await bank.get('runs', params, token)).runs.map(({ scope }) => scope);

    expect(await list({})).toEqual(['team_', 'team/bo']);
    expect(await list({ tool: 'balance', status: 'ok' })).toEqual(['team_']);
    expect(await list({}, 'limited')).toEqual(['team/bo']);
    // A character that is a wildcard to the store, or that it cannot hold, is only a character here.
    expect(await list({ scope: 'team_*' })).toEqual(['team_']);
    for (const scope of ['%*', '**', '\0', '\0*', "'*", 'x'.repeat(10_000)]) expect(await list({ scope })).toEqual([]);
    expect((await bank.get('inbox', {}, 'limited')).runs).toMatchObject([{ runId, approvals }]);

    const [{ runId: id }] = (await bank.get('runs', { scope: 'team_' })).runs;
    expect(await bank.get('file', { id, scope: 'team_' })).toMatchObject({ data: btoa('secret') });
    for (const scope of ['team_', 'team/', 'ada', '']) {
      expect((await bank.request('limited', { api: 'file', id, scope })).status).toBe(404);
    }

    // Both requests find the approval waiting before either resumes the run.
    const gate = createGate();
    const racing = createBank({
      store: bank.store,
      executorFor: (scope) => gate.wait().then(() => bank.executorFor(scope)),
    });
    const request = { runId, scope: 'team/bo', decisions: { [approvals[0].id]: { approved: true } } };
    const responses = Promise.all(['dana', 'lee'].map((token) => racing.decide(token, request)));
    await expect.poll(() => gate.waiting).toBe(2);
    gate.open();
    const calls = (await responses).map(({ body }) => body.calls[approvals[0].id]);
    const { by } = (await bank.get('run', { id: runId, scope: 'team/bo' })).result.calls[0].decision;
    const [first, second] = [{ outcome: 'ok' }, { outcome: 'ok', earlierDecision: { by } }];
    expect(calls).toEqual(by === 'dana' ? [first, second] : [second, first]);
    expect(bank.paid).toEqual(['team/bo:x']);
  });
});
