// Finds what a callback writes only after it has waited, and so after the code that started it has moved on.
import type * as TS from 'typescript';
import {
  collectNodes,
  collectOwnNodes,
  contains,
  type FunctionValue,
  getMethodName,
  getOutermostWrapper,
  isAccess,
  isAssignment,
  unwrap,
} from '../../ast.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import { listBranchGuards } from './guards.js';

/** Stands in a path for a key that is not known, or for the elements of a collection. */
export const ANY_KEY = '*';

export interface Write {
  variable: TS.Identifier;
  /** The keys that lead from the variable to what changes. It is empty if the variable itself is assigned. */
  path: string[];
  isLate: boolean;
}

export const ADDING_METHODS = /^(push|unshift|add|set)$/;

export const isWait = (node: TS.Node) =>
  ts.isAwaitExpression(node) ||
  ts.isYieldExpression(node) ||
  (ts.isForOfStatement(node) && node.awaitModifier !== undefined);

/** Lists the writes of a function, of the helpers that it calls, and of the `then` callbacks that it leaves running. */
export function listWrites(
  context: RuleContext,
  callback: FunctionValue,
  isLate = false,
  seen = new Set<TS.Node>(),
): Write[] {
  if (!callback.body || seen.has(callback)) return [];
  seen.add(callback);
  const nodes = collectOwnNodes(callback.body);
  const waits = nodes.filter((node) => context.usages.awaits.has(node));
  return nodes.flatMap((node) => {
    const target = findWriteTarget(node);
    const inner = ts.isCallExpression(node) ? findStartedFunction(context, node) : undefined;
    if (!target && !inner) return [];
    const isAfterWait = isLate || waits.some((wait) => alwaysPrecedes(wait, node));
    if (inner) return listWrites(context, inner, isAfterWait || getMethodName(node) === 'then', seen);
    return target ? [{ ...target, isLate: isAfterWait }] : [];
  });
}

/** Returns the helper or `then` callback that a call starts, unless the script keeps the promise to await it later. */
function findStartedFunction(context: RuleContext, call: TS.CallExpression): FunctionValue | undefined {
  let outer = getOutermostWrapper(call);
  while (/^(then|catch|finally)$/.test(getMethodName(outer.parent.parent) ?? '') && isAccess(outer.parent))
    outer = outer.parent.parent;
  const { parent } = outer;
  const isKept = !(ts.isExpressionStatement(parent) || ts.isArrowFunction(parent) || ts.isAwaitExpression(parent));
  const callee = getMethodName(call) === 'then' ? call.arguments[0] : call.expression;
  return callee && !isKept ? context.findFunction(callee) : undefined;
}

/** Whether `wait` ends before `write` does, and lies in no branch that `write` is outside of. */
function alwaysPrecedes(wait: TS.Node, write: TS.Node): boolean {
  const isBranch = (node: TS.Node) =>
    listBranchGuards(node).length > 0 || ts.isCatchClause(node) || ts.isIterationStatement(node, false);
  return (
    wait.end <= write.end && !ts.findAncestor(wait, (outer) => (contains(outer, write) ? 'quit' : isBranch(outer)))
  );
}

function findWriteTarget(node: TS.Node): Omit<Write, 'isLate'> | undefined {
  if (isAssignment(node)) return readPath(node.left, []);
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    const isUpdate = node.operator === ts.SyntaxKind.PlusPlusToken || node.operator === ts.SyntaxKind.MinusMinusToken;
    return isUpdate ? readPath(node.operand, []) : undefined;
  }
  const method =
    ts.isCallExpression(node) && ADDING_METHODS.test(getMethodName(node) ?? '') ? node.expression : undefined;
  return method && isAccess(method) ? readPath(method.expression, [ANY_KEY]) : undefined;
}

function readPath(expression: TS.Expression, rest: string[]): Omit<Write, 'isLate'> | undefined {
  const node = unwrap(expression);
  if (ts.isIdentifier(node)) return { variable: node, path: rest };
  // This case is `(groups[key] ??= []).push(item)`.
  if (isAssignment(node)) return readPath(node.left, rest);
  return isAccess(node) ? readPath(node.expression, [getKey(node), ...rest]) : undefined;
}

export const getKey = (node: TS.Node) => (ts.isPropertyAccessExpression(node) ? node.name.text : ANY_KEY);

/** Whether the code of a function, or of a helper that it calls, calls a tool. */
export function callsTool(context: RuleContext, callback: FunctionValue): boolean {
  const helpers = collectNodes(callback).flatMap(
    (node) => (ts.isCallExpression(node) && context.findFunction(node.expression)) || [],
  );
  return context.usages.toolCalls.some(({ node }) => [callback, ...helpers].some((code) => contains(code, node)));
}
