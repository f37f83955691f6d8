// Finds the conditions that must have been tested before a piece of code runs.
import type * as TS from 'typescript';
import { getOperator, unwrap } from '../../ast.js';
import { ts } from '../../toolchain.js';

/** A condition and its outcome. For a clause of a `switch`, the condition is that clause. */
export interface Guard {
  condition: TS.Expression | TS.CaseOrDefaultClause;
  isTrue: boolean;
}

export const isJump = (node: TS.Node): boolean =>
  ts.isReturnStatement(node) ||
  ts.isThrowStatement(node) ||
  ts.isBreakOrContinueStatement(node) ||
  (ts.isBlock(node) && node.statements.some(isJump));

/** Lists the guards of `node`, from the enclosing branches and from earlier statements such as `if (a) continue`. */
export function listGuards(node: TS.Node): Guard[] {
  const guards: Guard[] = [];
  for (let inner = node; !ts.isSourceFile(inner); inner = inner.parent) {
    guards.push(...listBranchGuards(inner));
    // A function declaration can be called from before its place.
    const { statements = [] } = ts.isFunctionDeclaration(inner) ? {} : (inner.parent as Partial<TS.Block>);
    for (const earlier of statements) {
      if (earlier.pos >= inner.pos) break;
      if (ts.isIfStatement(earlier) && isJump(earlier.thenStatement)) guards.push(...split(earlier.expression, false));
    }
  }
  return guards;
}

/** Lists the guards that a node has because of its place in its parent. */
export function listBranchGuards(node: TS.Node): Guard[] {
  const { parent } = node;
  if (ts.isCaseClause(node) || ts.isDefaultClause(node)) return [{ condition: node, isTrue: true }];
  if (ts.isIfStatement(parent) && node !== parent.expression)
    return split(parent.expression, node === parent.thenStatement);
  if (ts.isConditionalExpression(parent) && node !== parent.condition)
    return split(parent.condition, node === parent.whenTrue);
  if (!ts.isBinaryExpression(parent) || node !== parent.right) return [];
  const operator = getOperator(parent) ?? '';
  return /^(&&|\|\||\?\?)=?$/.test(operator) ? split(parent.left, operator.startsWith('&&')) : [];
}

/** Splits a condition into the parts whose outcomes follow from its own: if `a && !b` is true, `b` is false. */
function split(expression: TS.Expression, isTrue: boolean): Guard[] {
  const condition = unwrap(expression);
  if (ts.isPrefixUnaryExpression(condition) && condition.operator === ts.SyntaxKind.ExclamationToken) {
    return split(condition.operand, !isTrue);
  }
  if (ts.isBinaryExpression(condition) && getOperator(condition) === (isTrue ? '&&' : '||')) {
    return [...split(condition.left, isTrue), ...split(condition.right, isTrue)];
  }
  return [{ condition, isTrue }];
}
