// Reports a field that only some members of a tool's union have, when it is written into text: "Dear undefined".
// The script's author may know which member it is, so this is an error in only two cases:
// - The script's own tests select a member that lacks the field.
// - The script sends the text to a tool for every element of a list that nothing has filtered.
import type * as TS from 'typescript';
import {
  collectOwnNodes,
  contains,
  findRootVariable,
  getMethodName,
  getOperator,
  getOutermostWrapper,
  unwrap,
} from '../ast.js';
import type { PropertyRead } from '../dataflow/usages.js';
import { type AbstractObject, getLiteral, isObject, unionMap, type Values } from '../dataflow/values.js';
import { allowsUnlistedFields, findDiscriminants } from '../declared-types.js';
import { ts } from '../toolchain.js';
import { getKeyNode } from './events/missing-properties.js';
import type { RuleContext } from './helpers/context.js';
import { formatList, formatLiteral, printDeclarations, quoteCode } from './helpers/format.js';
import { groupBy } from './helpers/group-by.js';
import { type Guard, isJump, listGuards } from './helpers/guards.js';
import { isFromTool } from './helpers/origins.js';
import { errorIf, type Report, type Rule } from './helpers/rule.js';
import { isEquality, isOnlyLoggedOrThrown, isWrittenIntoText, listFinalUses } from './helpers/use-patterns.js';

const messages = {
  lacksField: (owner: string, name: string, when: string) =>
    `${owner} has no ${formatLiteral(name)} ${when}, so the text would say "undefined".`,
  whenTag: (tag: string, values: unknown[]) => `when its ${formatLiteral(tag)} is ${formatList(values)}`,
  inSomeForms: 'in some of its forms',
  wrongMember: " The script's own test selects that case here.",
  advice: ' Test for that first, or give the field a default with ??.',
};

export const unionField: Rule = {
  code: 'union_field',
  onScript: (context) =>
    [...groupBy(context.usages.reads, ({ node }) => node).values()].flatMap((reads) => {
      if (reads.some(({ name }) => name !== reads[0].name)) return [];
      return checkRead(context, { ...reads[0], owners: unionMap(reads, ({ owners }) => owners) }) ?? [];
    }),
};

function checkRead(context: RuleContext, read: PropertyRead): Report | undefined {
  const { heap, usages } = context;
  const { node, name, ownerNode } = read;
  const members = read.owners.filter(isObject);
  const lacking = members.filter((member) => !heap.read(member, name));
  if (!lacking[0] || !members.every(isFromTool) || context.isCastToAny(ownerNode)) return undefined;
  // A variable that holds the results of two tools in turn is not a union.
  const hasField = (values: Values) =>
    values.some((value) => members.includes(value as AbstractObject) && heap.read(value, name));
  const locations = (context.getResultLocations().get(lacking[0]) ?? []).filter(({ values }) => hasField(values));
  const isTested = (field: string) =>
    members.some((member) =>
      heap.read(member, field)?.some((value) => usages.testedValues.has(value) && isFromTool(value)),
    );
  const texts = listFinalUses(context, node).filter(
    (use) => isWrittenIntoText(context, use) && !isOnlyLoggedOrThrown(context, use),
  );
  if (locations.length === 0 || texts.length === 0 || isTested(name)) return undefined;

  const tags = findDiscriminants(members.flatMap(({ type }) => type ?? [])).filter((tag) =>
    members.every(({ fields }) => !fields.has(tag)),
  );
  const selected = selectMembers(context, read, members, tags);
  const isWrongMember = selected.length > 0 && selected.every((member) => lacking.includes(member));
  const isPartial = (field: string) => members.some((member) => !heap.read(member, field));
  const mayTellApart =
    usages.reads.some(
      (other) => tags.includes(other.name) && other.owners.some((owner) => read.owners.includes(owner)),
    ) || members.some((member) => heap.listFieldNames(member).some((field) => isPartial(field) && isTested(field)));
  if (mayTellApart && !isWrongMember) return undefined;

  const isWholeList = locations.every(
    ({ tool, path }) =>
      isCalledWithoutInput(context, tool) && path.steps.filter((step) => typeof step !== 'string').length === 1,
  );
  const isCertain = isWrongMember || (isWholeList && isSentForEveryElement(context, read, texts));
  const [tag] = tags;
  const when = tag
    ? messages.whenTag(
        tag,
        unionMap(isWrongMember ? selected : lacking, (member) => heap.read(member, tag) ?? []).map(getLiteral),
      )
    : messages.inSomeForms;
  return {
    node: getKeyNode(node),
    severity: errorIf(isCertain && !lacking.some(({ type }) => type && allowsUnlistedFields(type))),
    message:
      messages.lacksField(ownerNode ? quoteCode(ownerNode) : 'The value', name, when) +
      (isWrongMember ? messages.wrongMember : messages.advice),
    declaration: printDeclarations(members),
  };
}

/** Returns the members that pass the tests of their tags which lead to a read, such as `party.kind === 'person'`. */
function selectMembers(
  context: RuleContext,
  { node, ownerNode }: PropertyRead,
  members: AbstractObject[],
  tags: string[],
): AbstractObject[] {
  const owner = ownerNode && ts.isExpression(ownerNode) ? unwrap(ownerNode) : undefined;
  const root = owner && findRootVariable(owner);
  // A destructured field may be read in any case, and used only in the right one.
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
  if (!isEquality(condition))
    return { subject: condition, accepts: (tag) => typeof tag !== 'boolean' || tag === isTrue };
  const literal = unwrap(condition.right);
  const mustEqual = getOperator(condition)?.startsWith('=') === isTrue;
  if (!ts.isStringLiteralLike(literal)) return undefined;
  return {
    subject: unwrap(condition.left),
    accepts: (tag) => typeof tag !== 'string' || (tag === literal.text) === mustEqual,
  };
}

/** Any input may make a tool return only one member. */
function isCalledWithoutInput({ usages }: RuleContext, tool: AbstractObject): boolean {
  const isEmpty = (input: Values) =>
    input.every(
      (value) =>
        value.kind === 'undefined' ||
        (isObject(value) && value.origin === 'script' && value.fields.size + value.rest.size === 0),
    );
  return usages.toolCalls.every((call) => call.tool !== tool || isEmpty(call.input));
}

/** Whether the read's owner is each element of a tool's own list in turn, and one of the texts is always sent. */
function isSentForEveryElement(context: RuleContext, { node, ownerNode }: PropertyRead, texts: TS.Node[]): boolean {
  const { usages } = context;
  const loop = findLoopOverToolList(context, ownerNode ? context.findDeclaration(ownerNode) : node.parent.parent);
  if (!loop) return false;
  const isUnguarded = (use: TS.Node) =>
    contains(loop, use) && !listGuards(use).some(({ condition }) => contains(loop, condition));
  const isSent = (use: TS.Node): boolean => {
    let outer = getOutermostWrapper(use);
    while (isPartOfValue(outer.parent)) outer = getOutermostWrapper(outer.parent);
    if (!isUnguarded(use)) return false;
    if (usages.toolCalls.some(({ argument }) => argument === outer)) return true;
    return (
      ts.isVariableDeclaration(outer.parent) &&
      listFinalUses(context, outer).some((next) => next.pos > use.pos && isSent(next))
    );
  };
  return isUnguarded(node) && texts.some(isSent);
}

const isPartOfValue = (node: TS.Node) =>
  ts.isTemplateSpan(node) ||
  ts.isTemplateExpression(node) ||
  ts.isPropertyAssignment(node) ||
  ts.isShorthandPropertyAssignment(node) ||
  ts.isObjectLiteralExpression(node) ||
  getOperator(node) === '+';

/** Returns the loop or callback in which `variable` takes every element of a tool's list. */
function findLoopOverToolList({ usages }: RuleContext, variable: TS.Node | undefined): TS.Node | undefined {
  if (!variable) return undefined;
  const outer = variable.parent.parent;
  if (ts.isVariableDeclaration(variable) && ts.isForOfStatement(outer)) {
    const lists = unionMap(usages.operands, ({ node, values }) => (node === outer.expression ? values : []));
    const mayEndEarly = collectOwnNodes(outer.statement).some(
      (node) => ts.isBreakStatement(node) || ts.isReturnStatement(node),
    );
    return lists.every(isFromTool) && !mayEndEarly ? outer : undefined;
  }
  if (!ts.isParameter(variable) || !ts.isCallExpression(outer) || !/^(map|forEach)$/.test(getMethodName(outer) ?? ''))
    return undefined;
  const lists = unionMap(usages.reads, ({ node, owners }) => (node === outer.expression ? owners : []));
  return lists.every(isFromTool) ? variable.parent : undefined;
}
