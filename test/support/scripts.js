import { createExecutor, defineModule } from 'glovebox';
import { expect } from 'vitest';
import { z } from 'zod';

/** Runs a script with the type check off, so that the test reaches what happens at run time. */
export function run(code, { modules = [], state, signal, onEvent, ...options } = {}) {
  return createExecutor({ modules, typeCheck: false, ...options }).run(code, { state, signal, onEvent });
}

export function valueIn(result) {
  expect(result.error).toBeUndefined();
  expect(result.status).toBe('ok');
  return result.value;
}

export const evaluate = async (code, options) => valueIn(await run(code, options));

/** A module named 't' whose tools take and give anything. */
export function toolsOf(handlers, annotations = {}) {
  const module = defineModule('t');
  for (const [name, handler] of Object.entries(handlers)) {
    module.registerFunction(
      name,
      { inputSchema: z.any(), outputSchema: z.any(), annotations: annotations[name] },
      handler,
    );
  }
  return module;
}

/** A promise that the test settles. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const never = () => new Promise(() => {});

export const SLEEP = 'const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));';

export function approveAll(paused, by) {
  expect(paused.error).toBeUndefined();
  expect(paused.status).toBe('paused');
  return { decisions: Object.fromEntries(paused.approvals.map(({ id }) => [id, { approved: true, by }])) };
}

/** Tools that note what reaches them: `read` is read-only, `send` is a write, and `put` is an idempotent one. */
export function office({ send = (input) => ({ sent: input }) } = {}) {
  const made = [];
  const keys = [];
  const noting = (name, handler) => (input, extra) => {
    made.push([name, input]);
    keys.push(extra.idempotencyKey);
    return handler(input, extra);
  };
  const module = toolsOf(
    { read: noting('read', (input) => ({ read: input })), send: noting('send', send), put: noting('put', send) },
    { read: { readOnlyHint: true }, put: { idempotentHint: true } },
  );
  return { module, made, keys };
}
