// A console over a small bank, and a client of its API.
import { createExecutor, createMemoryStore, defineModule } from 'glovebox';
import { createConsole } from 'glovebox/console';
import { z } from 'zod';

/** The identities, by their tokens. */
const IDENTITIES = {
  dana: { id: 'dana', role: 'approver' },
  lee: { id: 'lee', role: 'approver' },
  vic: { id: 'vic', role: 'viewer' },
  limited: { id: 'limited', role: 'approver', scopes: ['ada'], scopePrefix: 'team/' },
  nobody: { id: 'nobody', role: 'approver', scopes: [] },
  misspelt: { id: 'misspelt', role: 'viewer', scope: 'ada' },
};

/** A script that asks for these payments at once. */
export const pay = (...payees) => `return Promise.all(${JSON.stringify(payees)}.map((to) => modules.bank.pay({ to })))`;

/** `paid` lists each payment that was made, as `scope:payee`. */
export function createBank({ store = createMemoryStore(), modules = [], ...options } = {}) {
  const paid = [];
  const bank = defineModule('bank')
    .registerFunction(
      'pay',
      { description: 'Sends money to a payee.', inputSchema: { to: z.string() } },
      ({ to }, { locals }) => {
        paid.push(`${locals.scope}:${to}`);
        return { receipt: to };
      },
    )
    .registerFunction('balance', { inputSchema: { n: z.number() }, annotations: { readOnlyHint: true } }, ({ n }) => ({
      doubled: n * 2,
    }));
  const executorFor = (scope) =>
    createExecutor({
      modules: [bank, ...modules],
      policy: ({ tool }) => (tool === 'pay' ? { ask: 'Money leaves the account.' } : 'allow'),
      store,
      scope,
      locals: { scope },
      history: { keepMs: 600_000 },
    });
  const handler = createConsole({
    store,
    executorFor,
    authenticate: ({ headers }) =>
      IDENTITIES[headers.get('Authorization')?.slice('Bearer '.length) ?? headers.get('Cookie')?.slice('user='.length)],
    ...options,
  });

  async function request(token, params, { headers, ...init } = {}) {
    const response = await handler(
      new Request(`http://console.test/any/path?${new URLSearchParams(params)}`, {
        ...init,
        headers: { 'X-Glovebox-Console': '1', Authorization: `Bearer ${token}`, ...headers },
      }),
    );
    return { status: response.status, body: await response.json() };
  }
  return {
    store,
    paid,
    handler,
    executorFor,
    request,
    run: (scope, code, runOptions) => executorFor(scope).run(code, runOptions),
    get: async (api, params, token = 'dana') => (await request(token, { api, ...params })).body,
    decide: (token, body, headers) =>
      request(token, { api: 'decide' }, { method: 'POST', body: JSON.stringify(body), headers }),
  };
}

/** `wait()` resolves once `open()` has been called. `waiting` counts the calls of `wait`. */
export function createGate() {
  const gate = { waiting: 0 };
  const opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
  gate.wait = () => {
    gate.waiting++;
    return opened;
  };
  return gate;
}
