// Spreads long work over several turns of the event loop, so that it cannot block the host.
import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** It waits twice, because the first immediate may run in this same turn, before any timer or I/O. */
const waitForTurn = () => nextTurn().then(() => nextTurn());

/** Spreads work over several turns of the event loop, so that a script with much data cannot block the host. */
export class TimeSlicer {
  #spentMs = 0;
  #yielding: Promise<void> | undefined;

  /** Runs `work`, after yielding if the current slice is used up. Only its time before its first await is counted. */
  async run<T>(work: () => T | Promise<T>): Promise<T> {
    while (this.#yielding) await this.#yielding;
    return this.runNow(work);
  }

  /** Like `run`, but also yields afterwards if need be. Use it for the last piece, so that the caller starts a fresh slice. */
  async finish<T>(work: () => T): Promise<T> {
    const result = await this.run(work);
    return this.run(() => result);
  }

  /** Runs `work` at once and counts its time. It is for work that cannot wait. */
  runNow<T>(work: () => T): T {
    const startedAt = performance.now();
    const result = work();
    this.#spentMs += performance.now() - startedAt;
    if (this.#spentMs > SLICE_MS) {
      this.#spentMs = 0;
      this.#yielding ??= waitForTurn().then(() => {
        this.#yielding = undefined;
      });
    }
    return result;
  }
}

/** Work that can be interrupted. It yields wherever the event loop may run, and returns its result. */
export type Steps<Result> = Generator<void, Result, void>;

/** New work runs without a break for this long, so that only very large values ever make a call wait. */
const FIRST_SLICE_MS = 100;

/** Less time than this is carried over to the next turn, which spares small calls the cost of scheduling a reset. */
const MIN_RESET_MS = 1;

/** The time that `runInSlices` has taken in this turn of the event loop. All runs share it, as they share the thread. */
let spentInTurnMs = 0;
let lastTurnInQueue: Promise<void> = Promise.resolve();

/**
 * Runs `steps` to their end, and lets the event loop run whenever this turn's time is used up. Work that fits in the
 * turn is done synchronously. Work that does not takes turns with all other such work.
 */
export function runInSlices<Result>(steps: Steps<Result>): Result | Promise<Result> {
  const finished = runSlice(steps, FIRST_SLICE_MS);
  return finished ? finished.value : runLaterSlices(steps);
}

/** Runs work that cannot be interrupted, such as a validator, in a turn that still has time for it. */
export function runAsSlice<Result>(work: () => Result): Result | Promise<Result> {
  return spentInTurnMs < FIRST_SLICE_MS ? runCharged(work) : joinQueue().then(() => runCharged(work));
}

/** Runs `steps` to their end with no break. It is for work that cannot wait. */
export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Resolves in a turn that is the caller's own, after those of all work that was waiting before it. */
function joinQueue(): Promise<void> {
  lastTurnInQueue = lastTurnInQueue.then(waitForTurn);
  return lastTurnInQueue;
}

async function runLaterSlices<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    await joinQueue();
    const finished = runSlice(steps, spentInTurnMs + SLICE_MS);
    if (finished) return finished.value;
  }
}

/** Takes steps until the turn's time reaches `untilMs`. Returns `undefined` if there are more. */
function runSlice<Result>(steps: Steps<Result>, untilMs: number): { value: Result } | undefined {
  while (spentInTurnMs < untilMs) {
    const step = runCharged(() => steps.next());
    if (step.done) return step;
  }
  return undefined;
}

/** Runs work that cannot wait, and counts its time, so that the work which follows it waits for another turn. */
export function runCharged<Result>(work: () => Result): Result {
  const startedAt = performance.now();
  try {
    return work();
  } finally {
    chargeTurn(performance.now() - startedAt);
  }
}

function chargeTurn(ms: number): void {
  const needsReset = spentInTurnMs < MIN_RESET_MS && spentInTurnMs + ms >= MIN_RESET_MS;
  spentInTurnMs += ms;
  if (!needsReset) return;
  void nextTurn().then(() => {
    spentInTurnMs = 0;
  });
}
