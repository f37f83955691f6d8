// Recognises a guarded read: the script reads a field that does not exist, but works correctly without it.
// `result.data ?? result.orders` is guarded, because it falls back to real data. `result.data ?? []` is not: the result
// would always be empty, and nobody would notice.
import type * as TS from 'typescript';
import { collectNodes, contains, getOperator, getOutermostWrapper, isAccess, unwrap } from '../../ast.js';
import { isNullish, isObject, mayBeFalsy, mayBeTruthy, TRUE, type Value } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import { containsToolData, isScriptLiteral } from './origins.js';
import {
  expandOptionalChain,
  expandPresenceTest,
  findTargetParameter,
  findTargetVariable,
  getOtherOperand,
  hasOperator,
  isComparison,
  isDereferenced,
  isEquality,
  isFallback,
  isNegation,
  isTreatedAsOptional,
} from './use-patterns.js';

/** Testing for a failure field that a tool never returns is harmless: its absence correctly means "no failure". */
export const FAILURE_NAME = /^(is_?|has_?)?(err|errors?|error_?(message|code)|failed|failure|warnings?)$/i;

export const SUCCESS_NAME = /^(success|ok)$/;

/**
 * Whether the script works without the missing field `name`, which it reads at `node`. If the read `isLikelyTypo`,
 * a test for the field's presence is not enough, and the script must have a fallback.
 */
export function isGuardedRead(context: RuleContext, node: TS.Node, name: string, isLikelyTypo: boolean): boolean {
  const parameter = findTargetParameter(context, node);
  const defaultValue = findDefault(parameter ?? node);
  if (defaultValue && (SUCCESS_NAME.test(name) || mayHoldData(context, defaultValue))) return true;
  const variable = parameter && ts.isIdentifier(parameter.name) ? parameter.name : findTargetVariable(node);
  if (!variable) return isGuardedUse(context, node, name, isLikelyTypo);

  // The value goes into a variable or a parameter, so the uses of that variable decide.
  const uses = context.findReferences(variable).filter((use) => context.usages.variableReads.has(use));
  // This case is `let name = a.nickname; if (!name) name = a.name`.
  const isReassigned = context.findAssignments(variable).some(({ right }) => mayHoldData(context, right));
  if (isReassigned && uses[0] && isTreatedAsOptional(uses[0])) return true;
  if (uses.every((use) => isGuardedUse(context, use, variable.text, isLikelyTypo))) return true;
  return parameter !== undefined && isGuardedUse(context, node, name, isLikelyTypo);
}

function isGuardedUse(context: RuleContext, node: TS.Node, name: string, isLikelyTypo: boolean): boolean {
  const chain = expandOptionalChain(node);
  const { parent } = chain;
  return (
    (ts.isTypeOfExpression(parent) && !(isLikelyTypo && isEquality(parent.parent))) ||
    (!isDereferenced(node) && hasEnclosingFallback(context, node)) ||
    isFailureTest(chain, name) ||
    hasEquivalentTest(context, chain) ||
    isInCandidateList(context, chain) ||
    (!isLikelyTypo && isRedundantCondition(context, node)) ||
    hasFallbackOrGuard(context, node, name, isLikelyTypo)
  );
}

/** Walks out through the `||`, `??` and `&&` around a read, to find a fallback or a test that guards its use. */
function hasFallbackOrGuard(context: RuleContext, node: TS.Node, name: string, isLikelyTypo: boolean): boolean {
  const usesField = (code: TS.Node | undefined) =>
    code !== undefined &&
    collectNodes(code).some(
      (inner) => (ts.isMemberName(inner) || ts.isStringLiteralLike(inner)) && inner.text === name,
    );

  let guardsRightOperand = false;
  for (let outer = expandPresenceTest(node); ; outer = expandPresenceTest(outer.parent)) {
    const { parent } = outer;
    if (ts.isBinaryExpression(parent) && isFallback(parent)) {
      const others = listFallbackOperands(parent).filter((operand) => !contains(operand, node));
      if (others.some((operand) => mayHoldData(context, operand))) return true;
    } else if (ts.isBinaryExpression(parent) && hasOperator(parent, '&&')) {
      guardsRightOperand ||= outer === parent.left && usesField(parent.right);
    } else if (ts.isConditionalExpression(parent) && parent.condition === outer) {
      const branches = [parent.whenTrue, parent.whenFalse];
      const isSpread = ts.isSpreadAssignment(getOutermostWrapper(parent).parent);
      const hasFallback = branches.some((branch) => mayHoldData(context, branch));
      return branches.some(usesField) && (hasFallback || (isSpread && !isLikelyTypo));
    } else if (ts.isIfStatement(parent)) {
      // `if (!a.b) return a.c` also guards the statements that follow it.
      const usesOtherField =
        isAccess(node) && isNegation(outer) && parent.thenStatement.getText().includes(`${node.expression.getText()}.`);
      const following =
        usesOtherField && ts.isBlock(parent.parent)
          ? parent.parent.statements.filter(({ pos }) => pos >= parent.end)
          : [];
      const isNullCheck = isEquality(outer) && outer === expandOptionalChain(node).parent;
      return (
        !isLikelyTypo && (isNullCheck || [parent.thenStatement, parent.elseStatement, ...following].some(usesField))
      );
    } else {
      // These cases are `{ ...(a.b && { b: a.b }) }` and the statement `a.b && use(a.b)`.
      return guardsRightOperand && !isLikelyTypo && (ts.isSpreadAssignment(parent) || ts.isExpressionStatement(parent));
    }
  }
}

/** Whether a possible fallback may be something other than a constant. */
function mayHoldData({ usages }: RuleContext, node: TS.Node): boolean {
  const isConstant = (value: Value) =>
    isObject(value) ? !containsToolData(value) : isNullish(value) || isScriptLiteral(value);
  return usages.alternatives.get(node)?.some((value) => !isConstant(value)) ?? false;
}

/** Returns `a`, `b` and `c` when given `a ?? b ?? c`. */
function listFallbackOperands(node: TS.Expression): TS.Expression[] {
  const inner = unwrap(node);
  if (!ts.isBinaryExpression(inner) || !isFallback(inner)) return [node];
  return [inner.left, inner.right].flatMap(listFallbackOperands);
}

/** Matches a test that assumes success, such as `r.success !== false`, `r.ok ?? true` or `r.status === 'error'`. */
function isFailureTest(node: TS.Node, name: string): boolean {
  const { parent } = node;
  if (!ts.isBinaryExpression(parent)) return false;
  const other = getOtherOperand(parent, node);
  if (name === 'status') return isEquality(parent) && ts.isStringLiteralLike(other) && FAILURE_NAME.test(other.text);
  if (!SUCCESS_NAME.test(name)) return false;
  return isEquality(parent) ? other.kind === ts.SyntaxKind.FalseKeyword : other.kind === ts.SyntaxKind.TrueKeyword;
}

/** Matches `a.state === 'paid' || a.status === 'paid'`, where the same test of another field may be true. */
function hasEquivalentTest({ usages }: RuleContext, node: TS.Node): boolean {
  const { parent } = node;
  if (!isEquality(parent)) return false;
  const whole = ts.findAncestor(parent, (outer) => !isFallback(outer.parent));
  if (!whole || !ts.isExpression(whole)) return false;
  const isEquivalent = (other: TS.Expression) =>
    isEquality(other) && other !== parent && other.right.getText() === parent.right.getText();
  const mayBeTrue = (other: TS.Node) => usages.alternatives.get(other)?.includes(TRUE);
  return listFallbackOperands(whole).some((other) => isEquivalent(other) && mayBeTrue(other));
}

/**
 * Matches `!page.next || page.hasMore === false`, where the missing field changes nothing and a real field decides.
 * That is accepted for a flag, or for an extra reason to end a loop. Any other comparison selects data, which the
 * script would silently lose.
 */
function isRedundantCondition({ usages }: RuleContext, node: TS.Node): boolean {
  const test = expandPresenceTest(node);
  const { parent } = test;
  const isCompared = ts.isBinaryExpression(parent) && (isComparison(parent) || hasOperator(parent, '??'));
  const comparison = isCompared ? parent : undefined;
  const operand = comparison ? expandPresenceTest(comparison) : test;
  const operator = getOperator(operand.parent);
  if (operator !== '&&' && operator !== '||') return false;
  const mayDecide = usages.alternatives.get(operand)?.some(operator === '||' ? mayBeTruthy : mayBeFalsy);
  if (mayDecide) return false;

  const whole = ts.findAncestor(operand, (outer) => getOperator(outer.parent) !== operator) ?? operand;
  const mayGoEitherWay = (other: TS.Node) =>
    [mayBeTruthy, mayBeFalsy].every((mayBe) => usages.alternatives.get(other)?.some(mayBe));
  const isFlag = !comparison || /^(true|false)$/.test(getOtherOperand(comparison, test).getText());
  return (
    (isFlag || isLoopExit(whole)) && collectNodes(whole, (inner) => hasOperator(inner, operator)).some(mayGoEitherWay)
  );
}

/** Whether a condition belongs to a loop, or to an `if` that holds a `break`. */
function isLoopExit({ parent }: TS.Node): boolean {
  if (!ts.isIfStatement(parent)) return ts.isIterationStatement(parent, false);
  return collectNodes(parent.thenStatement).some(ts.isBreakStatement);
}

/** Matches `[a.nickname, a.name].find(Boolean)`, which takes the first value that is present. */
function isInCandidateList(context: RuleContext, node: TS.Node): boolean {
  const { parent: list } = node;
  if (!ts.isArrayLiteralExpression(list) || !ts.isPropertyAccessExpression(list.parent)) return false;
  return list.parent.name.text === 'find' && list.elements.some((element) => mayHoldData(context, element));
}

/** Matches `[a.first, a.last].join('') || a.name`, where a tool's string is the fallback of a larger expression. */
function hasEnclosingFallback({ usages }: RuleContext, node: TS.Node): boolean {
  const isToolString = (value: Value) => value.kind === 'string' && containsToolData(value);
  const fallback = ts.findAncestor(node, (outer) => {
    if (ts.isStatement(outer) || ts.isFunctionLike(outer)) return 'quit';
    if (!ts.isBinaryExpression(outer) || !isFallback(outer) || !contains(outer.left, node)) return false;
    return usages.alternatives.get(outer.right)?.some(isToolString) ?? false;
  });
  return fallback !== undefined;
}

/** Returns the default of a parameter, or of an element of a destructuring pattern. */
function findDefault(node: TS.Node): TS.Expression | undefined {
  if (ts.isShorthandPropertyAssignment(node)) return node.objectAssignmentInitializer;
  return ts.isBindingElement(node) || ts.isParameter(node) ? node.initializer : undefined;
}
