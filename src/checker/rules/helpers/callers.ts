// Traces a wrong value from a helper's parameter back to the arguments that supplied it.
import type * as TS from 'typescript';
import { unwrap } from '../../ast.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { getLiteral, isObject, UNDEFINED, union, unionMap, type Values } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import type { Cause } from './rule.js';

/** A parameter, and the fields that lead from it to a value. */
interface ParameterPath {
  parameter: TS.ParameterDeclaration;
  names: string[];
}

/**
 * Returns the code, in the outermost callers, that supplied a wrong value. The list is empty if the value did not come
 * through a parameter, or if the helper itself picked it out of a tool's object.
 */
export function findCallerArguments(context: RuleContext, { nodes, values }: Cause): TS.Node[] {
  const seen = new Set<TS.Node>();
  const trace = (node: TS.Node, innerNames: string[]): TS.Node[] => {
    const path = findParameterPath(context, node, new Set());
    if (!path || seen.has(node)) return [];
    seen.add(node);
    const { parameter } = path;
    const index = parameter.parent.parameters.indexOf(parameter);
    return context.usages.helperCalls
      .filter(({ callee }) => callee === parameter.parent)
      .flatMap((call) => {
        let source: TS.Node = call.argumentNodes[index] ?? call.node;
        let held = call.args[index] ?? [UNDEFINED];
        const unresolvedNames: string[] = [];
        for (const name of [...path.names, ...innerNames]) {
          const written = held.filter(isObject).find(({ fields }) => fields.get(name)?.expression);
          const isLeftOut = held.every((value) => isObject(value) && !value.type && !value.fields.has(name));
          if (written) source = written.fields.get(name)?.expression ?? source;
          else if (!isLeftOut) unresolvedNames.push(name);
          held = unionMap(held, (value) => context.heap.read(value, name) ?? [UNDEFINED]);
        }
        if (!held.some((value) => values.includes(value))) return [];
        const outer = trace(source, unresolvedNames);
        return outer.length > 0 || unresolvedNames.length > 0 ? outer : [source];
      });
  };
  return [...new Set(nodes.flatMap((node) => trace(node, [])))];
}

/** Follows variables, fields and patterns back to a parameter. A variable that is assigned again ends the search. */
function findParameterPath(context: RuleContext, start: TS.Node, seen: Set<TS.Node>): ParameterPath | undefined {
  const node = ts.isExpression(start) ? unwrap(start) : start;
  if (seen.has(node)) return undefined;
  seen.add(node);
  const follow = (inner: TS.Node | undefined, ...names: string[]) => {
    const path = inner && findParameterPath(context, inner, seen);
    return path && { ...path, names: [...path.names, ...names] };
  };
  if (ts.isParameter(node)) return node.dotDotDotToken ? undefined : { parameter: node, names: [] };
  if (ts.isIdentifier(node))
    return context.findAssignments(node)[0] ? undefined : follow(context.findDeclaration(node));
  if (ts.isPropertyAccessExpression(node)) return follow(node.expression, node.name.text);
  if (ts.isVariableDeclaration(node)) return follow(node.initializer);
  if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node)) return follow(node.parent);
  if (!ts.isBindingElement(node) || !ts.isObjectBindingPattern(node.parent) || node.dotDotDotToken) return undefined;
  const key = node.propertyName ?? node.name;
  return ts.isIdentifier(key) ? follow(node.parent, key.text) : undefined;
}

/** Blames the value that a property is read from. */
export const findOwnerCause = ({ node, ownerNode, owners }: PropertyRead): Cause => ({
  nodes: [ownerNode ?? node.parent],
  values: owners,
});

/** Blames the key of `owner[key]`, if a caller gave it. */
export function findKeyCause({ node, name }: PropertyRead, { usages }: RuleContext): Cause | undefined {
  if (!ts.isElementAccessExpression(node) || ts.isLiteralExpression(node.argumentExpression)) return undefined;
  const key = node.argumentExpression;
  const keys: Values = union(...usages.operands.filter((operand) => operand.node === key).map(({ values }) => values));
  return { nodes: [key], values: keys.filter((value) => getLiteral(value) === name) };
}
