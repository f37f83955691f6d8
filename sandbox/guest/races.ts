// Untrusted (guest). Notes which calls lose a `Promise.race` or a `Promise.any`, so that the run need not wait for them.
// The host decides which of them to give up.
// Any other call that nothing awaits is waited for, as the script may go on to write once it has the result.
import { markAsLost, takeRecentCalls } from './calls.js';
import { define } from './define.js';
import { getCallId } from './unhandled-rejections.js';

const { apply } = Reflect;
const { then } = Promise.prototype;

export function installRaces(): void {
  for (const name of ['race', 'any'] as const) {
    const native = Promise[name] as (entries: unknown) => Promise<unknown>;
    define(Promise, {
      [name](this: unknown, given: Iterable<unknown>) {
        if (typeof given?.[Symbol.iterator] !== 'function') return apply(native, this, [given]);
        const entries = [...given];
        const recent = takeRecentCalls();
        const named = entries.flatMap((entry) => getCallId(entry) ?? []);
        // The promise of an async function does not show what it waits for. That is a call which it has just made.
        const ids = named.length > 0 ? named : recent;
        const onWon = (value: unknown) => {
          markAsLost(ids, ids === named);
          return value;
        };
        const onFailed = (error: unknown) => {
          markAsLost(ids, ids === named);
          throw error;
        };
        return apply(then, apply(native, this, [entries]), [onWon, onFailed]);
      },
    });
  }
}
