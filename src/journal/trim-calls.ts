// Shrinks a run's calls to what a retry needs. However much data a run moved, the store must have room for the fact
// that its writes were made.
import type { Json } from '../../sandbox/json.js';
import type { Limits } from '../core/limits.js';
import { findFairShare } from '../util/fair-share.js';
import { runAsSlice } from '../util/time-slicer.js';
import type { CallState } from './call-state.js';
import { measureStoredBytes } from './serialize-entry.js';
import { computeFingerprint } from './write-history.js';

/** One third of a record is for the earlier attempts' calls, one for the run's own, and one for its journal or result. */
const SHARE_OF_RECORD = 1 / 3;

/**
 * Returns copies of the calls that fit in their share of `maxStoredBytes`. Every call is kept, because a retry's policy
 * needs to know what was read. Only writes keep their outputs, and the largest inputs and outputs are dropped first.
 */
export async function trimCalls(calls: readonly CallState[], limits: Readonly<Limits>): Promise<CallState[]> {
  const measure = (value: Json | undefined) => (value === undefined ? 0 : measureStoredBytes(value));
  const measured = [];
  for (const call of calls) {
    // The output of a reused write is already kept with the call that made it.
    const output = call.write && !call.reused ? call.output : undefined;
    const inputBytes = (await measure(call.input)) + (await measure(call.sent));
    measured.push({ call, output, inputBytes, outputBytes: await measure(output) });
  }
  const sizes = measured.flatMap(({ inputBytes, outputBytes }) => [inputBytes, outputBytes]);
  const maxBytes = findFairShare(limits.maxStoredBytes * SHARE_OF_RECORD, sizes);

  const trimmed: CallState[] = [];
  for (const { call, output, inputBytes, outputBytes } of measured) {
    let copy: CallState = { ...call, output };
    if (inputBytes > maxBytes) {
      const fingerprint = call.droppedInputFingerprint ?? (await runAsSlice(() => computeFingerprint(call)));
      copy = { ...copy, input: null, sent: undefined, droppedInputFingerprint: fingerprint };
    }
    if (outputBytes > maxBytes) copy = { ...copy, output: undefined, outputDropped: true };
    trimmed.push(copy);
  }
  return trimmed;
}
