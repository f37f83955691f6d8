// The tools, saved script and policies that every host offers. Each answer has the number of the run whose executor
// made the call, so an answer that reaches another run is noticed.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineModule, guardDataFlow, ModuleError } from '../glovebox.mjs';
import { appendWrite } from './ledger.mjs';

const numbers = { run: z.number(), n: z.number() };
const readOnly = { annotations: { readOnlyHint: true } };
const writeSchemas = { inputSchema: { ...numbers, to: z.string().optional() }, outputSchema: numbers };

/** A result of about 200 fields. Learning it for many scopes fills a host's cache of shapes early in a long soak. */
function buildProfile(depth) {
  const fields = { id: 1, name: 'a', active: true, score: 2, note: 'b' };
  return depth === 0 ? fields : { ...fields, parent: buildProfile(depth - 1), child: buildProfile(depth - 1) };
}

/** `onWriteStart` is called when a write reaches its tool. */
export function createModule(ledgerPath, onWriteStart) {
  /** The tool waits before and after the write, so that a host can die on either side of it. */
  const createWrite =
    (tool) =>
    async (input, { locals, idempotencyKey }) => {
      onWriteStart();
      await sleep(10);
      appendWrite(ledgerPath, { tool, input, locals, idempotencyKey });
      await sleep(10);
      return { run: locals.run, n: input.n };
    };

  async function read({ n }, { locals }) {
    await sleep(n % 5);
    return { run: locals.run, n };
  }

  return defineModule('soak')
    .registerFunction('read', { ...readOnly, inputSchema: { n: z.number() }, outputSchema: numbers }, read)
    .registerFunction('profile', readOnly, (_, { locals }) => ({ run: locals.run, ...buildProfile(4) }))
    .registerFunction('fail', readOnly, () => Promise.reject(ModuleError.apiError('no')))
    .registerFunction('hang', readOnly, () => new Promise(() => {}))
    .registerFunction('write', writeSchemas, createWrite('write'))
    .registerFunction('put', { ...writeSchemas, annotations: { idempotentHint: true } }, createWrite('put'));
}

export const SAVED_SCRIPTS = [
  {
    name: 'readTwice',
    description: 'Read a number, and then the next',
    inputSchema: { n: z.number() },
    outputSchema: z.array(z.object(numbers)),
    code: 'return [await modules.soak.read({ n: input.n }), await modules.soak.read({ n: input.n + 1 })]',
  },
];

const guard = guardDataFlow();

/** The data-flow guard decides a write that has a recipient. Any other call needs approval if its `n` is negative. */
export function policy(call) {
  if (call.input?.to !== undefined) return guard(call);
  return call.input?.n < 0 ? 'ask' : 'allow';
}
