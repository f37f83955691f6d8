// Reports a value in a tool's input that has the wrong type, is outside an enum, or breaks a number's constraints.
import { getLiteral, type Value } from '../dataflow/values.js';
import { describeRequirement, type InputMismatch } from './events/input-mismatches.js';
import { describeKind, describeTypes, formatList, formatLiteral } from './helpers/format.js';
import { isUntypedResultValue } from './helpers/origins.js';
import type { Rule } from './helpers/rule.js';
import { findSimilarName, suggestName, suggestResultField } from './helpers/suggestions.js';

const messages = {
  invalid: (requirement: string, actual: string) => `${requirement}, not ${actual}.`,
};

export const invalidArgument: Rule = {
  code: 'invalid_argument',
  onInputMismatch(mismatch) {
    // A promise is reported by `missing_await`.
    if (!('value' in mismatch) || mismatch.value.kind === 'promise') return [];
    const { value } = mismatch;
    const literal = getLiteral(value);
    const expected = describeExpected(mismatch);
    const isOutsideEnum = mismatch.kind === 'wrong-literal' && typeof literal === 'string';
    const similarLiteral = isOutsideEnum ? findSimilarName(literal, mismatch.allowed.map(String)) : undefined;
    const hint = isUntypedResultValue(value) ? suggestResultField(mismatch.node) : suggestName(similarLiteral);
    const message = messages.invalid(describeRequirement(mismatch, expected), describeActual(value, expected)) + hint;
    return [{ ...mismatch.report, message }];
  },
};

function describeExpected(mismatch: Extract<InputMismatch, { value: Value }>): string {
  if (mismatch.kind === 'broken-constraint')
    return mismatch.constraint === 'integer' ? 'an integer' : mismatch.constraint;
  if (mismatch.kind === 'wrong-literal' && mismatch.value.kind === 'boolean') return formatList(mismatch.allowed);
  return describeTypes(mismatch.typeRef.resolve());
}

function describeActual(value: Value, expected: string): string {
  const literal = getLiteral(value);
  if (literal === undefined) return describeKind(value);
  // "a number, not '5'" is easy to misread, so a string is named as one unless the expected values are strings too.
  const prefix = value.kind === 'string' && !expected.includes("'") ? 'the string ' : '';
  return prefix + formatLiteral(literal);
}
