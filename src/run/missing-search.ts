// Searches a run's real results along the paths of its script's analysis, within a fixed budget.
import { isRecord, type Json } from '../../sandbox/json.js';
import { ANALYSIS_VERSION, type ResultPath, type ScriptAnalysis, type Step } from '../compile/protocol.js';
import type { RunState } from '../journal/run-state.js';
import { listKeys } from '../modules/large-json/known-keys.js';

/** The host's thread is shared, so all the searches for one run visit at most this many values. */
const MAX_VISITS = 250_000;

export function readAnalysis({ journal }: RunState): ScriptAnalysis | undefined {
  const analysis = journal.script.analysis as ScriptAnalysis | undefined;
  return analysis?.version === ANALYSIS_VERSION ? analysis : undefined;
}

/** `undefined` stands for a field that its object lacks. */
type Visitor = (value: Json | undefined) => boolean;

export class ResultSearch {
  #visitsLeft = MAX_VISITS;

  constructor(private readonly run: RunState) {}

  /** Whether a search was cut short. Its answer, and that of any later search, is then `false` whatever the data. */
  get isExhausted(): boolean {
    return this.#visitsLeft < 0;
  }

  /** Whether any value at this path, in the tool's successful results, passes the test. */
  some({ module, tool, steps }: ResultPath, test: Visitor): boolean {
    return this.run.calls.some((call) => {
      const { output } = call;
      if (--this.#visitsLeft < 0 || call.tool !== tool || call.module !== module || output === undefined) return false;
      return !(isRecord(output) && output.success === false) && this.#visit(output, steps, 0, test);
    });
  }

  #visit(value: Json | undefined, steps: readonly Step[], depth: number, test: Visitor): boolean {
    const step = steps[depth];
    if (step === undefined) return test(value);
    if (value === undefined) return false;
    if (typeof step === 'string') {
      if (step === 'length' && (typeof value === 'string' || Array.isArray(value))) return test(value.length);
      return (
        isRecord(value) && this.#visit(Object.hasOwn(value, step) ? value[step] : undefined, steps, depth + 1, test)
      );
    }
    for (const member of this.#listMembers(value, step.each)) {
      if (--this.#visitsLeft < 0) return false;
      if (this.#visit(member, steps, depth + 1, test)) return true;
    }
    return false;
  }

  #listMembers(value: Json, each: Exclude<Step, string>['each']): readonly Json[] {
    if (Array.isArray(value)) return value;
    if (each === 'flatten') return [value];
    if (!isRecord(value)) return [];
    const names = this.listKeys(value);
    if (each === 'member') return names.map((name) => value[name] as Json);
    // This is what the guest's `toList` does with an object.
    const [first, second] = names.filter((name) => name !== 'success');
    if (first === undefined) return [];
    return first === 'result' && second === undefined ? this.#listMembers(value.result as Json, 'flatten') : [value];
  }

  /** Lists an object's keys, and counts them against the budget. */
  listKeys(object: object): string[] {
    const keys = this.isExhausted ? [] : listKeys(object);
    this.#visitsLeft -= keys.length;
    return keys.slice(0, MAX_VISITS).filter((key) => Object.hasOwn(object, key));
  }
}
