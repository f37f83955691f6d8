// Finds the code that goes wrong if a nullable or optional part of a tool's result has no value.
// It does not ask whether the script tests the value first.
import type * as TS from 'typescript';
import type { Path } from '../../../../sandbox/json.js';
import { getOperator, getOutermostWrapper, isAccess } from '../../ast.js';
import type { Operand, ToolCall } from '../../dataflow/usages.js';
import { isNullish, isObject, isPrimitive, type Value, type Values } from '../../dataflow/values.js';
import { isAny, type TypeRef } from '../../declared-types.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from '../helpers/context.js';
import { isWrittenIntoText } from '../helpers/use-patterns.js';

export interface NullableUse {
  /** The expression or pattern that holds the value. */
  node: TS.Node;
  /** The `null` or `undefined` that a tool's declaration allows there. */
  values: Values;
  /** What happens without a value. */
  outcome: 'throws' | 'text' | 'number' | 'date' | 'input';
  /** The property that the code reads from the value. */
  property?: string;
  /** The call that sends the value, and the path in its input. */
  input?: { call: ToolCall; path: Path };
}

/** A tool's input may be recursive. */
const MAX_INPUT_DEPTH = 4;

/** The type of an index signature also has `undefined`, but only because some named field is optional. */
const isMissingToolValue = (value: Value) =>
  isPrimitive(value) &&
  value.toolType !== undefined &&
  (value.kind === 'null' || (isNullish(value) && value.toolType.optional === true));

export function findNullableUses(context: RuleContext): NullableUse[] {
  const { reads, operands, toolCalls } = context.usages;
  const uses: NullableUse[] = [];
  for (const { node, ownerNode, owners, name } of reads) {
    const values = owners.filter(isMissingToolValue);
    if (values.length === 0 || (isAccess(node) && node.questionDotToken)) continue;
    uses.push({ node: ownerNode ?? node.parent, values, outcome: 'throws', property: name });
  }
  for (const operand of operands) {
    const missing = operand.values.filter(isMissingToolValue);
    const outcome = missing.length > 0 ? findOutcome(context, operand) : undefined;
    // In arithmetic, null counts as 0, which is usually what the script wants.
    const values = outcome === 'number' ? missing.filter(({ kind }) => kind === 'undefined') : missing;
    if (outcome && values.length > 0) uses.push({ node: operand.node, values, outcome });
  }
  for (const call of toolCalls) {
    const typeRef = call.tool.type?.call?.input;
    if (typeRef) uses.push(...findInInput(call, call.input, typeRef, []));
  }
  return uses;
}

function findOutcome(context: RuleContext, { node, expected }: Operand): NullableUse['outcome'] | undefined {
  const outer = getOutermostWrapper(node);
  const { parent } = outer;
  const callee = ts.isCallOrNewExpression(parent) ? parent.expression.getText() : '';
  // `new Set(null)` and `new Map(null)` are empty.
  if (expected === 'iterable') return ts.isNewExpression(parent) ? undefined : 'throws';
  if (expected === 'awaited') {
    return (isAccess(parent) && !parent.questionDotToken) || callee.startsWith('Object.') ? 'throws' : undefined;
  }
  if (expected === 'text' && isWrittenIntoText(context, node)) return 'text';
  if (callee === 'Date') return 'date';
  return callee.startsWith('Math.') || /^[-+*/%]=?$/.test(getOperator(parent) ?? '') ? 'number' : undefined;
}

/** Finds the fields that the script wrote into a tool's input, and whose type does not allow them to be missing. */
function findInInput(call: ToolCall, inputs: Values, typeRef: TypeRef, path: Path): NullableUse[] {
  const [type, otherType] = typeRef.resolve().filter(({ kind }) => kind === 'object');
  if (type?.kind !== 'object' || otherType || path.length === MAX_INPUT_DEPTH) return [];
  return inputs.filter(isObject).flatMap(({ fields }) =>
    [...fields].flatMap(([name, { values: held, expression, mayBeOverwritten }]) => {
      const fieldType = type.fields.get(name);
      if (!fieldType || isAny(fieldType) || !expression || mayBeOverwritten) return [];
      const isRefused = (value: Value) => !fieldType.resolve().some(({ kind }) => kind === value.kind);
      const values = [...held].filter((value) => isMissingToolValue(value) && isRefused(value));
      const input = { call, path: [...path, name] };
      const nested = findInInput(call, [...held], fieldType, input.path);
      return values.length > 0 ? [{ node: expression, values, outcome: 'input' as const, input }, ...nested] : nested;
    }),
  );
}
