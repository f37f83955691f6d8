// Decides whether a use of a variable depends on a write that may not have happened yet.
import type * as TS from 'typescript';
import { collectNodes, findEnclosingFunction, getMethodName, getOutermostWrapper, isAccess } from '../../ast.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import { ADDING_METHODS, ANY_KEY, getKey, type Write } from './late-writes.js';
import { listFinalUses } from './use-patterns.js';

const LISTS_MEMBERS = /^(Object\.(keys|values|entries|fromEntries)|Array\.from)$/;

/** Returns the whole of `a.b[c]` when given `a`, and the keys on the way. */
export function expandAccess(use: TS.Node): { node: TS.Node; keys: string[] } {
  const keys: string[] = [];
  let node = getOutermostWrapper(use);
  while (isAccess(node.parent) && node.parent.expression === node) {
    keys.push(getKey(node.parent));
    node = getOutermostWrapper(node.parent);
  }
  return { node, keys };
}

/** Whether a use of the variable looks deep enough into it to depend on the write. */
export function seesWrite(context: RuleContext, use: TS.Node, { path }: Write): boolean {
  const { node, keys } = expandAccess(use);
  const { parent } = node;
  const followsPath = keys.every((key, index) => key === ANY_KEY || [undefined, ANY_KEY, key].includes(path[index]));
  const onlyAdds =
    ts.isCallExpression(parent) && parent.expression === node && ADDING_METHODS.test(getMethodName(parent) ?? '');
  if (!followsPath || onlyAdds) return false;
  if (keys.length >= path.length || isSerialised(context, node)) return true;

  const readsMembers =
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isForOfStatement(parent) ||
    ts.isForInStatement(parent) ||
    (ts.isCallExpression(parent) && LISTS_MEMBERS.test(parent.expression.getText()));
  if (readsMembers && keys.length + 1 === path.length) return true;
  // This case is `list.map((item) => item.field)`, where the callbacks write that field.
  const readsField = (inner: TS.Node) => ts.isPropertyAccessExpression(inner) && inner.name.text === path.at(-1);
  const visitsElements = ts.isForOfStatement(parent) || ts.isCallExpression(parent);
  return visitsElements && path.at(-2) === ANY_KEY && collectNodes(parent).some(readsField);
}

/** Like `seesWrite`, for a value that is passed to a helper, or returned from one. */
export function seesWriteElsewhere(context: RuleContext, use: TS.Node, write: Write): boolean {
  const helper = ts.isReturnStatement(use.parent) ? findEnclosingFunction(use) : undefined;
  const results = context.usages.helperCalls.flatMap(({ callee, node }) => {
    if (callee !== helper) return [];
    return ts.isAwaitExpression(node.parent) ? node.parent : node;
  });
  return [use, ...results]
    .flatMap((node) => listFinalUses(context, node))
    .some((next) => seesWrite(context, next, write));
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
