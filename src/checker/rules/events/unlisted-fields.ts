// Finds the reads of a field that a tool's object may have only because it allows any key.
import { isIndex } from '../../dataflow/heap.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { isObject, unionMap, type Value, withoutNullish } from '../../dataflow/values.js';
import { isAny } from '../../declared-types.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from '../helpers/context.js';
import { groupBy } from '../helpers/group-by.js';
import { FAILURE_NAME, isGuardedRead } from '../helpers/guarded-reads.js';
import { isUntypedResultValue } from '../helpers/origins.js';
import { expandOptionalChain, isFallback } from '../helpers/use-patterns.js';
import { isCalled } from './missing-properties.js';

/**
 * Most such reads are fine, so this returns only two kinds: a default that would hide the field's absence, as in
 * `customer.points ?? 0`, and the use of a whole untyped result as a list, as in `rows.length` or `rows[0]`.
 */
export function findUnlistedFields(context: RuleContext): PropertyRead[] {
  const { heap, usages } = context;
  return [...groupBy(usages.reads, ({ node }) => node).values()].flatMap((reads) => {
    const [{ node, name, ownerNode }] = reads;
    const { parent } = expandOptionalChain(node);
    const hasDefault = ts.isBinaryExpression(parent) && isFallback(parent) && parent.left.pos === node.pos;
    const isListRead = name === 'length' || isIndex(name);
    if (!(hasDefault || isListRead) || isCalled(node) || FAILURE_NAME.test(name)) return [];

    const owners = withoutNullish(unionMap(reads, (read) => read.owners));
    const lacksField = (owner: Value) =>
      isObject(owner) &&
      owner.origin === 'tool' &&
      owner.kind === 'object' &&
      !heap.readOwn(owner, name) &&
      owner.rest.size === 0 &&
      (!owner.type?.rest || isAny(owner.type.rest));
    if (reads.some((read) => read.name !== name) || !owners.every(lacksField)) return [];
    const isSuspect = owners.some(isUntypedResultValue) ? isListRead : hasDefault && owners.some(isOpenWithFields);
    return isSuspect && !context.isCastToAny(ownerNode) && !isGuardedRead(context, node, name, true)
      ? { ...reads[0], owners }
      : [];
  });
}

/** An object that lists no fields is a record, whose keys are all data. */
function isOpenWithFields(owner: Value): boolean {
  const type = isObject(owner) ? owner.type : undefined;
  return type?.rest !== undefined && [...type.fields.keys()].length > 0;
}
