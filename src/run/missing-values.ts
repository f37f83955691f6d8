// Names the tool's field when a script fails because a nullable or optional field had no value.
import { printToolAddress } from '../../declarations/index.js';
import { formatSteps, type NullableUse } from '../compile/protocol.js';
import type { RunError } from '../core/result.js';
import type { CallState } from '../journal/call-state.js';
import type { RunState } from '../journal/run-state.js';
import { ResultSearch, readAnalysis } from './missing-search.js';

/** The errors that V8 throws for the use of null or undefined as an object or a list. */
const USED_MISSING_VALUE =
  /TypeError: (?:Cannot (?:read|destructure|convert undefined or null)|.* is not iterable|Spread syntax)/;

/**
 * Returns the sentences to add to the error, if the analysis has a use at its line and a real result had no value there.
 * `failedCall` is the call whose error the script threw.
 */
export function explainMissingValue(
  run: RunState,
  { line = 0, message }: RunError,
  failedCall: CallState | undefined,
): string | undefined {
  const property = /\(reading '(.*)'\)/.exec(message)?.[1];
  const isCause = (use: NullableUse) => {
    if (use.input)
      return (
        failedCall?.error?.reason === 'invalid_input' &&
        failedCall.tool === use.input.tool &&
        message.includes(`${use.input.path}:`)
      );
    return (
      !failedCall &&
      USED_MISSING_VALUE.test(message) &&
      (property === undefined || use.property === undefined || use.property === property)
    );
  };
  const search = new ResultSearch(run);
  const uses = readAnalysis(run)?.nullableUses ?? [];
  for (const { sources } of uses.filter((use) => use.firstLine <= line && line <= use.lastLine && isCause(use))) {
    for (const source of sources) {
      for (const missing of [null, undefined]) {
        // If the error says which of the two it met, the other one is not the cause.
        if (message.includes(`properties of ${missing === null ? 'undefined' : 'null'}`)) continue;
        if (!search.some(source, (value) => value === missing)) continue;
        const tool = printToolAddress(source.module, source.tool);
        const place =
          source.steps.length > 0
            ? `\`${formatSteps(source.steps)}\` in the result of ${tool}`
            : `The result of ${tool}`;
        return `${place} ${missing === null ? 'was null' : 'is optional, and was absent'}. Test it first, or use ?. and ??.`;
      }
    }
  }
  return undefined;
}
