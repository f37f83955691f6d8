// Untrusted (guest). Builds the `scripts` global. A saved script runs in its caller's isolate, so its calls are the run's
// own. The host validates its input and its result, because that is where the schemas are.
import { toJson } from '../json.js';
import { type GuestScript, VALIDATION_OVERHEAD_BYTES } from '../protocol.js';
import { parse, report, stringify } from './bridge.js';
import { evaluate } from './builtins.js';
import { countSentText } from './calls.js';
import { markAsSavedScriptError } from './errors.js';
import { trackPromise } from './unhandled-rejections.js';

type Part = 'input' | 'output';

/** A direct `eval` sees the variables around it. That gives each call of a saved script an `input` of its own. */
const LOADER = '(function (input) { return eval(arguments[1]); })';

const NativePromise = Promise;
const pending: Record<number, ((isValid: boolean, text: string) => void) | undefined> = Object.create(null);
let lastId = 0;

export let validationsInFlight = 0;

export function createScripts(saved: GuestScript[]): object {
  const load = evaluate(LOADER) as (input: unknown, code: string) => () => unknown;

  async function call(script: GuestScript, given: unknown): Promise<unknown> {
    const callSite = new Error();
    try {
      const input = await validate(script, 'input', given === undefined ? {} : given);
      return await validate(script, 'output', await load(input, `${script.code}\n//# sourceURL=saved`)());
    } catch (error) {
      markAsSavedScriptError(error, script.name, callSite);
      throw error;
    }
  }

  const scripts = Object.create(null);
  for (const script of saved) scripts[script.name] = (input: unknown) => trackPromise(call(script, input));
  return Object.freeze(scripts);
}

/** Returns a JSON copy of the value. If the script has a schema for it, the copy is what the schema made of it. */
function validate({ name, validates }: GuestScript, part: Part, value: unknown): unknown {
  const text = stringify(toJson(value, part === 'input' ? 'input' : 'result')) ?? '';
  if (!validates[part]) return parseValue(text);
  countSentText(text, VALIDATION_OVERHEAD_BYTES);
  report({ type: 'validate', id: lastId + 1, script: name, part }, text);
  const id = ++lastId;
  validationsInFlight++;
  return new NativePromise((resolve, reject) => {
    pending[id] = (isValid, reply) => (isValid ? resolve(parseValue(reply)) : reject(new TypeError(reply)));
  });
}

const parseValue = (text: string): unknown => (text === '' ? undefined : parse(text));

/** `text` is the JSON of the valid value, or what is wrong with it. */
export function settleValidation(id: number, isValid: boolean, text: string): void {
  const settle = pending[id];
  if (!settle) return;
  delete pending[id];
  validationsInFlight--;
  settle(isValid, text);
}
