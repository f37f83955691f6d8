// A time limit for synchronous work. V8 can stop anything, a regular expression included, on behalf of node:vm.
import { type Context, createContext, Script } from 'node:vm';
import { isRecord } from '../../../sandbox/json.js';

const USUAL = { ms: 100, msPerMb: 250 };
/** After an overrun the limit is shorter for a while, so that repeating the call costs the host less. */
const WARY = { ms: 10, msPerMb: 100 };
const WARY_FOR_MS = 10_000;
const MAX_ATTEMPTS = 4;

let runner: { context: Context; script: Script } | undefined;

export class Deadline {
  #waryUntil = 0;

  /** Gives `undefined` for work that was stopped. It may be stopped anywhere, and started again. */
  run<T>(work: () => T, bytes: number): T | undefined {
    const { ms, msPerMb } = performance.now() < this.#waryUntil ? WARY : USUAL;
    const limitMs = Math.ceil(ms + (msPerMb * bytes) / 1e6);
    const start = process.cpuUsage();
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const result = within(limitMs * attempt, work);
      if (result !== undefined) return result;
      // On a busy machine the time may have gone to other processes.
      const { user, system } = process.cpuUsage(start);
      if ((user + system) / 1000 >= limitMs * 0.75) break;
    }
    this.#waryUntil = performance.now() + WARY_FOR_MS;
    return undefined;
  }
}

function within<T>(timeout: number, work: () => T): T | undefined {
  runner ??= { context: createContext(), script: new Script('work()') };
  const { context, script } = runner;
  context.work = work;
  try {
    return script.runInContext(context, { timeout, displayErrors: false });
  } catch (error) {
    if (isRecord(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    context.work = undefined;
  }
}
