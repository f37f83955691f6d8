// Untrusted (guest). Finds failed tool calls that the script never handled.
// isolated-vm cannot do this: it reports unhandled rejections at the end of each step and then forgets them, although
// the script may attach a handler in a later step.
const { apply, setPrototypeOf } = Reflect;
const NativePromise = Promise;
const { then } = Promise.prototype;

const handled = new WeakSet<object>();
/** For the promise of a tool call, and for each promise that is chained from it, the id of that call. */
const callIds = new WeakMap<object, number>();
/** For each call, how many handlers its promise and those chained from it have had. */
const handlerCounts: Record<number, number | undefined> = Object.create(null);
const rejections: { promise: object; reason: unknown }[] = [];

/** Records that a handler was attached. It is a subclass because `await` does not call `then` on a plain promise. */
class WatchedPromise<T> extends Promise<T> {
  static override get [Symbol.species]() {
    return NativePromise;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then(...handlers: unknown[]): Promise<never> {
    handled.add(this);
    const callId = callIds.get(this);
    if (callId) handlerCounts[callId] = countHandlers(callId) + 1;
    return trackPromise(apply(then, this, handlers), callId);
  }
}

/** Tracks whether this promise, or any promise chained from it, is rejected with no handler. */
export function trackPromise<T>(promise: Promise<T>, callId?: number): Promise<T> {
  if (callId) callIds.set(promise, callId);
  apply(then, promise, [undefined, (reason: unknown) => handled.has(promise) || rejections.push({ promise, reason })]);
  setPrototypeOf(promise, WatchedPromise.prototype);
  return promise;
}

export const getCallId = (promise: unknown) => callIds.get(promise as object);

export const countHandlers = (callId: number) => handlerCounts[callId] ?? 0;

export function findUnhandledRejection(): { reason: unknown } | undefined {
  return rejections.find(({ promise }) => !handled.has(promise));
}
