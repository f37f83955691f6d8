// Untrusted (guest). Waits for a script to finish, and reports its return value and state.
// A script is finished when it has returned and no call is in flight. Its value is converted to JSON only then.
import { NotJsonError, toJson } from '../json.js';
import { limits, reportExceeded, reportFinal, requestFinish, stringify } from './bridge.js';
import { abandonLostCalls, neededCalls } from './calls.js';
import { reportThrown, truncateField } from './errors.js';
import { validationsInFlight } from './saved-scripts.js';
import { findUnhandledRejection } from './unhandled-rejections.js';

/** Maps each promise inside the return value or the state to what it resolved to. */
const promiseResults = new Map<unknown, unknown>();
let returned: { value: unknown } | undefined;

/** Runs `work`, and keeps its result as the script's return value. */
export async function awaitReturn(work: () => unknown): Promise<void> {
  try {
    returned = { value: await work() };
    requestFinishIfDone();
  } catch (error) {
    reportThrown(error);
  }
}

const isWaiting = () => neededCalls > 0 || validationsInFlight > 0;

export function requestFinishIfDone(): void {
  if (returned && !isWaiting()) requestFinish();
}

/**
 * Converts the return value and the state to JSON, and reports them. The worker calls this at the end of a step, when
 * no promise callback is queued. If either contains promises, this awaits them and then asks to be called again.
 */
export function finish(): void {
  if (!returned || isWaiting()) return;
  const { value } = returned;
  const unresolved: Promise<unknown>[] = [];
  const replacePromise = (part: unknown): [unknown] | undefined => {
    if (!(part instanceof Promise)) return undefined;
    if (!promiseResults.has(part)) unresolved.push(part);
    return [promiseResults.get(part)];
  };

  try {
    const valueText = stringify(toJson(value, 'result', replacePromise)) ?? '';
    const stateText = stringify(toJson((globalThis as { state?: unknown }).state, 'state', replacePromise)) ?? 'null';
    // A getter or a toJSON may have called a tool during the conversion.
    if (isWaiting()) return;
    if (unresolved.length === 0) {
      if (!abandonLostCalls()) reportReturned(valueText, stateText);
      return;
    }
    returned = undefined;
    void awaitReturn(async () => {
      await Promise.all(unresolved.map(async (promise) => promiseResults.set(promise, await promise)));
      return value;
    });
  } catch (error) {
    if (!(error instanceof NotJsonError)) reportThrown(error);
    else reportFinal({ type: 'unreturnable', message: truncateField(error.message), tooDeep: error.tooDeep });
  }
}

function reportReturned(valueText: string, stateText: string): void {
  const unhandled = findUnhandledRejection();
  if (unhandled) reportThrown(unhandled.reason, false);
  else if (valueText.length > limits.maxReturnBytes) reportExceeded('maxReturnBytes');
  else if (stateText.length > limits.maxStateBytes) reportExceeded('maxStateBytes');
  else reportFinal({ type: 'returned' }, `${valueText}\n${stateText}`);
}
