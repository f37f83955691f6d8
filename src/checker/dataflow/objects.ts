// Interprets object and array literals, spreads, iteration and property reads.
import type * as TS from 'typescript';
import { ts } from '../toolchain.js';
import type { Analysis } from './analysis.js';
import { evaluate, evaluateAlternative, evaluateOperand } from './expressions.js';
import { type Call, callFunction, getClosure } from './functions.js';
import { isResultPart } from './result-part.js';
import { execute } from './statements.js';
import type { PropertyRead } from './usages.js';
import {
  type AbstractObject,
  isNullish,
  isObject,
  STRING,
  toPropertyNames,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Value,
  type Values,
} from './values.js';

/** Returns the names that a member's key may be, or `undefined` unless all of them are known. */
export function evaluatePropertyName(analysis: Analysis, key: TS.PropertyName): string[] | undefined {
  return ts.isComputedPropertyName(key) ? toPropertyNames(evaluate(analysis, key.expression)) : [key.text];
}

export const getSingleName = (names: string[] | undefined) => (names?.length === 1 ? names[0] : undefined);

export function evaluateObjectLiteral(analysis: Analysis, node: TS.ObjectLiteralExpression): AbstractObject {
  const object = analysis.allocate(node, 'object');
  const staticNames = node.properties.map(({ name }) =>
    name && !ts.isComputedPropertyName(name) ? name.text : undefined,
  );
  for (const [index, property] of node.properties.entries()) {
    if (ts.isSpreadAssignment(property)) {
      const sources = evaluateOperand(analysis, property.expression, 'awaited');
      // A property that follows the spread replaces the field of the same name, so that field is not copied.
      copyFields(analysis, object, sources, staticNames.slice(index + 1));
    } else {
      defineMember(analysis, object, property);
    }
  }
  return object;
}

/** Adds a member of an object literal or of a class to `owner`. */
export function defineMember(
  analysis: Analysis,
  owner: AbstractObject,
  member: TS.ObjectLiteralElementLike | TS.ClassElement,
): void {
  const { heap } = analysis;
  if (ts.isClassStaticBlockDeclaration(member)) execute(analysis, member.body);
  if (!member.name) return;
  const name = getSingleName(evaluatePropertyName(analysis, member.name));
  const expression = ts.isShorthandPropertyAssignment(member)
    ? member.name
    : (member as Partial<TS.PropertyAssignment>).initializer;

  let values: Values = expression ? evaluate(analysis, expression) : [UNDEFINED];
  if (ts.isMethodDeclaration(member)) values = [getClosure(member, analysis.frame)];
  if (ts.isAccessor(member)) {
    // A getter is treated as a field that holds its result. A setter may do anything, so its object escapes.
    const call: Call = { site: member, thisValues: [owner], args: [], extraArgs: [UNKNOWN] };
    values = callFunction(analysis, getClosure(member, analysis.frame), call);
    if (ts.isSetAccessor(member)) values = heap.escapeToUnknown([owner]);
  }
  if (name === undefined) heap.write(owner, undefined, values);
  else if (name === '__proto__') heap.add(owner.rest, heap.escapeToUnknown(values));
  else heap.define(owner, name, values, { nameNode: member.name, expression });
}

/** Copies the fields of `sources` to `target` as a spread does, except those named in `omitted`. */
export function copyFields(
  analysis: Analysis,
  target: AbstractObject,
  sources: Values,
  omitted: readonly unknown[] = [],
): void {
  const { heap } = analysis;
  if (sources.includes(UNKNOWN)) heap.writeUnknownKeys(target, [UNKNOWN], omitted);
  heap.add(target.copiedParts, sources.filter(isResultPart));
  const objects = sources.filter(isObject);
  for (const source of objects) {
    if (source.origin === 'modules' || source.origin === 'library') {
      heap.markOpen(target);
      continue;
    }
    target.type ??= source.type;
    const elements = source.kind === 'array' ? heap.readItems(source) : [];
    heap.add(target.copiedParts, source.copiedParts);
    const rest = source.copiedParts.size > 0 ? source.rest : heap.readRest(source);
    heap.writeUnknownKeys(target, union(rest, elements), omitted);
    for (const name of heap.listFieldNames(source).filter((key) => !omitted.includes(key))) {
      const original = source.fields.get(name);
      const values = union(heap.readOwn(source, name) ?? [], sources.length > 1 ? [UNDEFINED] : []);
      // In `{ tags: [], ...item }`, the earlier property is a default for a field that is absent.
      if (!original && target.fields.get(name)?.expression)
        analysis.recordTest(values.filter(({ kind }) => kind === 'undefined'));
      const { nameNode, expression, mayBeOverwritten } = original ?? {};
      const field = heap.define(target, name, values, { nameNode, expression, mayBeOverwritten });
      field.wasRead ||= original?.wasRead;
      // A field that only some sources have may be absent: the script may tell them apart before it uses the copy.
      const lacksField = (other: AbstractObject) => other.fields.size > 0 && !other.fields.has(name);
      if (original && (original.createdAt === Infinity || objects.some(lacksField))) field.createdAt = Infinity;
    }
  }
}

export function evaluateArrayLiteral(analysis: Analysis, node: TS.ArrayLiteralExpression): AbstractObject {
  const elements = node.elements.map((element) => evaluateAlternative(analysis, element));
  const array = analysis.allocate(node, 'array');
  if (!node.elements.some(ts.isSpreadElement)) return analysis.heap.setTuple(array, elements);
  return analysis.heap.append(array, union(...elements));
}

/** Returns the `[key, value]` array that `site` creates. */
export function allocatePair(analysis: Analysis, site: TS.Node, first: Values, second: Values): AbstractObject {
  return analysis.heap.setTuple(analysis.allocate(site, 'array', 'pair'), [first, second]);
}

/** Returns the elements that iterating over `iterables` may produce. */
export function iterate(analysis: Analysis, site: TS.Node, iterables: Values): Values {
  return unionMap(iterables, (iterable) => {
    if (iterable.kind === 'string') return [STRING];
    if (isNullish(iterable)) return [];
    if (isResultPart(iterable)) return analysis.heap.readAnyKey(iterable);
    if (!isObject(iterable) || !['array', 'iterator', 'set', 'map'].includes(iterable.kind)) {
      // A tool's object is JSON, so it has no iterator. Any other value may have one that is not tracked.
      return isObject(iterable) && iterable.origin === 'tool' ? [] : analysis.heap.escapeToUnknown([iterable]);
    }
    const items = analysis.heap.readItems(iterable);
    return iterable.kind === 'map' ? [allocatePair(analysis, site, analysis.heap.readMapKeys(iterable), items)] : items;
  });
}

export function evaluateIterable(analysis: Analysis, node: TS.Expression): Values {
  return iterate(analysis, node, evaluateOperand(analysis, node, 'iterable'));
}

/** Returns the values of a property, and records the read. `names` is `undefined` if the key is not known. */
export function readProperty(
  analysis: Analysis,
  { node, ownerNode }: Pick<PropertyRead, 'node' | 'ownerNode'>,
  owners: Values,
  names: string[] | undefined,
): Values {
  const { heap, usages, isUnconditional } = analysis;
  const name = getSingleName(names);
  // The rules can judge only a key with one possible name. A trace wants each name, as in a list of columns.
  const recordedNames = name !== undefined || analysis.tracesResults ? (names ?? []) : [];
  for (const key of recordedNames) usages.reads.push({ node, ownerNode, owners, name: key, isUnconditional });
  if (name === undefined) analysis.recordOperand(ownerNode, owners, 'awaited');
  const read = (owner: Value, key: string) => {
    const field = isObject(owner) ? owner.fields.get(key) : undefined;
    if (field) field.wasRead = true;
    return heap.read(owner, key) ?? [UNDEFINED];
  };
  return unionMap(owners, (owner) => {
    // A module or a tool that is one of several is treated as unknown.
    const isModules = isObject(owner) && owner.origin === 'modules';
    if (!names || (isModules && name === undefined)) return [...heap.readAnyKey(owner), UNDEFINED];
    return unionMap(names, (key) => read(owner, key));
  });
}
