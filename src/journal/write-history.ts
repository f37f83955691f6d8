// Keeps a retry from repeating a write. It remembers the writes of earlier attempts, and finds the one that a new call
// would repeat. It also hands out idempotency keys, so that the same write has the same key in every attempt.

import type { Tool } from '../modules/toolset.js';
import { toCanonicalJson } from '../util/canonical-json.js';
import { sha256 } from '../util/hash.js';
import { runAsSlice } from '../util/time-slicer.js';
import { type CallState, isNewWrite, parseCallId } from './call-state.js';

/** What a retry inherits from the attempts before it. */
export interface RetryContext {
  /** The secret from which idempotency keys are derived. Unlike the run's id and its seed, nobody ever sees it. */
  salt: string;
  /** Every attempt has the same random seed and start time, so that a generated id or date is the same in each. */
  seed: string;
  startTime: number;
  earlierCalls: CallState[];
}

export interface WriteMatch {
  /** The key that the call must use. */
  idempotencyKey: string;
  /** The write of an earlier attempt that the call would repeat. */
  earlier?: CallState | undefined;
  /** `earlier` may have been a read, and a write has come since. Its result can be neither reused nor safely fetched again. */
  isStale?: boolean;
}

interface EarlierWrite {
  call: CallState;
  /** The fingerprint of its input after validation. `call.fingerprint` is of the input as sent. */
  validatedFingerprint: string;
  /** The index of the latest call of this run that was matched to it. */
  matchedIndex?: number;
  /** Where it stands in the earlier attempts' calls, at the last time that one of them made or reused it. */
  position: number;
}

/** Stored runs hold these digests, so the way that they are computed must not change. */
function digest(...parts: (string | number)[]): string {
  return sha256(parts.join('\n')).slice(0, 32);
}

export function computeFingerprint({ module, tool, input }: Pick<CallState, 'module' | 'tool' | 'input'>): string {
  return digest(toCanonicalJson([module, tool, input]));
}

export class WriteHistory {
  /** The earlier writes that happened, or may have, by idempotency key. */
  readonly #writes = new Map<string, EarlierWrite>();
  /** How many calls of this run have had each fingerprint. */
  readonly #occurrences = new Map<string, number>();

  /** For each module, the position in the earlier calls at which the last attempt to make a new write to it began. */
  readonly #lastWritingAttempt = new Map<string, number>();

  private constructor(
    private readonly salt: string,
    private readonly calls: readonly CallState[],
  ) {}

  /** `calls` is the run's own list of calls, which grows as it runs. It is not empty if the run is being resumed. */
  static async create({ salt, earlierCalls }: RetryContext, calls: readonly CallState[]): Promise<WriteHistory> {
    const history = new WriteHistory(salt, calls);
    const writes = history.#writes;
    // Finished writes are added first. They are the better match, and they replace an 'unknown' with the same key.
    for (const effect of ['done', 'unknown']) {
      for (const call of earlierCalls) {
        if (!call.write || call.effect !== effect || writes.has(call.idempotencyKey)) continue;
        const validatedFingerprint = call.droppedInputFingerprint ?? (await runAsSlice(() => computeFingerprint(call)));
        writes.set(call.idempotencyKey, { call, validatedFingerprint, position: 0 });
      }
    }
    let attemptStart = 0;
    for (const [position, call] of earlierCalls.entries()) {
      // Each attempt numbers its calls from 1.
      if (parseCallId(call.id) <= parseCallId(earlierCalls[position - 1]?.id ?? 'c0')) attemptStart = position;
      if (isNewWrite(call)) history.#lastWritingAttempt.set(call.module, attemptStart);
      const write = writes.get(call.idempotencyKey);
      if (write && call.effect === 'done') write.position = position;
    }
    for (const [index, call] of calls.entries()) {
      history.nextIdempotencyKey(call.fingerprint);
      const write = writes.get(call.idempotencyKey);
      if (write && call.matchesEarlierWrite) write.matchedIndex = index;
    }
    return history;
  }

  /** Returns the key for a new call. Identical calls within one run get different keys, in a repeatable order. */
  nextIdempotencyKey(fingerprint: string): string {
    const occurrence = (this.#occurrences.get(fingerprint) ?? 0) + 1;
    this.#occurrences.set(fingerprint, occurrence);
    return digest(this.salt, fingerprint, occurrence);
  }

  /**
   * Finds the earlier write that a validated call would repeat. Each earlier write matches one call at a time.
   * Inputs match if they were the same as sent, so that a generated default makes no difference. They also match if
   * they are the same after validation, so that spelling out a default makes none, except to a remote tool.
   */
  match(call: CallState, index: number, tool: Tool, repeat: boolean | undefined): WriteMatch {
    let { idempotencyKey } = call;
    if (!call.write || this.#writes.size === 0) return { idempotencyKey };
    if (call.matchesEarlierWrite) return { idempotencyKey, earlier: this.#writes.get(idempotencyKey)?.call };

    const validatedFingerprint = tool.remote ? undefined : computeFingerprint(call);
    const mayBeRead = tool.remote && tool.annotations.readOnlyHint === undefined && !tool.annotations.destructiveHint;
    let stale: WriteMatch | undefined;
    for (const [key, write] of this.#writes) {
      const sameInput =
        write.call.fingerprint === call.fingerprint || write.validatedFingerprint === validatedFingerprint;
      if (!sameInput || this.#isMatched(write)) continue;
      if (mayBeRead && repeat !== false && this.#isOutdated(write, index)) {
        stale ??= { idempotencyKey: key, earlier: write.call, isStale: true };
        continue;
      }
      write.matchedIndex = index;
      return { idempotencyKey: key, earlier: write.call };
    }
    if (stale && !repeat) return stale;
    // This is a new write. With an earlier write's key, the tool's API would drop it as a duplicate.
    while (this.#writes.has(idempotencyKey)) idempotencyKey = digest(this.salt, idempotencyKey);
    return { idempotencyKey };
  }

  /**
   * Whether the module was written to between an earlier call and the call at `index` that repeats it. Writes that
   * followed it in its own attempt do not count, unless this run has moved one before it. Otherwise a script that is
   * simply run again could reuse nothing.
   */
  #isOutdated({ call: earlier, position }: EarlierWrite, index: number): boolean {
    if (earlier.effect !== 'done') return false;
    if ((this.#lastWritingAttempt.get(earlier.module) ?? 0) > position) return true;
    return this.calls.slice(0, index).some((call) => {
      if (call.module !== earlier.module) return false;
      return call.reused ? (this.#writes.get(call.idempotencyKey)?.position ?? 0) > position : isNewWrite(call);
    });
  }

  /** A call that fails without acting gives up its match, so the script's next try meets the same earlier write. */
  #isMatched({ matchedIndex }: EarlierWrite): boolean {
    return matchedIndex !== undefined && this.calls[matchedIndex]?.matchesEarlierWrite === true;
  }
}
