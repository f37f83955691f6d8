// Interprets unary and binary operators.
import type * as TS from 'typescript';
import { getOrCreate } from '../../util/memoize.js';
import { getOperator, isAccess, isAssignment, unwrap } from '../ast.js';
import { ts } from '../toolchain.js';
import type { Analysis } from './analysis.js';
import { assign } from './assignments.js';
import { evaluate, evaluateAccessKey, evaluateAlternative } from './expressions.js';
import {
  BIGINT,
  BOOLEAN,
  evaluateEquality,
  evaluatePredicate,
  FALSE,
  isNullish,
  isObject,
  isUnknown,
  mayBeFalsy,
  mayBeTruthy,
  NUMBER,
  type Primitive,
  STRING,
  toPropertyNames,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Value,
  type Values,
  withoutNullish,
} from './values.js';

/** The results of `typeof`. Each exists once, because sets compare values by identity. */
const TYPE_NAMES = new Map<string, Primitive>(
  ['string', 'number', 'boolean', 'bigint', 'undefined', 'function', 'object'].map((literal) => [
    literal,
    { kind: 'string', literal },
  ]),
);

const getTypeName = (value: Value) =>
  isUnknown(value) ? STRING : (TYPE_NAMES.get(value.kind) ?? TYPE_NAMES.get('object') ?? STRING);

const negate = (values: Values) =>
  evaluatePredicate(values, (value) => (mayBeTruthy(value) && mayBeFalsy(value) ? undefined : mayBeFalsy(value)));

const getNumericResult = (operands: Values) =>
  operands.some(({ kind }) => kind === 'bigint') ? [NUMBER, BIGINT] : [NUMBER];

/** Returns `undefined` if `node` is not a unary expression. */
export function evaluateUnary(analysis: Analysis, node: TS.Expression): Values | undefined {
  if (ts.isTypeOfExpression(node)) {
    const operand = unwrap(node.expression);
    // `typeof` may be applied to a name that does not exist, so that name is not recorded as unknown.
    const isMissing = ts.isIdentifier(operand) && !analysis.findSymbol(operand) && !analysis.hasGlobal(operand.text);
    const values = isMissing ? [UNDEFINED] : analysis.recordTest(evaluate(analysis, operand));
    return unionMap(values, (value) => [getTypeName(value)]);
  }
  if (ts.isVoidExpression(node)) {
    evaluate(analysis, node.expression);
    return [UNDEFINED];
  }
  if (ts.isDeleteExpression(node)) {
    evaluateDelete(analysis, unwrap(node.expression));
    return BOOLEAN;
  }
  if (!ts.isPrefixUnaryExpression(node) && !ts.isPostfixUnaryExpression(node)) return undefined;
  const values = evaluate(analysis, node.operand);
  if (node.operator === ts.SyntaxKind.ExclamationToken) {
    return negate(analysis.recordOperand(node.operand, values, 'condition'));
  }
  const result = getNumericResult(analysis.recordOperand(node.operand, values, 'number'));
  const isUpdate = node.operator === ts.SyntaxKind.PlusPlusToken || node.operator === ts.SyntaxKind.MinusMinusToken;
  if (isUpdate) assignUpdated(analysis, node.operand, values, result);
  return result;
}

/** Stores the result of `++`, `+=` or the like. A missing field is not created, so its read is still reported. */
function assignUpdated(analysis: Analysis, target: TS.Expression, before: Values, after: Values): void {
  if (!isAccess(unwrap(target)) || withoutNullish(before).length > 0) assign(analysis, target, after);
}

function evaluateDelete(analysis: Analysis, target: TS.Expression): void {
  if (!isAccess(target)) return;
  const owners = evaluate(analysis, target.expression);
  const names = evaluateAccessKey(analysis, target);
  for (const owner of owners) {
    if (isUnknown(owner)) analysis.heap.write(owner, names?.[0], []);
    if (!isObject(owner)) continue;
    for (const name of names ?? analysis.heap.listFieldNames(owner)) {
      if (analysis.heap.readOwn(owner, name)) analysis.heap.define(owner, name, [UNDEFINED]).createdAt = Infinity;
    }
  }
}

/** Returns the booleans that `key in owner` may produce. It is never certainly true, as a field may not be set yet. */
export function evaluateHasProperty(analysis: Analysis, owners: Values, key: Values): Values {
  const names = toPropertyNames(key);
  for (const name of names ?? [])
    analysis.recordTest(unionMap(owners, (owner) => analysis.heap.read(owner, name) ?? []));
  return evaluatePredicate(owners, (owner) =>
    names?.every((name) => !analysis.heap.read(owner, name)) ? false : undefined,
  );
}

export function evaluateBinary(analysis: Analysis, node: TS.BinaryExpression): Values {
  const token = getOperator(node) ?? '';
  if (token === '=') {
    const values = evaluateAlternative(analysis, node.right);
    assign(analysis, node.left, values, node.right);
    return values;
  }
  const operator = isAssignment(node) ? token.slice(0, -1) : token;
  if (operator === '&&' || operator === '||' || operator === '??') return evaluateLogical(analysis, node, operator);
  // `#name in object` has no value on its left.
  const left = ts.isPrivateIdentifier(node.left) ? [UNKNOWN] : evaluate(analysis, node.left);
  const result = applyOperator(analysis, node, operator, left, evaluate(analysis, node.right));
  if (isAssignment(node)) assignUpdated(analysis, node.left, left, result);
  return result;
}

function evaluateLogical(analysis: Analysis, node: TS.BinaryExpression, operator: '&&' | '||' | '??'): Values {
  const left = analysis.recordTest(evaluateAlternative(analysis, node.left));
  const isMissing = (value: Value) => (isUnknown(value) ? undefined : isNullish(value));
  const { mayBeTrue, mayBeFalse } = analysis.branch(operator === '??' ? evaluatePredicate(left, isMissing) : left);
  const kept = operator === '??' ? withoutNullish(left) : left.filter(operator === '&&' ? mayBeFalsy : mayBeTruthy);
  if (!(operator === '||' ? mayBeFalse : mayBeTrue)) return kept;
  const right = evaluateAlternative(analysis, node.right);
  if (isAssignment(node)) assign(analysis, node.left, right, node.right);
  return union(kept, right);
}

function applyOperator(
  analysis: Analysis,
  node: TS.BinaryExpression,
  operator: string,
  left: Values,
  right: Values,
): Values {
  const recordOperands = (expected: 'number' | 'comparable' | 'text') =>
    union(analysis.recordOperand(node.left, left, expected), analysis.recordOperand(node.right, right, expected));
  switch (operator) {
    case ',':
      return right;
    case 'in':
      return evaluateHasProperty(analysis, right, left);
    case 'instanceof':
      return evaluatePredicate(analysis.recordTest(left), (value) =>
        isUnknown(value) || isObject(value) ? undefined : false,
      );
    case '==':
    case '===':
    case '!=':
    case '!==': {
      const isStrict = operator.length === 3;
      analysis.usages.comparisons.push({ node, left, right, isStrict });
      analysis.recordTest(union(left, right));
      const isEqual = evaluateEquality(left, right, isStrict);
      return operator.startsWith('!') ? negate(isEqual) : isEqual;
    }
    case '<':
    case '<=':
    case '>':
    case '>=': {
      // A string that is compared with a number or a Date is converted to a number.
      const isNumeric = (side: Values) =>
        side.length > 0 && side.every(({ kind }) => kind === 'number' || kind === 'date');
      analysis.recordTest(recordOperands(isNumeric(left) || isNumeric(right) ? 'number' : 'comparable'));
      return [left, right].some((side) => side.length === 1 && side[0] === UNDEFINED) ? [FALSE] : BOOLEAN;
    }
    case '+':
      recordOperands('text');
      analysis.usages.additions.push({ node, left, right });
      return add(node, withoutNullish(left), withoutNullish(right));
    default:
      return getNumericResult(recordOperands('number'));
  }
}

/** Sets compare values by identity, so each addition must have the same string in every pass. */
const additionStrings = new WeakMap<TS.Node, Primitive>();

/** Whether a value is a number, or a string that only `+` has made of one. */
export const isNumberOrSum = (value: Value) => value.kind === 'number' || 'additionNode' in value;

function add(node: TS.Node, left: Values, right: Values): Values {
  const hasSideOf = (test: (value: Value) => boolean) =>
    [left, right].some((side) => side.length > 0 && side.every(test));
  const operands = union(left, right);
  const isMeantAsText = operands.some((value) => value === STRING) || hasSideOf(isStringLiteral);
  const text =
    hasSideOf(isNumberOrSum) && !isMeantAsText
      ? getOrCreate(additionStrings, node, (): Primitive => ({ kind: 'string', additionNode: node }))
      : STRING;
  if (hasSideOf(({ kind }) => kind === 'string')) return [text];
  return operands.every(({ kind }) => kind === 'number') ? [NUMBER] : [text, ...getNumericResult(operands)];
}

const isStringLiteral = (value: Value) => value.kind === 'string' && 'literalNode' in value;
