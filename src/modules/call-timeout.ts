// Limits the time that a tool's handler may take for one call. Every source of tools sets `timeoutMs` on a tool or on
// its toolset, and `Invocation` applies it here. So the time starts after any wait for approval or for a turn.
import type { ExtraParts } from './extra.js';

export const TIMED_OUT = Symbol('timed out');

/**
 * Calls `handler` with a signal that also aborts after `timeoutMs`. At that point it resolves to `TIMED_OUT`, whether or
 * not the handler stops.
 */
export async function callWithTimeout<Result>(
  timeoutMs: number,
  parts: ExtraParts,
  handler: (parts: ExtraParts) => Promise<Result>,
): Promise<Result | typeof TIMED_OUT> {
  const controller = new AbortController();
  const deadline = performance.now() + timeoutMs;
  const getTimeLeftMs = () => Math.min(deadline - performance.now(), parts.getTimeLeftMs?.() ?? Infinity);

  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<typeof TIMED_OUT>((resolve) => {
    timer = setTimeout(() => {
      // This comes before the abort, so that it wins over the error with which the handler reacts.
      resolve(TIMED_OUT);
      controller.abort(
        new DOMException(`The call did not finish in time (timeoutMs is ${timeoutMs}).`, 'TimeoutError'),
      );
    }, timeoutMs);
  });

  // The listener outlives the call, because work that a handler leaves behind must also stop when the run ends.
  const onAbort = () => {
    clearTimeout(timer);
    controller.abort(parts.signal.reason);
  };
  if (parts.signal.aborted) onAbort();
  else parts.signal.addEventListener('abort', onAbort);

  try {
    return await Promise.race([timeout, handler({ ...parts, signal: controller.signal, getTimeLeftMs })]);
  } finally {
    clearTimeout(timer);
  }
}
