// Names the tool's field when a script fails because a nullable or optional field had no value.
import { printToolAddress } from '../../declarations/index.js';
import { formatSteps, type NullableUse, type ResultPath } from '../compile/protocol.js';
import type { RunError } from '../core/result.js';
import type { CallState } from '../journal/call-state.js';
import type { RunState } from '../journal/run-state.js';
import { ResultSearch, readAnalysis } from './missing-search.js';

/** The errors that V8 throws for the use of null or undefined as an object or a list. */
const USED_MISSING_VALUE =
  /TypeError: (?:Cannot (?:read|destructure|convert undefined or null)|.* is not iterable|Spread syntax)/;

/**
 * Adds the tool's field to an error, if the analysis has a use that fits the error and a real result had no value there.
 * `failedCall` is the call whose error the script threw.
 */
export function explainMissingValue(error: RunError, run: RunState, failedCall?: CallState): RunError {
  const uses = readAnalysis(run)?.nullableUses.filter((use) => fitsError(use, error, failedCall)) ?? [];
  // If the error says that it met null, an absent field is not the cause, and the other way round.
  const met = /properties of (null|undefined)|is (NaN)/.exec(error.message);
  const candidates = met ? [met[1] === 'null' ? null : undefined] : [null, undefined];
  const search = new ResultSearch(run);
  for (const source of uses.flatMap(({ sources }) => sources)) {
    for (const missing of candidates) {
      if (!search.some(source, (value) => value === missing)) continue;
      return { ...error, message: `${error.message.replace(/\.$/, '')}. ${describeSource(source, missing)}` };
    }
  }
  return error;
}

function fitsError(use: NullableUse, { line = 0, message }: RunError, failedCall: CallState | undefined): boolean {
  if (use.isArithmetic) return message.includes(' is NaN, which JSON cannot hold');
  if (line < use.firstLine || line > use.lastLine) return false;
  if (use.input) {
    const isRefusedInput = failedCall?.error?.reason === 'invalid_input' && failedCall.tool === use.input.tool;
    return isRefusedInput && message.includes(`${use.input.path}:`);
  }
  const property = /\(reading '(.*)'\)/.exec(message)?.[1];
  const isOtherProperty = property !== undefined && use.property !== undefined && use.property !== property;
  return !failedCall && USED_MISSING_VALUE.test(message) && !isOtherProperty;
}

function describeSource({ module, tool, steps }: ResultPath, missing: null | undefined): string {
  const result = `result of ${printToolAddress(module, tool)}`;
  const place = steps.length > 0 ? `\`${formatSteps(steps)}\` in the ${result}` : `The ${result}`;
  return `${place} ${missing === null ? 'was null' : 'is optional, and was absent'}. Test it first, or give it a default.`;
}
