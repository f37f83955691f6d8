// Lists the fields that a script reads from the results of tools with no output schema, as a trace has found them.
// The host warns of each one that the real results lack, so this leaves out the reads that expect to find nothing.
import type * as TS from 'typescript';
import type { FieldRead } from '../compile/protocol.js';
import type { Position } from '../core/result.js';
import { collectNodes, contains, getMethodName, getOutermostWrapper, isAccess, unwrap } from './ast.js';
import type { Analysis } from './dataflow/analysis.js';
import { isIndex } from './dataflow/heap.js';
import { isResultPart, type ResultPart } from './dataflow/result-part.js';
import type { PropertyRead } from './dataflow/usages.js';
import { isObject, isUnknown, unionMap, type Value, type Values, withoutNullish } from './dataflow/values.js';
import { getKeyNode, isCalled } from './rules/events/missing-properties.js';
import { groupBy } from './rules/helpers/group-by.js';
import { FAILURE_NAME } from './rules/helpers/guarded-reads.js';
import { listGuards } from './rules/helpers/guards.js';
import { isFromTool } from './rules/helpers/origins.js';
import { expandPresenceTest, hasOperator, isFallback } from './rules/helpers/use-patterns.js';
import { ts } from './toolchain.js';

/** Maps an offset in the normalised text to a position in the submitted text. */
export type Locate = (offset: number) => Position;

export function* listFieldReads(trace: Analysis, locate: Locate): Generator<FieldRead> {
  for (const [node, readsOfNode] of groupBy(trace.usages.reads, (read) => read.node)) {
    for (const [name, reads] of groupBy(readsOfNode, (read) => read.name)) {
      if (isCalled(node) || isIndex(name) || FAILURE_NAME.test(name) || name === 'success') continue;
      // After a condition, a helper may read a field only for the callers that have it. So their values count as one.
      const groups = reads.every((read) => read.isUnconditional) ? reads.map((read) => [read]) : [reads];
      for (const group of groups) {
        const owners = findOwnerParts(
          trace,
          unionMap(group, (read) => read.owners),
          name,
        );
        if (owners.length === 0 || isExpectedToBeAbsent(reads[0])) continue;
        const fallbacks = isKeySearch(trace, node)
          ? readsOfNode.flatMap((read) => owners.map((owner) => owner.follow(read.name)))
          : listFallbacks(trace, node, name);
        if (fallbacks.some(isFromTool)) continue;
        yield {
          ...locate(getKeyNode(node).getStart()),
          name,
          owners: owners.map(({ path }) => path),
          fallbacks: [...new Set(fallbacks)].filter(isResultPart).map(({ path }) => path),
        };
      }
    }
  }
}

/** Returns the parts that a field is read from. It returns none if the field may also come from anywhere else. */
function findOwnerParts({ heap }: Analysis, owners: Values, name: string): ResultPart[] {
  const values = unionMap(withoutNullish(owners), (owner) => {
    const isPlainCopy =
      isObject(owner) && owner.copiedParts.size > 0 && owner.rest.size === 0 && !owner.fields.has(name);
    return isPlainCopy ? owner.copiedParts : [owner];
  });
  const mayHaveField = (value: Value) => {
    // A default such as the `[]` of `r.rows ?? []` has members, but holds no data.
    if (!isResultPart(value))
      return isUnknown(value) || (isObject(value) && value.kind === 'object' && heap.read(value, name) !== undefined);
    const { writtenNames, path } = value;
    return [undefined, name, ...path.steps].some((key) => typeof key !== 'object' && writtenNames.has(key));
  };
  return values.some(mayHaveField) ? [] : values.filter(isResultPart);
}

/** Whether the read comes after a test of its owner's type or of a failure, as in `typeof x === 'string' ? x : x.text`. */
function isExpectedToBeAbsent({ node, ownerNode }: PropertyRead): boolean {
  const isOwner = (operand: TS.Expression | undefined) =>
    operand && ownerNode && unwrap(operand).getText() === ownerNode.getText();
  const testsType = (inner: TS.Node) =>
    (ts.isTypeOfExpression(inner) && isOwner(inner.expression)) ||
    (ts.isCallExpression(inner) && getMethodName(inner) === 'isArray' && isOwner(inner.arguments[0]));
  return listGuards(node).some(
    ({ condition, isTrue }) =>
      (isTrue && testsFailure(condition)) || (ts.isExpression(condition) && collectNodes(condition).some(testsType)),
  );
}

function testsFailure(condition: TS.Node): boolean {
  if (ts.isBinaryExpression(condition) && hasOperator(condition, '||')) return testsFailure(condition.right);
  return ts.isPropertyAccessExpression(condition) && FAILURE_NAME.test(condition.name.text);
}

/** Whether a read tries one key after another, as in `['rows', 'items'].find((key) => r[key])`. */
function isKeySearch(trace: Analysis, node: TS.Node): boolean {
  if (!ts.isElementAccessExpression(node) || ts.isLiteralExpression(node.argumentExpression)) return false;
  const statement = ts.findAncestor(node, ts.isStatement) ?? node;
  if (ts.isIfStatement(statement) && contains(statement.expression, node)) return true;
  const key = node.argumentExpression;
  const keyDeclaration = ts.isIdentifier(key) ? trace.findSymbol(key)?.valueDeclaration : undefined;
  const code = [statement, keyDeclaration ?? key].flatMap((root) => collectNodes(root));
  return code.some((inner) => /^(find|some)$/.test(getMethodName(inner) ?? ''));
}

/** Returns the values that the script may use in place of a read: the other operands of `??`, `||` or `?:`. */
function listFallbacks({ usages }: Analysis, node: TS.Node, name: string): Values {
  const getValues = (operand: TS.Node) => usages.alternatives.get(operand) ?? [];
  if (ts.isBindingElement(node)) return node.initializer ? getValues(node.initializer) : [];
  const readsName = (inner: TS.Node) => ts.isPropertyAccessExpression(inner) && inner.name.text === name;
  const fallbacks: Value[] = [];
  for (let outer = expandPresenceTest(node); ; outer = getOutermostWrapper(outer.parent)) {
    const { parent } = outer;
    if (ts.isBinaryExpression(parent) && isFallback(parent)) {
      fallbacks.push(...getValues(parent.left === outer ? parent.right : parent.left));
    } else if (ts.isConditionalExpression(parent)) {
      // A condition such as `row.isOpen ? row.a : row.b` chooses between other fields, which do not replace it.
      const branches = [parent.whenTrue, parent.whenFalse];
      if (parent.condition === outer && !branches.some((branch) => collectNodes(branch).some(readsName))) break;
      fallbacks.push(...branches.flatMap(getValues));
    } else if (!(isAccess(parent) && parent.expression === outer) && !hasOperator(parent, '&&')) {
      break;
    }
  }
  return fallbacks;
}
