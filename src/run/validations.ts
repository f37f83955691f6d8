// TRUSTED. Validates the inputs and results of a run's saved scripts. Each answer goes into the journal, so a replay
// gets the same one, whatever the schema does by then.
import { toJson } from '../../sandbox/json.js';
import { type Report, VALIDATION_OVERHEAD_BYTES } from '../../sandbox/protocol.js';
import type { CallContext } from '../call/call-context.js';
import { chargeMemory, checkPayload } from '../call/payload-limits.js';
import type { SavedScripts } from '../catalogue/saved-scripts.js';
import type { StoredScript } from '../journal/environment.js';
import { appendEvent } from '../journal/journal.js';
import { fromJsonSchema } from '../schema/json-schema/index.js';
import { describeIssues, type Schema } from '../schema/schema.js';
import { getOrCreate } from '../util/memoize.js';
import { runAsSlice } from '../util/time-slicer.js';

interface ValidationContext extends Pick<CallContext, 'run' | 'permit' | 'runEnd'> {
  savedScripts: SavedScripts | undefined;
}

export class Validations {
  /** The ids that are answered or under way. A replayed script asks about each of them again. */
  readonly #known = new Set<number>();
  #pending = 0;

  constructor(
    private readonly context: ValidationContext,
    private readonly onAnswered: () => void,
  ) {
    for (const { type, id } of context.run.journal.events)
      if (type === 'valid' || type === 'invalid') this.#known.add(id);
  }

  get hasPending(): boolean {
    return this.#pending > 0;
  }

  /** Throws `RunFailure` if the value breaks one of the run's limits. */
  start(report: Report<'validate'>): void {
    const { run, permit, runEnd } = this.context;
    if (this.#known.has(report.id)) return;
    const script = run.journal.environment?.scripts?.find(({ name }) => name === report.script);
    if (!script) throw new Error('it named a saved script that the run does not have');
    checkPayload(report.text, 'maxToolInputBytes', run, permit);
    this.#known.add(report.id);
    this.#pending++;
    this.#answer(report, script).catch((failure: unknown) => runEnd.abort(failure));
  }

  async #answer(report: Report<'validate'>, script: StoredScript): Promise<void> {
    const { run, permit, runEnd, savedScripts } = this.context;
    const answer = await runAsSlice(() => (runEnd.signal.aborted ? undefined : validate(report, script, savedScripts)));
    if (!answer || runEnd.signal.aborted) return;
    chargeMemory(answer.text.length + VALIDATION_OVERHEAD_BYTES, run, permit);
    appendEvent(run.journal, answer.type, report.id, answer.text);
    this.#pending--;
    this.onAnswered();
  }
}

/** Never rejects. */
async function validate(
  { part, text }: Report<'validate'>,
  stored: StoredScript,
  current: SavedScripts | undefined,
): Promise<{ type: 'valid' | 'invalid'; text: string }> {
  const root = part === 'input' ? 'input' : 'result';
  try {
    const value: unknown = text === '' ? undefined : JSON.parse(text);
    const result = (await findSchemas(stored, current)[part]?.validate(value)) ?? { value };
    if (result.issues) return { type: 'invalid', text: `Invalid ${root}. ${describeIssues(root, result.issues)}` };
    return { type: 'valid', text: JSON.stringify(toJson(result.value, root)) ?? '' };
  } catch {
    // The schema's own code threw. Its message is the host's, and may be private.
    return { type: 'invalid', text: `The ${root} could not be validated, because its schema failed.` };
  }
}

type Schemas = Record<'input' | 'output', Schema | undefined>;

const storedSchemas = new WeakMap<StoredScript, Schemas>();

/** If the host has changed or removed the script since the run began, the run goes by the JSON Schemas that it stored. */
function findSchemas(stored: StoredScript, current: SavedScripts | undefined): Schemas {
  const { name, version, inputSchema, outputSchema } = stored;
  const defined = current?.byName.get(name);
  if (defined?.version === version) return defined;
  return getOrCreate(storedSchemas, stored, () => ({
    input: inputSchema === undefined ? undefined : fromJsonSchema(inputSchema, 'input'),
    output: outputSchema === undefined ? undefined : fromJsonSchema(outputSchema, 'input'),
  }));
}
