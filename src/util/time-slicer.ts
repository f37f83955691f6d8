// Spreads long work over several turns of the event loop, so that it cannot block the host.
import { performance } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** It waits twice, because the first immediate may run in this same turn, before any timer or I/O. */
const waitForTurn = () => nextTurn().then(() => nextTurn());

/** Work that can be interrupted. It yields wherever the event loop may run, and returns its result. */
export type Steps<Result> = Generator<void, Result, void>;

/** New work runs without a break for this long, so that only very large values ever make a call wait. */
const FIRST_SLICE_MS = 100;

/** Less time than this is carried over to the next turn, which spares small calls the cost of scheduling a reset. */
const MIN_RESET_MS = 1;

/** The time that work run through this file has taken in this turn of the event loop. All runs share it, as they share the thread. */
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

/** Like `runAsSlice`, but also waits afterwards if the turn is used up. Use it before code that does not wait by itself. */
export async function runAsLastSlice<Result>(work: () => Result): Promise<Result> {
  const result = await runAsSlice(work);
  return runAsSlice(() => result);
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
