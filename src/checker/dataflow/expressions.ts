// Interprets expressions: `evaluate` returns the values that an expression may have, and applies its side effects.
import type * as TS from 'typescript';
import { type Access, isAccess, isAnyCast, unwrap } from '../ast.js';
import { ts } from '../toolchain.js';
import type { Analysis, Branches } from './analysis.js';
import { type Call, callEach, defineClass, getArgumentsFrom, getClosure } from './functions.js';
import {
  evaluateArrayLiteral,
  evaluateIterable,
  evaluateObjectLiteral,
  getSingleName,
  readProperty,
} from './objects.js';
import { evaluateBinary, evaluateUnary } from './operators.js';
import { isResultPart } from './result-part.js';
import type { Expectation } from './usages.js';
import {
  BIGINT,
  isNullish,
  isObject,
  isUnknown,
  NULL,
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

/** When called on an unknown value, these methods may change any collection that has escaped. */
const MUTATING_METHODS = /^(push|unshift|splice|fill|sort|reverse|shift|pop|set|add|apply)$/;

/** Sets compare values by identity, so each literal must have the same value in every pass. */
const literalValues = new WeakMap<TS.Node, Primitive>();

function evaluateLiteral(node: TS.Node): Primitive | undefined {
  const cached = literalValues.get(node);
  if (cached) return cached;
  let value: Primitive | undefined;
  if (ts.isStringLiteralLike(node)) value = { kind: 'string', literal: node.text, literalNode: node };
  else if (ts.isNumericLiteral(node)) value = { kind: 'number', literal: Number(node.text), literalNode: node };
  else if (node.kind === ts.SyntaxKind.TrueKeyword) value = { kind: 'boolean', literal: true, literalNode: node };
  else if (node.kind === ts.SyntaxKind.FalseKeyword) value = { kind: 'boolean', literal: false, literalNode: node };
  else if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.MinusToken) {
    const { operand } = node;
    if (ts.isNumericLiteral(operand)) value = { kind: 'number', literal: -Number(operand.text), literalNode: node };
  }
  if (value) literalValues.set(node, value);
  return value;
}

export function evaluate(analysis: Analysis, expression: TS.Expression): Values {
  const node = unwrap(expression);
  if (ts.isIdentifier(node)) return analysis.readVariable(node);
  if (isAccess(node)) return evaluateAccess(analysis, node).values;
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) return evaluateCall(analysis, node);
  const literal = evaluateLiteral(node);
  if (literal) return [literal];
  if (ts.isBinaryExpression(node)) return evaluateBinary(analysis, node);
  if (ts.isAwaitExpression(node)) {
    analysis.usages.awaits.add(node);
    return analysis.heap.unwrapPromises(evaluate(analysis, node.expression));
  }
  if (ts.isObjectLiteralExpression(node)) return [evaluateObjectLiteral(analysis, node)];
  if (ts.isArrayLiteralExpression(node)) return [evaluateArrayLiteral(analysis, node)];
  if (ts.isArrowFunction(node) || ts.isFunctionExpression(node)) return [getClosure(node, analysis.frame)];
  if (ts.isClassExpression(node)) return defineClass(analysis, node);
  if (ts.isSpreadElement(node)) return evaluateIterable(analysis, node.expression);
  if (ts.isExpressionWithTypeArguments(node)) return evaluate(analysis, node.expression);
  if (ts.isConditionalExpression(node)) {
    const { mayBeTrue, mayBeFalse } = evaluateCondition(analysis, node.condition);
    return union(
      mayBeTrue ? evaluateAlternative(analysis, node.whenTrue) : [],
      mayBeFalse ? evaluateAlternative(analysis, node.whenFalse) : [],
    );
  }
  if (ts.isTemplateExpression(node)) {
    for (const span of node.templateSpans) evaluateOperand(analysis, span.expression, 'text');
    return [STRING];
  }
  if (ts.isTaggedTemplateExpression(node)) return evaluateTaggedTemplate(analysis, node);
  if (ts.isYieldExpression(node)) return evaluateYield(analysis, node);
  if (node.kind === ts.SyntaxKind.ThisKeyword) return evaluateThis(analysis);
  if (node.kind === ts.SyntaxKind.NullKeyword) return [NULL];
  if (ts.isBigIntLiteral(node)) return [BIGINT];
  if (ts.isOmittedExpression(node)) return [UNDEFINED];
  return evaluateUnary(analysis, node) ?? [UNKNOWN];
}

/** Evaluates an expression, and records which kind of value its position expects. */
export function evaluateOperand(analysis: Analysis, node: TS.Expression, expected: Expectation): Values {
  return analysis.recordOperand(node, evaluate(analysis, node), expected);
}

export function evaluateCondition(analysis: Analysis, condition: TS.Expression): Branches {
  return analysis.branch(evaluateOperand(analysis, condition, 'condition'));
}

/** Evaluates an expression that could serve as a fallback, and records its values in `Usages.alternatives`. */
export function evaluateAlternative(analysis: Analysis, node: TS.Expression): Values {
  const values = evaluate(analysis, node);
  analysis.usages.alternatives.set(node, union(analysis.usages.alternatives.get(node) ?? [], values));
  return values;
}

function evaluateTaggedTemplate(analysis: Analysis, node: TS.TaggedTemplateExpression): Values {
  const spans = ts.isTemplateExpression(node.template) ? node.template.templateSpans : [];
  const args = [[UNKNOWN], ...spans.map((span) => evaluate(analysis, span.expression))];
  const call: Call = { site: node, thisValues: [UNKNOWN], args, extraArgs: [UNDEFINED] };
  return callEach(analysis, evaluate(analysis, node.tag), call);
}

function evaluateYield(analysis: Analysis, { expression, asteriskToken }: TS.YieldExpression): Values {
  const { heap, frame } = analysis;
  const yielded = expression ? (asteriskToken ? evaluateIterable : evaluate)(analysis, expression) : [UNDEFINED];
  // An async generator awaits what it yields, and a plain one does not. Both possibilities are kept.
  heap.add(frame.functionFrame.yielded, union(yielded, heap.unwrapPromises(yielded)));
  return [UNKNOWN];
}

function evaluateThis(analysis: Analysis): Values {
  let frame = analysis.frame.functionFrame;
  while (frame.parent && ts.isArrowFunction(frame.node)) frame = frame.parent.functionFrame;
  return frame.thisValues.size > 0 ? [...frame.thisValues] : [UNKNOWN];
}

/** Returns the property names that `a.b` or `a[b]` may use, or `undefined` unless all of them are known. */
export function evaluateAccessKey(analysis: Analysis, node: Access): string[] | undefined {
  if (ts.isPropertyAccessExpression(node)) return [node.name.text];
  return toPropertyNames(evaluateOperand(analysis, node.argumentExpression, 'text'));
}

function evaluateAccess(
  analysis: Analysis,
  node: Access,
  isCalled = false,
): { owners: Values; name: string | undefined; values: Values } {
  let owners = evaluate(analysis, node.expression);
  const names = evaluateAccessKey(analysis, node);
  if (node.questionDotToken) analysis.recordTest(owners);
  if (isCalled && analysis.tracesResults && names?.every((name) => Object.hasOwn(Array.prototype, name))) {
    owners = owners.map((owner) => (isResultPart(owner) ? analysis.heap.viewAsArray(owner) : owner));
  }
  const values = readProperty(analysis, { node, ownerNode: node.expression }, owners, names);
  const mayShortCircuit = ts.isOptionalChain(node) && owners.some(isNullish);
  // With a cast to `any`, the script claims a field that is not declared. Such a field may hold anything.
  const isUndeclaredField = isAnyCast(node.expression) && values.every(isNullish);
  return {
    owners,
    name: getSingleName(names),
    values: union(values, mayShortCircuit ? [UNDEFINED] : [], isUndeclaredField ? [UNKNOWN] : []),
  };
}

function evaluateCall(analysis: Analysis, node: TS.CallExpression | TS.NewExpression): Values {
  const { heap } = analysis;
  const target = unwrap(node.expression);
  const method = isAccess(target) ? evaluateAccess(analysis, target, true) : undefined;
  const callees = analysis.recordOperand(target, method?.values ?? evaluate(analysis, target), 'function');
  const shortCircuit = ts.isOptionalChain(node) && callees.some(isNullish) ? [UNDEFINED] : [];
  if (shortCircuit.length === callees.length && shortCircuit.length > 0) return shortCircuit;
  const receiver = isAccess(target) ? target.expression : undefined;
  const call: Call = {
    site: node,
    receiver,
    thisValues: method?.owners ?? [UNKNOWN],
    ...evaluateArguments(analysis, node.arguments ?? []),
  };

  if (ts.isNewExpression(node)) {
    return unionMap(callees, (callee) => {
      // The instance of an old-style constructor inherits from a prototype, whose members are not tracked.
      const isPlainFunction = isObject(callee) && callee.closure && !ts.isClassLike(callee.closure.node);
      const instance = isPlainFunction ? [heap.markOpen(analysis.allocate(node, 'object', 'instance'))] : [];
      heap.escape(instance);
      return union(withoutNullish(callEach(analysis, [callee], { ...call, thisValues: instance })), instance);
    });
  }
  if (method?.owners.some(isUnknown) && MUTATING_METHODS.test(method.name ?? '')) {
    heap.appendToUnknown(method.name === 'apply' ? [UNKNOWN] : getArgumentsFrom(call, 0));
  }
  if (method?.name === undefined || method.owners.length === 1) {
    return union(callEach(analysis, callees, call), shortCircuit);
  }
  // With several possible receivers, each one's method is called with only that receiver as `this`.
  const { name } = method;
  const isOneOfSeveral = withoutNullish(callees).length > 1;
  const callOn = (owner: Value) =>
    callEach(analysis, heap.read(owner, name) ?? [], { ...call, thisValues: [owner], isOneOfSeveral });
  return union(unionMap(method.owners, callOn), shortCircuit);
}

function evaluateArguments(
  analysis: Analysis,
  nodes: readonly TS.Expression[],
): Pick<Call, 'args' | 'extraArgs' | 'argumentNodes'> {
  const args = nodes.map((argument) => evaluate(analysis, argument));
  const spreadIndex = nodes.findIndex(ts.isSpreadElement);
  if (spreadIndex < 0) return { args, extraArgs: [UNDEFINED], argumentNodes: nodes };
  return {
    // The positions of the arguments from the first spread onwards are not known.
    args: args.slice(0, spreadIndex),
    extraArgs: union(...args.slice(spreadIndex), [UNDEFINED]),
    argumentNodes: nodes.slice(0, spreadIndex),
  };
}
