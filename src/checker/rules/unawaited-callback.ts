// Reports `ids.forEach(async ...)` when the script then uses what the callbacks have not yet written. A `map` whose
// promises are dropped is the same mistake.
//
// A run ends only when its calls have, and its result is converted to JSON only then. So a script may start such
// callbacks and return, and may even return the list that they fill. It may not look inside that list first.
import type * as TS from 'typescript';
import {
  collectNodes,
  collectOwnNodes,
  contains,
  type FunctionValue,
  findEnclosingFunction,
  findRootVariable,
  getMethodName,
  getOperator,
  getOutermostWrapper,
  isAccess,
} from '../ast.js';
import { isObject } from '../dataflow/values.js';
import { ts } from '../toolchain.js';
import type { RuleContext } from './helpers/context.js';
import { quoteCode } from './helpers/format.js';
import { groupBy } from './helpers/group-by.js';
import { isJump } from './helpers/guards.js';
import { ADDING_METHODS, ANY_KEY, callsTool, getKey, isWait, listWrites, type Write } from './helpers/late-writes.js';
import { errorIf, type Report, type Rule } from './helpers/rule.js';
import { isOnlyLoggedOrThrown } from './helpers/use-patterns.js';

const messages = {
  usedEarly: (method: string, variable: string, isCertain: boolean) =>
    `Nothing waits for the callbacks of this ${method}, so ${variable} ${isCertain ? 'is' : 'may be'} used before they have changed it.`,
  advice: ' Use a for...of loop, or await Promise.all(list.map(async ...)).',
};

export const unawaitedCallback: Rule = {
  code: 'unawaited_callback',
  onScript(context) {
    const methods = context.usages.reads.filter(({ name }) => name === 'forEach' || name === 'map');
    return [...groupBy(methods, ({ node }) => node)].flatMap(([{ parent: call }, reads]) => {
      // An object of the script's may have a `forEach` that does wait.
      const isOwnMethod = reads.some(({ owners, name }) =>
        owners.some((owner) => isObject(owner) && owner.fields.has(name)),
      );
      return (ts.isCallExpression(call) && !isOwnMethod && checkCall(context, call)) || [];
    });
  },
};

function checkCall(context: RuleContext, call: TS.CallExpression): Report | undefined {
  const callback = call.arguments[0] && context.findFunction(call.arguments[0]);
  const start = findDroppingStatement(call);
  if (!callback || !start || !ts.isPropertyAccessExpression(call.expression)) return undefined;
  const writes = listWrites(context, callback).flatMap((write) => toOuterWrite(context, write, call, callback));
  if (!writes.some(({ isLate }) => isLate)) return undefined;

  const following = listFollowingStatements(start);
  const laterNodes = following.flatMap(collectOwnNodes);
  const waits = laterNodes.filter(isWait);
  // `await list.forEach(...)` waits for one turn only, but that is enough for a callback that calls no tool.
  const mayBeEnough = collectOwnNodes(start).some(isWait) && !callsTool(context, callback);
  const isSameVariable = (a: Write, b: Write) =>
    context.findDeclaration(a.variable) === context.findDeclaration(b.variable);

  const candidates = writes.flatMap((write) => {
    const references = write.isLate
      ? context.findReferences(write.variable).filter((use) => laterNodes.includes(use))
      : [];
    if (references.some((use) => isReplaced(use) || isPolled(use, start))) return [];
    const uses = references.filter((use) => context.usages.variableReads.has(use) && seesWrite(context, use, write));
    if (uses.length === 0) return [];
    const isCertain =
      !mayBeEnough &&
      !writes.some((other) => !other.isLate && isSameVariable(other, write)) &&
      uses.every((use) => !waits.some((wait) => (ts.isForOfStatement(wait) ? wait.pos : wait.end) <= use.pos)) &&
      uses.some((use) => !isOnlyLoggedOrThrown(context, use));
    return [{ variable: write.variable, isCertain }];
  });
  const found = candidates.find(({ isCertain }) => isCertain) ?? candidates[0];
  if (!found) return undefined;
  const { name } = call.expression;
  const message = messages.usedEarly(name.text, quoteCode(found.variable), found.isCertain) + messages.advice;
  return { node: name, severity: errorIf(found.isCertain), message };
}

/** Returns the statement that drops a call's result. For a call in the callback of a `forEach`, it is the outer one. */
function findDroppingStatement(call: TS.Node): TS.Node | undefined {
  let { parent } = getOutermostWrapper(call);
  if (ts.isAwaitExpression(parent) || ts.isVoidExpression(parent)) parent = parent.parent;
  const outerCall = findEnclosingFunction(call)?.parent;
  const isDropped = ts.isExpressionStatement(parent) || ts.isArrowFunction(parent);
  const outerStatement =
    isDropped && outerCall && getMethodName(outerCall) === 'forEach' && findDroppingStatement(outerCall);
  return outerStatement || (ts.isExpressionStatement(parent) ? parent : undefined);
}

/** Turns a write to the callback's element into a write to the list, and drops a write that stays in the callback. */
function toOuterWrite(
  context: RuleContext,
  write: Write,
  { expression }: TS.CallExpression,
  callback: FunctionValue,
): Write[] {
  const declaration = context.findDeclaration(write.variable);
  if (!declaration) return [];
  if (declaration !== callback.parameters[0]) return contains(callback, declaration) ? [] : [write];
  const list = isAccess(expression) ? findRootVariable(expression.expression) : undefined;
  const isPlainList = list?.parent === expression && write.path.length > 0;
  return list && isPlainList ? [{ ...write, variable: list, path: [ANY_KEY, ...write.path] }] : [];
}

/** Lists the statements of the same function that may run after `start`. */
function listFollowingStatements(start: TS.Node): TS.Statement[] {
  const following: TS.Statement[] = [];
  for (let node = start; !ts.isFunctionLike(node); node = node.parent) {
    const { statements = [] } = node.parent as Partial<TS.Block>;
    const later = statements.filter(({ pos }) => pos >= node.end);
    following.push(...later);
    if (later.some(isJump)) break;
  }
  return following;
}

function isReplaced(use: TS.Node): boolean {
  const { parent } = use;
  return ts.isBinaryExpression(parent) && getOperator(parent) === '=' && parent.left === use;
}

/** Whether a use is part of a loop that waits for the callbacks: `while (done < total) await sleep(10)`. */
function isPolled(use: TS.Node, start: TS.Node): boolean {
  const isWaitingLoop = (node: TS.Node) =>
    ts.isIterationStatement(node, false) &&
    !(ts.isForOfStatement(node) && contains(node.expression, use)) &&
    collectOwnNodes(node).some(isWait);
  return (
    ts.findAncestor(use, (node) => (node === findEnclosingFunction(start) ? 'quit' : isWaitingLoop(node))) !== undefined
  );
}

/** Whether a use of the variable looks deep enough into it to depend on the write. */
function seesWrite(context: RuleContext, use: TS.Node, { path }: Write): boolean {
  const keys: string[] = [];
  let outer = getOutermostWrapper(use);
  for (; isAccess(outer.parent) && outer.parent.expression === outer; outer = getOutermostWrapper(outer.parent)) {
    keys.push(getKey(outer.parent));
  }
  const matches = (key: string, index: number) => [undefined, ANY_KEY, key].includes(path[index]) || key === ANY_KEY;
  if (
    !keys.every(matches) ||
    (ADDING_METHODS.test(getMethodName(outer.parent) ?? '') &&
      ts.isCallExpression(outer.parent) &&
      outer.parent.expression === outer)
  )
    return false;
  if (keys.length >= path.length || isSerialised(context, outer)) return true;

  const { parent } = outer;
  const readsMembers =
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isForOfStatement(parent) ||
    ts.isForInStatement(parent) ||
    (ts.isCallExpression(parent) &&
      /^(Object\.(keys|values|entries|fromEntries)|Array\.from)$/.test(parent.expression.getText()));
  if (readsMembers && keys.length + 1 === path.length) return true;
  // This case is `list.map((item) => item.field)`, where the callbacks write that field.
  const readsField = (node: TS.Node) => ts.isPropertyAccessExpression(node) && node.name.text === path.at(-1);
  return (
    (ts.isForOfStatement(parent) || ts.isCallExpression(parent)) &&
    path.at(-2) === ANY_KEY &&
    collectNodes(parent).some(readsField)
  );
}

/** Whether a value, or an object that holds it, is turned into text or sent to a tool at once. */
function isSerialised(context: RuleContext, node: TS.Node): boolean {
  const { parent } = node;
  const isHolder =
    ts.isPropertyAssignment(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    ts.isObjectLiteralExpression(parent) ||
    ts.isArrayLiteralExpression(parent);
  if (isHolder) return isSerialised(context, parent);
  return (
    ts.isTemplateSpan(parent) ||
    (ts.isCallExpression(parent) && /^(JSON|csv)\.stringify$/.test(parent.expression.getText())) ||
    context.usages.toolCalls.some(({ argument }) => argument === node)
  );
}
