// A time limit for synchronous work. V8 can stop anything, a regular expression included, on behalf of node:vm.
import { type Context, createContext, Script } from 'node:vm';
import { isRecord } from '../../../sandbox/json.js';

const LIMIT_MS = 250;
/** After an overrun the limit is short for a while, so that repeating the call cannot add up to a stall. */
const SHORT_LIMIT_MS = 10;
const SHORT_FOR_MS = 10_000;

let runner: { context: Context; script: Script } | undefined;

/** The function that it gives returns `undefined` for work that was stopped. */
export function deadline(): <T>(work: () => T, value: unknown) => T | undefined {
  let shortUntil = 0;
  return (work) => {
    runner ??= { context: createContext(), script: new Script('work()') };
    const { context, script } = runner;
    context.work = work;
    try {
      return script.runInContext(context, { timeout: performance.now() < shortUntil ? SHORT_LIMIT_MS : LIMIT_MS });
    } catch (error) {
      if (!isRecord(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      shortUntil = performance.now() + SHORT_FOR_MS;
      return undefined;
    } finally {
      context.work = undefined;
    }
  };
}
