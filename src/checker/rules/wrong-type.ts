// Reports a value that is used as something it is not, such as an object in arithmetic or in a `for...of` loop.
import type { Heap } from '../dataflow/heap.js';
import type { Expectation } from '../dataflow/usages.js';
import type { Value } from '../dataflow/values.js';
import { type InvalidOperand, isArrayOf, isDateString, isPlainObject } from './events/invalid-operands.js';
import { describeKinds, printDeclarations, quoteCode } from './helpers/format.js';
import { isUntypedResultValue } from './helpers/origins.js';
import type { Rule } from './helpers/rule.js';
import { explainRecordUsedAsArray, PARSE_DATE_HINT, suggestPath, suggestResultField } from './helpers/suggestions.js';

const messages = {
  wrongType: (code: string, actual: string, expected: string) => `${code} is ${actual}, not ${expected}.`,
};

/**
 * How a message names each expectation, and which kind of field it suggests using instead of the whole object.
 * Only a promise can fail the expectations that are left out, and `missing_await` reports that.
 */
const EXPECTATIONS: Partial<Record<Expectation, { description: string; fieldKind?: Value['kind'] }>> = {
  number: { description: 'a number', fieldKind: 'number' },
  comparable: { description: 'a number or a string', fieldKind: 'number' },
  text: { description: 'a number or a string' },
  iterable: { description: 'a list', fieldKind: 'array' },
  function: { description: 'a function' },
};

export const wrongType: Rule = {
  code: 'wrong_type',
  onInvalidOperand(operand, { heap, usages }) {
    const { node, values, expected, severity } = operand;
    const expectation = EXPECTATIONS[expected];
    if (operand.needsAwait || !expectation) return [];

    const method = expected === 'function' ? usages.reads.find((read) => read.node === node) : undefined;
    const recordMessage = method && explainRecordUsedAsArray(heap, method);
    if (recordMessage)
      return [{ node, severity, message: recordMessage, declaration: printDeclarations(method.owners) }];

    const actual = values.every((value) => isArrayOf(value, isPlainObject))
      ? 'a list of objects'
      : describeKinds(values);
    const hint = buildHint(operand, heap, expectation.fieldKind);
    const message = messages.wrongType(quoteCode(node), actual, expectation.description) + hint;
    return [{ node, severity, message, declaration: printDeclarations(values), cause: { nodes: [node], values } }];
  },
};

function buildHint({ node, value, values }: InvalidOperand, heap: Heap, fieldKind: Value['kind'] | undefined): string {
  if (isDateString(value)) return PARSE_DATE_HINT;
  if (values.some(isUntypedResultValue)) return suggestResultField(node);
  const field = heap
    .listFieldNames(value)
    .find((name) => heap.read(value, name)?.some(({ kind }) => kind === fieldKind));
  return field === undefined ? '' : suggestPath(node, [field]);
}
