// Finds the reads of a property that none of the possible owners has.
import type * as TS from 'typescript';
import type { Heap } from '../../dataflow/heap.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { isObject, unionMap, type Value, type Values, withoutNullish } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from '../helpers/context.js';
import { groupBy } from '../helpers/group-by.js';

/** One read, merged over all the callers for which the property is missing. `owners` has no null or undefined. */
export interface MissingProperty extends PropertyRead {
  /** What the property is read from: the `modules` global, one module, one tool, a promise, or any other value. */
  ownerKind: 'modules' | 'module' | 'tool' | 'promise' | 'other';
  /** The property's name in the script, where a rule should report. */
  keyNode: TS.Node;
  /** Whether the property is missing for every caller. */
  isAlwaysMissing: boolean;
}

export function findMissingProperties({ heap, usages }: RuleContext): MissingProperty[] {
  const isMissing = ({ node, owners, name }: PropertyRead) =>
    withoutNullish(owners).every(
      (owner) => !heap.read(owner, name) || (isCalled(node) && lacksMethod(heap, owner, name)),
    );
  const reads = usages.reads.filter(({ owners }) => withoutNullish(owners).length > 0);

  return [...groupBy(reads, ({ node }) => node).values()].flatMap((readsOfNode) =>
    // A computed key may have a different name for each caller.
    [...groupBy(readsOfNode.filter(isMissing), ({ name }) => name).values()].map((failed) => {
      const owners = withoutNullish(unionMap(failed, (read) => read.owners));
      return {
        ...failed[0],
        owners,
        ownerKind: classifyOwners(owners),
        keyNode: getKeyNode(failed[0].node),
        isUnconditional: failed.some((read) => read.isUnconditional),
        isAlwaysMissing: readsOfNode.every(isMissing),
      };
    }),
  );
}

function classifyOwners(owners: Values): MissingProperty['ownerKind'] {
  const [owner] = owners;
  if (owner && isObject(owner) && owner.origin === 'modules') {
    if (owner.kind === 'function') return 'tool';
    return owner.module === undefined ? 'modules' : 'module';
  }
  return owners.every(({ kind }) => kind === 'promise') ? 'promise' : 'other';
}

export function isCalled(node: TS.Node): boolean {
  const { parent } = node;
  return ts.isCallExpression(parent) && parent.expression === node && !parent.questionDotToken;
}

/** A tool's object may allow any key, but it is JSON, so no key holds a function. */
function lacksMethod(heap: Heap, owner: Value, name: string): boolean {
  if (!isObject(owner) || owner.origin !== 'tool' || owner.kind !== 'object') return false;
  const hasUntypedRest = owner.type?.rest?.resolve().some(({ kind }) => kind === 'unknown') ?? true;
  return hasUntypedRest && !heap.readOwn(owner, name) && owner.rest.size === 0 && !(name in {});
}

export function getKeyNode(node: TS.Node): TS.Node {
  if (ts.isElementAccessExpression(node)) return node.argumentExpression;
  return ts.getNameOfDeclaration(node as TS.Declaration) ?? node;
}
