// Recognises a loop that sends a text to a tool for every element of another tool's list, with none left out.
import type * as TS from 'typescript';
import {
  collectNodes,
  collectOwnNodes,
  contains,
  getMethodName,
  getOperator,
  getOutermostWrapper,
  isAssignment,
} from '../../ast.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { type AbstractObject, isObject, unionMap, type Values } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import { listGuards } from './guards.js';
import { isFromTool } from './origins.js';
import { listFinalUses } from './use-patterns.js';

/** Whether the read's owner is each element of a whole list in turn, and one of `texts` is sent each time. */
export function isSentForEveryElement(
  context: RuleContext,
  { node, ownerNode }: PropertyRead,
  texts: TS.Node[],
): boolean {
  const loop = findLoop(context, ownerNode ? context.findDeclaration(ownerNode) : node.parent.parent);
  if (!loop || loop.lists.length === 0 || !isWholeList(context, loop.lists)) return false;
  const isUnguarded = (use: TS.Node) =>
    contains(loop.node, use) && !listGuards(use).some(({ condition }) => contains(loop.node, condition));
  const isSent = (use: TS.Node): boolean => {
    if (!isUnguarded(use)) return false;
    const value = expandToWholeValue(use);
    if (context.usages.toolCalls.some(({ argument }) => argument === value)) return true;
    return (
      ts.isVariableDeclaration(value.parent) &&
      listFinalUses(context, value).some((next) => next.pos > use.pos && isSent(next))
    );
  };
  return isUnguarded(node) && texts.some(isSent);
}

/** Returns the largest text or literal that `node` is certain to be a part of. */
function expandToWholeValue(node: TS.Node): TS.Node {
  const outer = getOutermostWrapper(node);
  const { parent } = outer;
  if (ts.isPropertyAccessExpression(parent) && getMethodName(parent.parent) === 'join')
    return expandToWholeValue(parent.parent);
  const isHolder =
    ts.isTemplateSpan(parent) ||
    ts.isTemplateExpression(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isShorthandPropertyAssignment(parent) ||
    ts.isObjectLiteralExpression(parent) ||
    ts.isArrayLiteralExpression(parent) ||
    getOperator(parent) === '+';
  return isHolder ? expandToWholeValue(parent) : outer;
}

/** Returns the loop or callback in which `variable` takes every element of a list, and the values of that list. */
function findLoop(
  { usages }: RuleContext,
  variable: TS.Node | undefined,
): { node: TS.Node; lists: Values } | undefined {
  if (!variable) return undefined;
  const outer = variable.parent.parent;
  if (ts.isVariableDeclaration(variable) && ts.isForOfStatement(outer)) {
    const mayEndEarly = collectOwnNodes(outer.statement).some(
      (node) => ts.isBreakStatement(node) || ts.isReturnStatement(node),
    );
    const lists = unionMap(usages.operands, ({ node, values }) => (node === outer.expression ? values : []));
    return mayEndEarly ? undefined : { node: outer, lists };
  }
  const isCallback = ts.isParameter(variable) && /^(map|forEach)$/.test(getMethodName(outer) ?? '');
  if (!isCallback || !ts.isCallExpression(outer)) return undefined;
  const lists = unionMap(usages.reads, ({ node, owners }) => (node === outer.expression ? owners : []));
  return { node: variable.parent, lists };
}

/** Whether the lists are a tool's own arrays, which neither the tool's input nor the script may have narrowed. */
function isWholeList(context: RuleContext, lists: Values): boolean {
  const locations = lists.flatMap((list) => context.getResultLocations().get(list) ?? []);
  // A list inside an element of another list depends on which element the script chose.
  const isUnfiltered = locations.every(
    ({ tool, path }) => isCalledWithoutInput(context, tool) && path.steps.every((step) => typeof step === 'string'),
  );
  const removesElements = ({ name, owners }: PropertyRead) =>
    /^(splice|pop|shift)$/.test(name) && owners.some((owner) => lists.includes(owner));
  const setsLength = (node: TS.Node) => isAssignment(node) && node.left.getText().endsWith('.length');
  return (
    lists.every(isFromTool) &&
    isUnfiltered &&
    !context.usages.reads.some(removesElements) &&
    !collectNodes(context.file).some(setsLength)
  );
}

function isCalledWithoutInput({ usages }: RuleContext, tool: AbstractObject): boolean {
  const isEmpty = (input: Values) =>
    input.every(
      (value) =>
        value.kind === 'undefined' ||
        (isObject(value) && value.origin === 'script' && value.fields.size + value.rest.size === 0),
    );
  return usages.toolCalls.every((call) => call.tool !== tool || isEmpty(call.input));
}
