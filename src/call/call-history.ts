// Answers the policy's questions about what came before a call. Each answer builds on the last one, so a policy that
// asks at every call does not go through the whole run each time.
import type { CallRecord } from '../core/result.js';
import { type Source, toSourceKey } from '../core/sources.js';
import { type CallState, isFinished, isSource, toCallRecord } from '../journal/call-state.js';
import type { RunState } from '../journal/run-state.js';

export class CallHistory {
  /** The records of the calls that the run inherited, and then of its own. */
  #records: CallRecord[] | undefined;
  /** The calls that were unfinished when their records were made, by their index in the run. */
  readonly #unfinished = new Map<number, CallState>();
  /** Each tool that has answered the script, with the step in which the script got its first answer. */
  readonly #sources = new Map<string, Source & { step: number }>();
  #eventsRead = 0;

  constructor(private readonly run: RunState) {}

  /** Lists the calls that the run inherited, and its own calls before the one at `index`. */
  listCallsBefore(index: number): CallRecord[] {
    const { calls, retry } = this.run;
    const inherited = retry.earlierCalls.length;
    this.#records ??= retry.earlierCalls.map(toCallRecord);
    const records = this.#records;
    const refresh = (position: number) => {
      const call = calls[position] as CallState;
      records[inherited + position] = toCallRecord(call);
      if (isFinished(call)) this.#unfinished.delete(position);
      else this.#unfinished.set(position, call);
    };
    for (const [position, call] of this.#unfinished) if (calls[position] !== call) refresh(position);
    while (records.length < inherited + index) refresh(records.length - inherited);
    return records.slice(0, inherited + index);
  }

  /** Lists the tools whose results or errors had reached the script when it made a call. */
  listScriptSources({ step: callStep = Number.POSITIVE_INFINITY }: CallState): Source[] {
    const { calls, journal } = this.run;
    for (const { type, id } of journal.events.slice(this.#eventsRead)) {
      // Step 1 is the script's start, so the event at index 0 is step 2.
      const step = this.#eventsRead++ + 2;
      const call = type === 'resolve' || type === 'reject' ? calls[id - 1] : undefined;
      if (!call || !isSource(call) || this.#sources.has(toSourceKey(call))) continue;
      this.#sources.set(toSourceKey(call), { module: call.module, tool: call.tool, step });
    }
    return [...this.#sources.values()].flatMap(({ step, ...source }) => (step <= callStep ? source : []));
  }
}
