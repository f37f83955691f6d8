// Recognises, from the code around an expression, whether the script depends on its value or expects it to be absent.
import type * as TS from 'typescript';
import { getOperator, getOutermostWrapper, isAccess, unwrap } from '../../ast.js';
import { isNullish } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';

/** Whether a node is a binary expression whose operator is one of these. */
export const hasOperator = (node: TS.Node, ...operators: string[]) => operators.includes(getOperator(node) ?? '');

export const isFallback = (node: TS.Node) => hasOperator(node, '||', '??');
export const isEquality = (node: TS.Node): node is TS.BinaryExpression => hasOperator(node, '==', '===', '!=', '!==');
const isRelational = (node: TS.Node) => hasOperator(node, '<', '<=', '>', '>=');
export const isComparison = (node: TS.Node): boolean => isRelational(node) || isEquality(node);
export const isNegation = (node: TS.Node) =>
  ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken;

export const getOtherOperand = ({ left, right }: TS.BinaryExpression, operand: TS.Node) =>
  unwrap(operand === left ? right : left);

/** Returns the whole of `a?.b.c()` when given `a`. Outside an optional chain, it returns the node with its wrappers. */
export function expandOptionalChain(node: TS.Node): TS.Node {
  const outer = getOutermostWrapper(node);
  const { parent } = outer;
  return ts.isOptionalChain(parent) && parent.expression === outer ? expandOptionalChain(parent) : outer;
}

/** Returns the largest expression around `node` that only tests whether it is present, such as `!a` or `a == null`. */
export function expandPresenceTest(node: TS.Node): TS.Node {
  const outer = expandOptionalChain(node);
  const { parent } = outer;
  const isTest =
    isNegation(parent) ||
    ts.isTypeOfExpression(parent) ||
    (isEquality(parent) &&
      (ts.isTypeOfExpression(outer) || /^(null|undefined)$/.test(getOtherOperand(parent, outer).getText()))) ||
    (ts.isCallExpression(parent) && /^(Array\.isArray|Boolean)$/.test(parent.expression.getText())) ||
    // This case is `a?.length > 0`.
    (isRelational(parent) && ts.isOptionalChain(outer) && outer !== getOutermostWrapper(node));
  return isTest ? expandPresenceTest(parent) : outer;
}

/** Whether the script tests that a value is present, or has a default for it. */
export function isTreatedAsOptional(node: TS.Node): boolean {
  if (ts.isBindingElement(node)) return node.initializer !== undefined;
  const test = expandPresenceTest(node);
  const { parent } = test;
  return (
    test !== getOutermostWrapper(node) ||
    ts.isIfStatement(parent) ||
    (ts.isConditionalExpression(parent) && parent.condition === test) ||
    (ts.isBinaryExpression(parent) &&
      parent.left === test &&
      hasOperator(parent, '&&', '||', '??', '&&=', '||=', '??='))
  );
}

/** Whether the script dereferences a value, or uses it in arithmetic or in a template. */
export function isTreatedAsRequired(node: TS.Node): boolean {
  const { parent } = getOutermostWrapper(node);
  return isDereferenced(node) || ts.isTemplateSpan(parent) || /^[-+*/%]=?$/.test(getOperator(parent) ?? '');
}

/** Whether the script reads from a value or calls it, and so would throw if it were undefined. */
export function isDereferenced(node: TS.Node): boolean {
  const outer = getOutermostWrapper(node);
  const { parent } = outer;
  const isAccessOrCall = isAccess(parent) || ts.isCallOrNewExpression(parent);
  return isAccessOrCall && parent.expression === outer && !ts.isOptionalChain(parent);
}

/** Whether a value only goes into a thrown error or a log. In a script that returns nothing, the log is the result. */
export function isOnlyLoggedOrThrown({ analysis }: RuleContext, node: TS.Node): boolean {
  const isLog = (outer: TS.Node) => ts.isCallExpression(outer) && outer.expression.getText().startsWith('console.');
  const hasResult = analysis.result.some((value) => !isNullish(value));
  const consumer = ts.findAncestor(node, (outer) => ts.isStatement(outer) || (hasResult && isLog(outer)));
  return consumer !== undefined && !isDereferenced(node) && (ts.isThrowStatement(consumer) || isLog(consumer));
}

/** Returns the variable that a read initialises, as in `const b = a.b` or `const { b } = a`. */
export function findTargetVariable(node: TS.Node): TS.Identifier | undefined {
  const declaration = ts.isBindingElement(node) ? node : expandOptionalChain(node).parent;
  const isVariable = ts.isBindingElement(declaration) || ts.isVariableDeclaration(declaration);
  return isVariable && ts.isIdentifier(declaration.name) ? declaration.name : undefined;
}

/** Returns the parameter that receives a read, if the read is an argument to one of the script's own functions. */
export function findTargetParameter(context: RuleContext, node: TS.Node): TS.ParameterDeclaration | undefined {
  const argument = expandOptionalChain(node);
  const { parent: call } = argument;
  if (!ts.isCallExpression(call) || !ts.isExpression(argument)) return undefined;
  return context.findFunction(call.expression)?.parameters[call.arguments.indexOf(argument)];
}

/** Follows a value through the variables and parameters that only pass it on, and returns the code that uses it. */
export function listFinalUses(context: RuleContext, node: TS.Node): TS.Node[] {
  const uses: TS.Node[] = [];
  const queue = new Set([node]);
  // The loop also visits the references that it adds.
  for (const use of queue) {
    const target = findTargetParameter(context, use) ?? (ts.isBindingElement(use) ? use : undefined);
    const variable = target ? target.name : findTargetVariable(use);
    if (!variable) uses.push(use);
    else if (ts.isIdentifier(variable) && !target?.initializer && !context.findAssignments(variable)[0]) {
      for (const reference of context.findReferences(variable)) queue.add(reference);
    }
  }
  return uses;
}

/** Whether a value is written into a template, or joined to a string with `+`. */
export function isWrittenIntoText({ usages }: RuleContext, node: TS.Node): boolean {
  const outer = getOutermostWrapper(node);
  const { parent } = outer;
  if (ts.isTemplateSpan(parent)) return !ts.isTaggedTemplateExpression(parent.parent.parent);
  if (!hasOperator(parent, '+', '+=')) return false;
  return usages.additions.some(({ node: addition, left, right }) => {
    const other = addition.left === outer ? right : left;
    return addition === parent && other.length > 0 && other.every(({ kind }) => kind === 'string');
  });
}
