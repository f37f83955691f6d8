// Works out which members of a tool's union can reach a read, from the tests of their tags on the way there.
import type * as TS from 'typescript';
import { findRootVariable, getOperator, unwrap } from '../../ast.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { type AbstractObject, getLiteral } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import { type Guard, isJump, listGuards } from './guards.js';
import { isEquality } from './use-patterns.js';

/** Returns the members that pass the tests of their tags which lead to a read, such as `party.kind === 'person'`. */
export function selectMembers(
  context: RuleContext,
  { node, ownerNode }: PropertyRead,
  members: AbstractObject[],
  tags: string[],
): AbstractObject[] {
  const owner = ownerNode && ts.isExpression(ownerNode) ? unwrap(ownerNode) : undefined;
  const root = owner && findRootVariable(owner);
  // The tests say nothing about a variable that is assigned again, or about a destructured field, whose uses come later.
  const isStable =
    root && !context.findAssignments(root)[0] && !owner.getText().includes('[') && !ts.isBindingElement(node);
  if (!isStable) return members;

  const passes = (member: AbstractObject, guard: Guard) => {
    const test = readTagTest(guard);
    if (!test || !ts.isPropertyAccessExpression(test.subject)) return true;
    const { expression, name } = test.subject;
    const isSameOwner =
      unwrap(expression).getText() === owner.getText() &&
      context.findDeclaration(findRootVariable(expression)) === context.findDeclaration(root);
    if (!isSameOwner || !tags.includes(name.text)) return true;
    return context.heap.read(member, name.text)?.some((tag) => test.accepts(getLiteral(tag))) ?? true;
  };
  const guards = listGuards(node);
  return members.filter((member) => guards.every((guard) => passes(member, guard)));
}

/** Reads `subject`, `subject === 'text'` or `case 'text':` as a test of the subject's value. */
function readTagTest({ condition, isTrue }: Guard): { subject: TS.Node; accepts(tag: unknown): boolean } | undefined {
  if (ts.isDefaultClause(condition)) return undefined;
  if (ts.isCaseClause(condition)) {
    const { expression: literal, parent } = condition;
    const previous = parent.clauses[parent.clauses.indexOf(condition) - 1];
    if (!ts.isStringLiteralLike(literal) || (previous && !previous.statements.some(isJump))) return undefined;
    return { subject: unwrap(parent.parent.expression), accepts: (tag) => tag === literal.text };
  }
  if (!isEquality(condition)) {
    return { subject: condition, accepts: (tag) => typeof tag !== 'boolean' || tag === isTrue };
  }
  const literal = unwrap(condition.right);
  const mustEqual = getOperator(condition)?.startsWith('=') === isTrue;
  if (!ts.isStringLiteralLike(literal)) return undefined;
  return {
    subject: unwrap(condition.left),
    accepts: (tag) => typeof tag !== 'string' || (tag === literal.text) === mustEqual,
  };
}
