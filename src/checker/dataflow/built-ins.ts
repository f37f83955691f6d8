// Interprets calls of the standard library. A function that passes values on has a summary here or in collections.ts.
// Any other function returns what its declaration says, and its arguments escape if it could keep them.
import type { DeclaredType } from '../declared-types.js';
import { ts } from '../toolchain.js';
import type { Analysis } from './analysis.js';
import { BuiltInCall, type Summary } from './built-in-call.js';
import { COLLECTION_SUMMARIES } from './collections.js';
import { evaluate } from './expressions.js';
import type { Call } from './functions.js';
import { allocatePair, copyFields } from './objects.js';
import { evaluateHasProperty } from './operators.js';
import { isResultPart } from './result-part.js';
import type { Expectation } from './usages.js';
import {
  type AbstractObject,
  BOOLEAN,
  evaluatePredicate,
  isNullish,
  isObject,
  isUnknown,
  NUMBER,
  type Primitive,
  STRING,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Value,
  type Values,
} from './values.js';

interface Entries {
  keys: Values;
  values: Values;
}

const returnArgument: Summary = (call) => call.getArgument(0);
const iterateArgument: Summary = (call) => call.iterate(call.getArgument(0, 'iterable'));
const readObjectValues: Summary = (call) =>
  unionMap(call.getArgument(0, 'awaited'), (owner) => call.heap.readAnyKey(owner));
const readPairElement = (call: BuiltInCall, pairs: Values, index: '0' | '1') =>
  unionMap(pairs, (pair) => call.heap.read(pair, index) ?? []);

function createPromise(call: BuiltInCall, values: Values): Values {
  return [call.allocate('promise', call.heap.unwrapPromises(values), 'promise')];
}

/** Returns an object that holds `values` under unknown keys. */
function createRecord(call: BuiltInCall, values: Values): Values {
  const object = call.analysis.allocate(call.site, 'object', call.name);
  call.heap.write(object, undefined, values);
  return [object];
}

function createMap(call: BuiltInCall, { keys, values }: Entries): Values {
  const map = call.allocate('map', values);
  call.heap.add(map.keys, keys);
  return [map];
}

/** Models `Promise.all` and `allSettled`. `toElement` gets the index -1 if the positions are not known. */
function awaitAll(call: BuiltInCall, toElement: (values: Values, index: number) => Values): Values {
  const { heap, analysis } = call;
  const iterables = call.getArgument(0, 'iterable');
  const tuple = heap.getSingleTuple(iterables);
  if (!tuple) {
    return createPromise(call, [call.allocate('array', toElement(heap.unwrapPromises(call.iterate(iterables)), -1))]);
  }
  const elements = tuple.map((element, index) => toElement(heap.unwrapPromises([...element]), index));
  return createPromise(call, [heap.setTuple(analysis.allocate(call.site, 'array', 'tuple'), elements)]);
}

function createSettledResult(call: BuiltInCall, values: Values, index: number): Values {
  const object = call.analysis.allocate(call.site, 'object', `settled ${index}`);
  call.heap.define(object, 'status', [STRING]);
  call.heap.define(object, 'value', [...values, UNDEFINED]);
  call.heap.define(object, 'reason', [UNKNOWN]);
  return [object];
}

function groupItems(call: BuiltInCall): Entries {
  const items = iterateArgument(call);
  return { keys: call.invokeCallback(1, [items, [NUMBER]]), values: [call.allocate('array', items, 'group')] };
}

/** Returns the elements of the array that `Array.from` creates. */
function collectItems(call: BuiltInCall): Values {
  const { heap } = call;
  const sources = call.getArgument(0);
  // An array-like object, such as `{ length: 3 }`, need not be iterable.
  const isArrayLike = (source: Value) => source.kind === 'object' && heap.read(source, 'length');
  const iterables = sources.filter((source) => !isArrayLike(source));
  if (iterables.length === sources.length) call.getArgument(0, 'iterable');
  const indexed = unionMap(sources.filter(isArrayLike), (source) => [
    UNDEFINED,
    ...heap.readAnyKey(source).filter(isObject),
  ]);
  const items = union(call.iterate(iterables), indexed);
  return call.argumentCount > 1 ? call.invokeCallback(1, [items, [NUMBER]]) : items;
}

/** Parsed JSON is unknown, except that `JSON.parse(JSON.stringify(x))` returns a tool's object unchanged. */
function parseJson(call: BuiltInCall): Values {
  call.getArgument(0, 'text');
  const [text, reviver] = call.details.argumentNodes ?? [];
  const isCopy = text && !reviver && ts.isCallExpression(text) && text.expression.getText() === 'JSON.stringify';
  const [original, replacer] = isCopy ? text.arguments : [];
  const values =
    original && !replacer ? evaluate(call.analysis, original) : call.heap.escapeToUnknown(call.getArgument(1));
  return unionMap(values, (value) => [isObject(value) && value.origin === 'tool' ? value : UNKNOWN]);
}

/** Models a function that may change any property of its first argument. */
function mutateArgument(call: BuiltInCall): Values {
  const { heap } = call;
  for (const target of call.getArgument(0))
    heap.write(target, undefined, heap.escapeToUnknown(call.getArgumentsFrom(0)));
  return [UNKNOWN];
}

function assignFields(call: BuiltInCall): Values {
  const { args, extraArgs } = call.details;
  for (const target of call.getArgument(0)) {
    if (isObject(target)) {
      for (const sources of [...args.slice(1), extraArgs]) copyFields(call.analysis, target, [...sources, UNDEFINED]);
    } else {
      call.heap.write(target, undefined, call.getArgumentsFrom(1));
    }
  }
  return call.getArgument(0);
}

/** Keeps the members of a tool's enum known after a change of case, so that comparisons with them are still checked. */
function changeCase(convert: (text: string) => string): Summary {
  return (call) =>
    unionMap(call.thisValues, (text) => {
      if (!('toolType' in text) || typeof text.literal !== 'string') return [STRING];
      const literal = convert(text.literal);
      return [call.analysis.frame.memoize(call.site, `${call.name} ${literal}`, () => ({ ...text, literal }))];
    });
}

function toList(call: BuiltInCall): Values {
  return unionMap(call.getArgument(0), (result) =>
    isResultPart(result)
      ? [call.allocate('array', [result.follow({ each: 'toList' })])]
      : call.heap.escapeToUnknown([result]),
  );
}

const awaitReceiver: Summary = (call) => call.heap.unwrapPromises(call.thisValues);
const awaitFirst: Summary = (call) => createPromise(call, iterateArgument(call));

const SUMMARIES = new Map<string, Summary>([
  ...COLLECTION_SUMMARIES,
  ...Object.entries<Summary>({
    'Object.keys': (call) => [call.allocate('array', call.getArgument(0, 'awaited').length > 0 ? [STRING] : [])],
    'Object.values': (call) => [call.allocate('array', readObjectValues(call))],
    'Object.entries': (call) => [
      call.allocate('array', [allocatePair(call.analysis, call.site, [STRING], readObjectValues(call))]),
    ],
    'Object.fromEntries': (call) => createRecord(call, readPairElement(call, iterateArgument(call), '1')),
    'Object.groupBy': (call) => createRecord(call, groupItems(call).values),
    'Object.assign': assignFields,
    'Object.create': (call) => {
      const object = call.analysis.allocate(call.site, 'object', call.name);
      const args = call.getArgumentsFrom(0);
      return args.every(isNullish) ? [object] : call.heap.escapeToUnknown(args);
    },
    'Object.hasOwn': (call) => evaluateHasProperty(call.analysis, call.getArgument(0), call.getArgument(1)),
    'Object#hasOwnProperty': (call) => evaluateHasProperty(call.analysis, call.thisValues, call.getArgument(0)),
    'Object.freeze': returnArgument,
    'Object.seal': returnArgument,
    structuredClone: returnArgument,
    'JSON.parse': parseJson,
    toList,
    'Object.defineProperty': mutateArgument,
    'Object.defineProperties': mutateArgument,
    'Object.setPrototypeOf': mutateArgument,
    'Reflect.set': mutateArgument,
    'Reflect.defineProperty': mutateArgument,
    'Reflect.deleteProperty': mutateArgument,
    'Reflect.setPrototypeOf': mutateArgument,

    Array: (call) => {
      if (call.argumentCount !== 1) return [call.allocate('array', call.getArgumentsFrom(0))];
      // A single number is a length, and not an element.
      return [call.allocate('array', [UNDEFINED, ...call.getArgument(0).filter(({ kind }) => kind !== 'number')])];
    },
    'Array.of': (call) => [call.allocate('array', call.getArgumentsFrom(0))],
    'Array.from': (call) => [call.allocate('array', collectItems(call))],
    'Array.fromAsync': (call) =>
      createPromise(call, [call.allocate('array', call.heap.unwrapPromises(collectItems(call)))]),
    'Array.isArray': (call) =>
      evaluatePredicate(call.getArgument(0), (value) => (isUnknown(value) ? undefined : value.kind === 'array')),
    Set: (call) => [call.allocate('set', iterateArgument(call))],
    Map: (call) => {
      const pairs = iterateArgument(call);
      return createMap(call, { keys: readPairElement(call, pairs, '0'), values: readPairElement(call, pairs, '1') });
    },
    'Map.groupBy': (call) => createMap(call, groupItems(call)),
    Date: (call) => {
      call.getArgument(0, 'text');
      return [call.allocate('date')];
    },
    Boolean: () => BOOLEAN,
    'String#toLowerCase': changeCase((text) => text.toLowerCase()),
    'String#toUpperCase': changeCase((text) => text.toUpperCase()),

    Promise: (call) => createPromise(call, call.heap.escapeToUnknown(call.getArgument(0))),
    'Promise.resolve': (call) => createPromise(call, call.getArgument(0)),
    'Promise.all': (call) => awaitAll(call, (values) => values),
    'Promise.allSettled': (call) => awaitAll(call, (values, index) => createSettledResult(call, values, index)),
    'Promise.race': awaitFirst,
    'Promise.any': awaitFirst,
    'Promise#then': (call) => {
      const passedThrough = call.getArgument(0).some(isNullish) ? awaitReceiver(call) : [];
      const fulfilled = call.invokeCallback(0, [awaitReceiver(call)]);
      return createPromise(call, union(fulfilled, call.invokeCallback(1, [[UNKNOWN]]), passedThrough));
    },
    'Promise#catch': (call) => createPromise(call, union(awaitReceiver(call), call.invokeCallback(0, [[UNKNOWN]]))),
    'Promise#finally': (call) => {
      call.invokeCallback(0, []);
      return call.thisValues;
    },
  }),
]);

const VALUE_TESTS = /^(Boolean|Array\.isArray|(Number\.)?is[A-Z]\w+)$/;

export function callBuiltIn(analysis: Analysis, callee: AbstractObject, details: Call): Values {
  const call = new BuiltInCall(analysis, details, callee.name);
  if (VALUE_TESTS.test(callee.name)) analysis.recordTest(call.getArgument(0));
  const summary = SUMMARIES.get(callee.name);
  return summary ? summary(call) : callWithoutSummary(call, callee.type?.call?.result.resolve() ?? []);
}

function callWithoutSummary(call: BuiltInCall, returnTypes: readonly DeclaredType[]): Values {
  // A `Math` function expects a number for every argument. For the others, only the first argument is checked.
  const expected = findExpectation(call.name);
  for (const index of call.details.args.keys()) {
    if (index === 0 || expected === 'number') call.getArgument(index, expected);
  }

  // `String` and `Number` are also declared as constructors, but scripts call them to convert a value.
  const types = /^(String|Number)$/.test(call.name) ? returnTypes.filter(isPrimitiveType) : returnTypes;
  const results = unionMap(types, (type) => {
    if (isPrimitiveType(type)) return [type];
    const isStringArray = type.kind === 'array' && type.items.resolve().every(({ kind }) => kind === 'string');
    return isStringArray ? [call.allocate('array', [STRING])] : [UNKNOWN];
  });

  // An unknown result may hold the arguments, and a callback may be called with them.
  const args = call.getArgumentsFrom(0);
  const mayKeepArguments = results.includes(UNKNOWN) || args.some((value) => isObject(value) && value.closure);
  if (mayKeepArguments) call.heap.escape(union(args, call.thisValues));
  return results;
}

function findExpectation(name: string): Expectation | undefined {
  if (name.startsWith('Math.')) return 'number';
  if (name === 'JSON.stringify') return 'awaited';
  return /^(Number|String|parseInt|parseFloat|encodeURIComponent|Date\.parse)$/.test(name) ? 'text' : undefined;
}

function isPrimitiveType(type: DeclaredType): type is DeclaredType & Primitive {
  return !['unknown', 'object', 'array', 'promise'].includes(type.kind);
}
