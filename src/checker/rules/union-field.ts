// Reports a field that only some members of a tool's union have, when it is written into text: "Dear undefined".
// The script's author may know which member it is, so this is an error in only two cases:
// - The script's own tests select a member that lacks the field.
// - The script sends the text to a tool for every element of a list that nothing has filtered.
import type * as TS from 'typescript';
import { getOutermostWrapper } from '../ast.js';
import type { PropertyRead } from '../dataflow/usages.js';
import { type AbstractObject, getLiteral, isObject, unionMap } from '../dataflow/values.js';
import { allowsUnlistedFields, findDiscriminants } from '../declared-types.js';
import { ts } from '../toolchain.js';
import { getKeyNode } from './events/missing-properties.js';
import type { RuleContext } from './helpers/context.js';
import { formatList, formatLiteral, printDeclarations, quoteCode } from './helpers/format.js';
import { groupBy } from './helpers/group-by.js';
import { SUCCESS_NAME } from './helpers/guarded-reads.js';
import { selectMembers } from './helpers/narrowing.js';
import { isFromTool } from './helpers/origins.js';
import { collectReports, errorIf, type Report, type Rule } from './helpers/rule.js';
import { isOnlyLoggedOrThrown, isWrittenIntoText, listFinalUses } from './helpers/use-patterns.js';
import { isSentForEveryElement } from './helpers/whole-lists.js';

const messages = {
  lacksField: (owner: string, name: string, when: string) =>
    `${owner} has no ${formatLiteral(name)} ${when}, so the text would say "undefined".`,
  whenTag: (tag: string, values: unknown[]) => `when its ${formatLiteral(tag)} is ${formatList(values)}`,
  inSomeForms: 'in some of its forms',
  wrongMember: " The script's own test selects that case here.",
  advice: ' Test for that first, or give the field a default.',
};

export const unionField: Rule = {
  code: 'union_field',
  onScript: (context) =>
    collectReports(groupBy(context.usages.reads, ({ node }) => node).values(), (reads) => {
      if (reads.some(({ name }) => name !== reads[0].name)) return undefined;
      return checkRead(context, { ...reads[0], owners: unionMap(reads, ({ owners }) => owners) });
    }),
};

function checkRead(context: RuleContext, read: PropertyRead): Report | undefined {
  const { heap } = context;
  const { node, name, ownerNode } = read;
  const members = read.owners.filter(isObject);
  const lacking = members.filter((member) => !heap.read(member, name));
  if (!isUnion(context, members, lacking) || isTested(context, members, name) || context.isCastToAny(ownerNode))
    return undefined;
  const texts = listFinalUses(context, node).filter(
    (use) => isWrittenIntoText(context, use) && !isOnlyLoggedOrThrown(context, use),
  );
  if (texts.length === 0) return undefined;

  const isOverwritten = (field: string) => members.some(({ fields }) => fields.has(field));
  const tags = findDiscriminants(members.flatMap(({ type }) => type ?? [])).filter((field) => !isOverwritten(field));
  const selected = selectMembers(context, read, members, tags);
  const isWrongMember = selected.length > 0 && selected.every((member) => lacking.includes(member));
  if (!isWrongMember && mayTellApart(context, members, tags)) return undefined;

  const [tag] = tags;
  // A poor message about a failure does no harm while the call succeeds.
  const isCertain = isWrongMember
    ? !tags.some((field) => SUCCESS_NAME.test(field))
    : isSentForEveryElement(context, read, texts);
  const mayHaveField = lacking.some(({ type }) => type && allowsUnlistedFields(type));
  const readTags = (field: string) =>
    unionMap(isWrongMember ? selected : lacking, (member) => heap.read(member, field) ?? []);
  const when = tag ? messages.whenTag(tag, readTags(tag).map(getLiteral)) : messages.inSomeForms;
  const problem = messages.lacksField(ownerNode ? quoteCode(ownerNode) : 'The value', name, when);
  return {
    node: getKeyNode(node),
    severity: errorIf(isCertain && !mayHaveField),
    message: problem + (isWrongMember ? messages.wrongMember : messages.advice),
    declaration: printDeclarations(members),
  };
}

/** Whether one declared union has members with and without the field. A variable for two tools' results is not one. */
function isUnion(context: RuleContext, members: AbstractObject[], lacking: AbstractObject[]): boolean {
  const having = members.filter((member) => !lacking.includes(member));
  if (!lacking[0] || !having[0] || !members.every(isFromTool)) return false;
  const locations = context.getResultLocations().get(lacking[0]) ?? [];
  return locations.some(({ values }) => having.some((member) => values.includes(member)));
}

function isTested({ heap, usages }: RuleContext, members: AbstractObject[], field: string): boolean {
  const values = unionMap(members, (member) => heap.read(member, field) ?? []);
  return values.some((value) => isFromTool(value) && usages.testedValues.has(value));
}

/** Whether the script does anything, anywhere, that may tell the members apart, or asks a tool for only one of them. */
function mayTellApart(context: RuleContext, members: AbstractObject[], tags: string[]): boolean {
  const { heap, usages } = context;
  const isOnlyShown = (node: TS.Node) => {
    const { parent } = getOutermostWrapper(node);
    return ts.isTemplateSpan(parent) || ts.isPropertyAssignment(parent);
  };
  const usesTag = ({ node, name, owners }: PropertyRead) =>
    tags.includes(name) && members.some((member) => owners.includes(member)) && !isOnlyShown(node);
  const isTelling = (field: string) => tags.includes(field) || members.some((member) => !heap.read(member, field));
  const fields = members.flatMap((member) => heap.listFieldNames(member));
  return (
    usages.reads.some(usesTag) ||
    fields.some((field) => isTelling(field) && isTested(context, members, field)) ||
    usages.toolCalls.some(({ input }) =>
      input.some((value) => isObject(value) && tags.some((tag) => value.fields.has(tag))),
    )
  );
}
