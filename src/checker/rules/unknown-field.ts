// Reports a read of a field or method that no possible value has, such as `order.amount` or `Math.rond()`.
// A read from a tool's data is an error unless the script guards it. The script's own objects often lack a field on
// purpose, so most reads from those are only warnings, or are not reported.
import type * as TS from 'typescript';
import type { Path } from '../../../sandbox/json.js';
import { getOutermostWrapper, unwrap } from '../ast.js';
import { type Heap, isIndex } from '../dataflow/heap.js';
import { isObject, unionMap, type Value, type Values, withoutNullish } from '../dataflow/values.js';
import { allowsUnlistedFields } from '../declared-types.js';
import { ts } from '../toolchain.js';
import { getKeyNode, type MissingProperty } from './events/missing-properties.js';
import { findUnlistedFields } from './events/unlisted-fields.js';
import { findKeyCause, findOwnerCause } from './helpers/callers.js';
import type { RuleContext } from './helpers/context.js';
import { describeKinds, formatList, formatLiteral, printDeclarations, quoteCode } from './helpers/format.js';
import { FAILURE_NAME, isGuardedRead, SUCCESS_NAME } from './helpers/guarded-reads.js';
import { getModuleReadSeverity, suggestToolPath } from './helpers/module-reads.js';
import { containsToolData, hasToolDeclaration, isComputed, isUntypedResultValue } from './helpers/origins.js';
import { errorIf, type Report, type Rule, type Severity } from './helpers/rule.js';
import {
  explainRecordUsedAsArray,
  findSimilarName,
  PARSE_DATE_HINT,
  suggestName,
  suggestPath,
  suggestResultField,
} from './helpers/suggestions.js';
import {
  findTargetParameter,
  isComparison,
  isOnlyLoggedOrThrown,
  isTreatedAsOptional,
  isTreatedAsRequired,
  listFinalUses,
} from './helpers/use-patterns.js';

const messages = {
  noField: (owner: string, name: string) => `${owner} has no field ${formatLiteral(name)}.`,
  noMember: (owner: string, kinds: string, name: string) =>
    `${owner} is ${kinds}, which has no ${formatLiteral(name)}.`,
  undeclared: (owner: string, name: string) =>
    `${owner} has no declared field ${formatLiteral(name)}, so that may be undefined.`,
  toolMember: (owner: string, name: string) => `${owner} is a tool, which has no ${formatLiteral(name)}.`,
  callTool: ' Call it, and await its result.',
  elementsHaveIt: ' Its elements do.',
  available: (names: string[]) => (names.length > 0 ? ` It has ${formatList(names)}.` : ''),
};

// These limit the search for a field that is nested inside the owner.
const MAX_SEARCH_DEPTH = 2;
const MAX_SEARCHED_PATHS = 200;

/** What the script may have meant. */
interface Candidates {
  /** The fields and methods that the owners do have. */
  names: string[];
  similarName: string | undefined;
  /** The path to a field of the same name deeper inside the owner. */
  nestedPath: Path | undefined;
}

export const unknownField: Rule = {
  code: 'unknown_field',
  onMissingProperty(read, context) {
    if (read.ownerKind === 'tool') return [reportToolMember(read, context)];
    if (read.ownerKind !== 'other') return [];
    const { heap } = context;
    const candidates = findCandidates(read, heap);
    const severity = getFieldReadSeverity(read, context, candidates);
    if (!severity) return [];

    const { name, owners, ownerNode } = read;
    const owner = ownerNode ? quoteCode(ownerNode) : 'The value';
    const hasFields = owners.some(({ kind }) => kind === 'object' || kind === 'function');
    const declaration = printDeclarations(owners);
    const problem = hasFields ? messages.noField(owner, name) : messages.noMember(owner, describeKinds(owners), name);
    // A declaration already shows the available fields.
    const available = hasFields && !declaration ? messages.available(candidates.names) : '';
    const message = explainRecordUsedAsArray(heap, read) ?? problem + buildHint(read, heap, candidates) + available;
    const cause =
      findKeyCause(read, context) ?? (isWrongOwner(read, context, candidates) ? findOwnerCause(read) : undefined);
    return [{ node: read.keyNode, severity, message, declaration, cause }];
  },

  onScript: (context) =>
    findUnlistedFields(context).map(({ node, ownerNode, owners, name }) => {
      const names = owners.flatMap((owner) => context.heap.listFieldNames(owner));
      const hint = owners.some(isUntypedResultValue)
        ? suggestResultField(ownerNode, name)
        : suggestName(findSimilarName(name, names));
      const message = messages.undeclared(ownerNode ? quoteCode(ownerNode) : 'The value', name) + hint;
      return { node: getKeyNode(node), severity: 'warning', message, declaration: printDeclarations(owners) };
    }),
};

function reportToolMember(read: MissingProperty, context: RuleContext): Report {
  const { owners, ownerNode, name, keyNode } = read;
  // The script may have split a tool's name at a dot.
  const hint = suggestToolPath(`${owners.find(isObject)?.name}.${name}`, context) ?? messages.callTool;
  const message = messages.toolMember(ownerNode ? quoteCode(ownerNode) : 'The value', name) + hint;
  return { node: keyNode, severity: getModuleReadSeverity(read, context), message };
}

/** Whether the read looks right, so that the mistake is in the value that it was given. */
function isWrongOwner(read: MissingProperty, context: RuleContext, { similarName }: Candidates): boolean {
  if (!read.isAlwaysMissing) return true;
  const otherValues = [...context.getResultLocations().keys()];
  const hasField = (value: Value) => isObject(value) && value.type?.fields.has(read.name);
  return similarName === undefined && (read.name in Array.prototype || otherValues.some(hasField));
}

/** Returns `undefined` if the read should not be reported. `missing_await` uses this too, for promises. */
export function getFieldReadSeverity(
  read: MissingProperty,
  context: RuleContext,
  candidates = findCandidates(read, context.heap),
): Severity | undefined {
  const isToolData = read.owners.some(
    (owner) => hasToolDeclaration(owner) || (owner.kind !== 'object' && containsToolData(owner)),
  );
  const severity = (isToolData ? getToolDataSeverity : getOwnDataSeverity)(read, context, candidates);
  return severity && context.isCastToAny(read.ownerNode) ? 'warning' : severity;
}

function getToolDataSeverity(
  read: MissingProperty,
  context: RuleContext,
  candidates: Candidates,
): Severity | undefined {
  const { node, name } = read;
  const { names, similarName } = candidates;
  // A helper may accept values of several types, and take from each what it has. So a field that is missing for only
  // some callers is reported only if it is always read, and is either required or named by a misspelt key.
  const isMisspeltKey = !hasLiteralKey(node) && Boolean(similarName);
  if (!read.isAlwaysMissing && !(read.isUnconditional && (isTreatedAsRequired(node) || isMisspeltKey)))
    return undefined;

  const isReadAnywhere = (other: string) => context.usages.reads.some((usage) => usage.name === other);
  // The script looks for a failure field where the tool has none, or for `ok` as well as the real `success`.
  if (FAILURE_NAME.test(name) && !names.some((other) => FAILURE_NAME.test(other))) return 'warning';
  if (SUCCESS_NAME.test(name) && names.some((other) => SUCCESS_NAME.test(other) && isReadAnywhere(other)))
    return 'warning';

  // The tool may send fields that its schema does not list, and the script copes if this one is absent.
  if (read.owners.some(isOpenObject) && hasDefault(context, node)) return 'warning';

  const isLikelyTypo =
    (similarName !== undefined && !isReadAnywhere(similarName)) ||
    readsOnlyMissingFields(context, read.ownerNode, names);
  return errorIf(!isGuardedRead(context, node, name, isLikelyTypo) && !isOnlyLoggedOrThrown(context, node));
}

/** Decides the severity for a value that the script or the standard library made. */
function getOwnDataSeverity(read: MissingProperty, context: RuleContext, candidates: Candidates): Severity | undefined {
  const { node, name, owners } = read;
  if (!read.isAlwaysMissing || !hasLiteralKey(node) || isTreatedAsOptional(node)) return undefined;
  if (owners.some(isComputed)) return errorIf(!isGuardedRead(context, node, name, false));
  const isRequired = isTreatedAsRequired(node);
  // The members of the standard library are known for certain.
  if (owners.some(isBuiltIn)) return errorIf(isRequired);

  // A gap in the script's own object is a certain mistake only if the script loses a tool's data because of it.
  if (!isRequired && (isHelperParameter(context, read.ownerNode ?? node) || ts.isBindingElement(node)))
    return undefined;
  const hasCandidate = candidates.similarName !== undefined || candidates.nestedPath !== undefined;
  const expectsValue = isRequired || isComparison(getOutermostWrapper(node).parent) || hasCandidate;
  const holdsToolData = owners.some((owner) => containsToolData(owner));
  return errorIf(expectsValue && holdsToolData && !isGuardedRead(context, node, name, false));
}

const isOpenObject = (owner: Value) => isObject(owner) && owner.type !== undefined && allowsUnlistedFields(owner.type);

/** Whether the script tests a value or has a default for it, where it is read or wherever it goes from there. */
function hasDefault(context: RuleContext, node: TS.Node): boolean {
  return (
    isTreatedAsOptional(node) ||
    listFinalUses(context, node).some(isTreatedAsOptional) ||
    findTargetParameter(context, node)?.initializer !== undefined
  );
}

function hasLiteralKey(node: TS.Node): boolean {
  return !ts.isElementAccessExpression(node) || ts.isLiteralExpression(unwrap(node.argumentExpression));
}

function isBuiltIn(owner: Value): boolean {
  return isObject(owner) && (owner.origin === 'library' || (owner.kind !== 'object' && owner.kind !== 'function'));
}

/** Whether `owner` is a variable whose every use reads a field that it does not have. */
function readsOnlyMissingFields(context: RuleContext, owner: TS.Node | undefined, names: readonly string[]): boolean {
  const isMissing = ({ parent }: TS.Node) => ts.isPropertyAccessExpression(parent) && !names.includes(parent.name.text);
  return owner !== undefined && ts.isIdentifier(owner) && context.findReferences(owner).every(isMissing);
}

/** Whether `node` names a parameter of a function other than an inline callback. Its callers may leave fields out. */
function isHelperParameter(context: RuleContext, node: TS.Node): boolean {
  const declaration = context.findDeclaration(node);
  if (!declaration || !ts.isParameter(declaration)) return false;
  return !ts.isCallExpression(getOutermostWrapper(declaration.parent).parent);
}

function findCandidates({ name, owners }: MissingProperty, heap: Heap): Candidates {
  const names = [
    ...new Set(owners.flatMap((owner) => [...heap.listFieldNames(owner), ...heap.listMethodNames(owner)])),
  ];
  return { names, similarName: findSimilarName(name, names), nestedPath: findNestedPath(heap, owners, name) };
}

/** Searches inside the owners for `name`, breadth first, in case the script skipped a wrapper object. */
function findNestedPath(heap: Heap, owners: Values, name: string): Path | undefined {
  const hasName = (value: Value) =>
    value.kind === 'array' ? heap.read(value, name) : heap.listFieldNames(value).includes(name);
  const queue = [{ path: [] as string[], values: owners }];
  for (const { path, values } of queue) {
    if (path.length > 0 && values.some(hasName)) return [...path, isIndex(name) ? Number(name) : name];
    if (path.length === MAX_SEARCH_DEPTH || queue.length > MAX_SEARCHED_PATHS) continue;
    for (const key of new Set(values.flatMap((value) => heap.listFieldNames(value)))) {
      const inner = unionMap(values, (value) => heap.read(value, key) ?? []);
      queue.push({ path: [...path, key], values: inner.filter(({ kind }) => kind === 'object' || kind === 'array') });
    }
  }
  return undefined;
}

function buildHint({ name, owners, ownerNode }: MissingProperty, heap: Heap, candidates: Candidates): string {
  if (owners.some(isUntypedResultValue)) return suggestResultField(ownerNode, name);
  const owner = owners.find(hasToolDeclaration) ?? owners[0];
  const items = owner?.kind === 'array' && isObject(owner) ? withoutNullish([...owner.items]) : [];
  if (items.some((item) => item.kind === 'object' && heap.read(item, name))) return messages.elementsHaveIt;
  if (owner?.kind === 'string' && name in Date.prototype) return PARSE_DATE_HINT;
  return suggestPath(ownerNode, candidates.nestedPath) || suggestName(candidates.similarName);
}
