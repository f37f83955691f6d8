// Reports `ids.forEach(async ...)` when the script then uses what the callbacks have not yet written. A `map` whose
// promises are dropped is the same mistake.
//
// A run ends only when its calls have, and its result is converted to JSON only then. So a script may start such
// callbacks and return, and may even return the list that they fill. It may not look inside that list first.
import type * as TS from 'typescript';
import {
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
import { expandAccess, seesWrite, seesWriteElsewhere } from './helpers/early-uses.js';
import { quoteCode } from './helpers/format.js';
import { groupBy } from './helpers/group-by.js';
import { isJump } from './helpers/guards.js';
import { ANY_KEY, callsTool, isWait, listWrites, type Write } from './helpers/late-writes.js';
import { collectReports, errorIf, type Report, type Rule, type Severity } from './helpers/rule.js';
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
    return collectReports(
      groupBy(methods, ({ node }) => node),
      ([{ parent: call }, reads]) => {
        // An object of the script's may have a `forEach` that does wait.
        const isOwnMethod = reads.some(({ owners, name }) =>
          owners.some((owner) => isObject(owner) && owner.fields.has(name)),
        );
        return ts.isCallExpression(call) && !isOwnMethod ? checkCall(context, call) : undefined;
      },
    );
  },
};

function checkCall(context: RuleContext, call: TS.CallExpression): Report | undefined {
  const callback = call.arguments[0] && context.findFunction(call.arguments[0]);
  const start = findDroppingStatement(call);
  if (!callback || !start || !ts.isPropertyAccessExpression(call.expression)) return undefined;
  const writes = listWrites(context, callback).flatMap((write) => toOuterWrite(context, write, call, callback));
  if (!writes.some(({ isLate }) => isLate)) return undefined;

  const laterNodes = new Set(listFollowingStatements(start).flatMap(collectOwnNodes));
  // `await list.forEach(...)` waits for one turn only, but that is enough for a callback that calls no tool.
  const mayBeEnough = collectOwnNodes(start).some(isWait) && !callsTool(context, callback);
  const earlyVariables = writes
    .filter(({ isLate }) => !isLate)
    .map(({ variable }) => context.findDeclaration(variable));

  const found = writes.flatMap((write) => {
    const severity = write.isLate && getUseSeverity(context, write, laterNodes);
    // If the callback also writes the variable before it waits, the script may want only that part.
    const isDoubtful = mayBeEnough || earlyVariables.includes(context.findDeclaration(write.variable));
    return severity ? { variable: write.variable, isCertain: severity === 'error' && !isDoubtful } : [];
  });
  const worst = found.find(({ isCertain }) => isCertain) ?? found[0];
  if (!worst) return undefined;
  const { name } = call.expression;
  const message = messages.usedEarly(name.text, quoteCode(worst.variable), worst.isCertain) + messages.advice;
  return { node: name, severity: errorIf(worst.isCertain), message };
}

/** Judges the uses of a written variable in the code that follows. Returns `undefined` if none of them is too early. */
function getUseSeverity(context: RuleContext, write: Write, laterNodes: Set<TS.Node>): Severity | undefined {
  const references = context.findReferences(write.variable).filter((use) => laterNodes.has(use));
  if (references.some((use) => isReplaced(use) || isPolled(use))) return undefined;
  const waits = [...laterNodes].filter(isWait);
  const findFirstEnd = (nodes: TS.Node[]) =>
    Math.min(...nodes.map((wait) => (ts.isForOfStatement(wait) ? wait.pos : wait.end)));
  // A promise in a variable may be one that the callbacks settle.
  const awaitsVariable = (wait: TS.Node) => ts.isAwaitExpression(wait) && ts.isIdentifier(wait.expression);
  const settledAt = findFirstEnd(waits.filter(awaitsVariable));
  const reads = references.filter((use) => context.usages.variableReads.has(use) && use.pos < settledAt);

  const uses = reads.filter((use) => seesWrite(context, use, write));
  if (uses.length === 0) return reads.some((use) => seesWriteElsewhere(context, use, write)) ? 'warning' : undefined;
  // A script that looks up one key and can still wait may be using a cache, which need not be filled yet.
  const isLookup = (use: TS.Node) =>
    /^(get|has|\*)$/.test(expandAccess(use).keys[0] ?? '') && waits.some(({ pos }) => pos >= use.end);
  const matters = (use: TS.Node) =>
    !isLookup(use) && !isOnlyLoggedOrThrown(context, expandCall(expandAccess(use).node));
  const firstWaitEnd = findFirstEnd(waits);
  return errorIf(uses.every(({ pos }) => pos < firstWaitEnd) && uses.some(matters));
}

const expandCall = (node: TS.Node) =>
  ts.isCallExpression(node.parent) && node.parent.expression === node ? node.parent : node;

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
function isPolled(use: TS.Node): boolean {
  const isWaitingLoop = (node: TS.Node) =>
    ts.isIterationStatement(node, false) &&
    !(ts.isForOfStatement(node) && contains(node.expression, use)) &&
    collectOwnNodes(node).some(isWait);
  return ts.findAncestor(use, (node) => (ts.isFunctionLike(node) ? 'quit' : isWaitingLoop(node))) !== undefined;
}
