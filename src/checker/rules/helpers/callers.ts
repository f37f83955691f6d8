// Traces a wrong value from a helper's parameter back to the arguments that supplied it.
import type * as TS from 'typescript';
import { getMethodName, unwrap } from '../../ast.js';
import type { PropertyRead } from '../../dataflow/usages.js';
import { getLiteral, isObject, UNDEFINED, union, unionMap, type Values } from '../../dataflow/values.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from './context.js';
import type { Cause } from './rule.js';

/** A parameter, and the fields that lead from it to a value. An element of a list has the name `ELEMENT`. */
interface ParameterPath {
  parameter: TS.ParameterDeclaration;
  names: string[];
}

/** A caller's code, and the values that `names` lead to from there. */
interface Source {
  node: TS.Node;
  values: Values;
  names: string[];
}

const ELEMENT = '[]';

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
        const argument = {
          node: call.argumentNodes[index] ?? call.node,
          values: call.args[index] ?? [UNDEFINED],
          names: [],
        };
        const source = [...path.names, ...innerNames].reduce<Source>(
          (outer, name) => enter(context, outer, name),
          argument,
        );
        if (!source.values.some((value) => values.includes(value))) return [];
        const outerCallers = trace(source.node, source.names);
        const isPickedByHelper = source.names.some((name) => name !== ELEMENT);
        return outerCallers.length > 0 || isPickedByHelper ? outerCallers : [source.node];
      });
  };
  return [...new Set(nodes.flatMap((node) => trace(node, [])))];
}

/** Steps from a caller's value into one of its fields, and to the code that wrote that field if there is any. */
function enter({ heap }: RuleContext, { node, values, names }: Source, name: string): Source {
  const objects = values.filter(isObject);
  if (name === ELEMENT)
    return { node, values: unionMap(objects, (list) => heap.readItems(list)), names: [...names, name] };
  const inner = unionMap(values, (value) => heap.read(value, name) ?? [UNDEFINED]);
  const written = objects.map(({ fields }) => fields.get(name)?.expression).find(Boolean);
  if (written) return { node: written, values: inner, names: [] };
  const isLeftOut = values.every((value) => isObject(value) && !value.type && !value.fields.has(name));
  return { node, values: inner, names: isLeftOut ? names : [...names, name] };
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
  const list = findIteratedList(node);
  if (list) return follow(list, ELEMENT);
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

/** Returns the list whose elements a loop's variable, or a parameter of an inline callback, takes in turn. */
function findIteratedList(node: TS.Node): TS.Expression | undefined {
  if (!ts.isVariableDeclaration(node) && !ts.isParameter(node)) return undefined;
  const outer = node.parent.parent;
  if (ts.isVariableDeclaration(node)) return ts.isForOfStatement(outer) ? outer.expression : undefined;
  if (!ts.isCallExpression(outer) || !ts.isPropertyAccessExpression(outer.expression)) return undefined;
  const elementIndex = getMethodName(outer) === 'reduce' ? 1 : 0;
  return node.parent.parameters[elementIndex] === node ? outer.expression.expression : undefined;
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
