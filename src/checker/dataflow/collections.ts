// Holds the summaries of the methods of arrays, iterators, sets and maps.
import type { BuiltInCall, Summary } from './built-in-call.js';
import { allocatePair } from './objects.js';
import { isResultPart } from './result-part.js';
import {
  BOOLEAN,
  isObject,
  mayBeTruthy,
  NUMBER,
  STRING,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Values,
} from './values.js';

const getReceivers = (call: BuiltInCall) => call.thisValues.filter(isObject);
const readItems: Summary = (call) =>
  unionMap(call.thisValues, (receiver) => (isObject(receiver) ? call.heap.readItems(receiver) : [UNKNOWN]));
const readKeys: Summary = (call) => unionMap(getReceivers(call), (map) => call.heap.readMapKeys(map));
const readOneItem: Summary = (call) => [...readItems(call), UNDEFINED];
const returnNumber: Summary = () => [NUMBER];

/** Returns a new iterator if the receiver is an iterator, and otherwise a new array. */
function createSequence(call: BuiltInCall, items: Values): Values {
  const isIterator = call.thisValues.some(({ kind }) => kind === 'iterator');
  return [isIterator ? call.allocate('iterator', items, 'lazy') : call.allocate('array', items)];
}

const copy: Summary = (call) => createSequence(call, readItems(call));

const flattenOnce = (call: BuiltInCall, values: Values) =>
  unionMap(values, (value) => {
    if (isResultPart(value)) return [value.follow({ each: 'flatten' })];
    return value.kind === 'array' || value.kind === 'iterator' ? call.iterate([value]) : [value];
  });

/** Adds elements to the receiver, and returns the receiver. */
function append(call: BuiltInCall, values: Values): Values {
  for (const receiver of getReceivers(call)) call.heap.append(receiver, values);
  return call.thisValues;
}

/** Forgets the positions of the receiver's elements, and returns the receiver. */
const reorder: Summary = (call) => append(call, []);

/** Calls the callback for the elements, and returns its results. */
function mapItems(call: BuiltInCall): Values {
  const elements = call.analysis.findElementsToUnroll(call.thisValues);
  if (!elements) return call.invokeCallback(0, [readItems(call), [NUMBER], call.thisValues]);
  return unionMap(elements.entries(), ([index, element]) =>
    call.invokeCallback(0, [[...element], [NUMBER], call.thisValues], index),
  );
}

/** Builds the summary of a method that tests each element with its callback. */
function withPredicate(result: Summary): Summary {
  return (call) => {
    call.analysis.recordOperand(call.details.argumentNodes?.[0], mapItems(call), 'condition');
    return result(call);
  };
}

/** Builds a summary that applies `effect`, and then returns what `result` returns. */
function withEffect(effect: Summary, result: Summary): Summary {
  return (call) => {
    effect(call);
    return result(call);
  };
}

const invokeComparator: Summary = (call) => call.invokeCallback(0, [readItems(call), readItems(call)]);

function reduce(call: BuiltInCall): Values {
  // The array exists only to keep a value set from one pass to the next.
  const accumulator = call.analysis.allocate(call.site, 'array', 'accumulator').items;
  call.heap.add(accumulator, call.argumentCount > 1 ? call.getArgument(1) : readItems(call));
  call.heap.add(accumulator, call.invokeCallback(0, [[...accumulator], readItems(call), [NUMBER], call.thisValues]));
  return [...accumulator];
}

function flat(call: BuiltInCall): Values {
  let values = flattenOnce(call, readItems(call));
  // The value of a depth argument is not tracked, so with one, an element may come from any level.
  for (let count = 0; call.argumentCount > 0 && values.length > count; ) {
    count = values.length;
    values = union(values, flattenOnce(call, values));
  }
  return createSequence(call, values);
}

function includes(call: BuiltInCall): Values {
  const { comparisons } = call.analysis.usages;
  comparisons.push({
    node: call.site,
    left: call.analysis.recordTest(call.getArgument(0)),
    right: readItems(call),
    isStrict: true,
  });
  return BOOLEAN;
}

/** Builds the summary of a method that returns an iterator. */
function iterateOver(getItems: Summary): Summary {
  return (call) => [call.allocate('iterator', getItems(call))];
}

const iterateOverEntries = (getKeys: Summary) =>
  iterateOver((call) => [allocatePair(call.analysis, call.site, getKeys(call), readItems(call))]);

const combineSets: Summary = (call) => [
  call.allocate('set', union(readItems(call), call.iterate(call.getArgument(0)))),
];

const ARRAY_METHODS: Record<string, Summary> = {
  map: (call) => createSequence(call, mapItems(call)),
  flatMap: (call) => createSequence(call, flattenOnce(call, mapItems(call))),
  forEach: withEffect(mapItems, () => [UNDEFINED]),
  filter: withPredicate((call) => {
    const keepsTruthy = call.getArgument(0).some((predicate) => isObject(predicate) && predicate.name === 'Boolean');
    return createSequence(call, keepsTruthy ? readItems(call).filter(mayBeTruthy) : readItems(call));
  }),
  find: withPredicate(readOneItem),
  findLast: withPredicate(readOneItem),
  findIndex: withPredicate(returnNumber),
  findLastIndex: withPredicate(returnNumber),
  some: withPredicate(() => BOOLEAN),
  every: withPredicate(() => BOOLEAN),
  reduce,
  reduceRight: reduce,
  sort: withEffect(invokeComparator, reorder),
  toSorted: withEffect(invokeComparator, copy),
  reverse: reorder,
  copyWithin: reorder,
  toReversed: copy,
  slice: copy,
  at: readOneItem,
  pop: withEffect(reorder, readOneItem),
  shift: withEffect(reorder, readOneItem),
  push: withEffect((call) => append(call, call.getArgumentsFrom(0)), returnNumber),
  unshift: withEffect((call) => append(call, call.getArgumentsFrom(0)), returnNumber),
  fill: (call) => append(call, call.getArgument(0)),
  splice: withEffect((call) => append(call, call.getArgumentsFrom(2)), copy),
  toSpliced: (call) => createSequence(call, union(readItems(call), call.getArgumentsFrom(2))),
  with: (call) => createSequence(call, union(readItems(call), call.getArgument(1))),
  concat: (call) => createSequence(call, union(readItems(call), flattenOnce(call, call.getArgumentsFrom(0)))),
  flat,
  includes,
  join: (call) => {
    call.analysis.recordOperand(call.details.receiver, call.thisValues, 'text');
    return [STRING];
  },
  keys: iterateOver(returnNumber),
  values: iterateOver(readItems),
  entries: iterateOverEntries(returnNumber),
};

const SET_METHODS: Record<string, Summary> = {
  add: (call) => append(call, call.getArgument(0)),
  has: includes,
  forEach: (call) => call.invokeCallback(0, [readItems(call), readItems(call), call.thisValues]),
  keys: iterateOver(readItems),
  values: iterateOver(readItems),
  entries: iterateOverEntries(readItems),
  union: combineSets,
  intersection: combineSets,
  difference: combineSets,
  symmetricDifference: combineSets,
};

const MAP_METHODS: Record<string, Summary> = {
  get: readOneItem,
  set: (call) => {
    for (const map of getReceivers(call)) call.heap.add(map.keys, call.getArgument(0));
    return append(call, call.getArgument(1));
  },
  forEach: (call) => call.invokeCallback(0, [readItems(call), readKeys(call), call.thisValues]),
  keys: iterateOver(readKeys),
  values: iterateOver(readItems),
  entries: iterateOverEntries(readKeys),
};

/** Pairs of a name, such as `Array#map`, and its summary. */
export const COLLECTION_SUMMARIES = Object.entries({
  Array: ARRAY_METHODS,
  Set: SET_METHODS,
  Map: MAP_METHODS,
}).flatMap(([className, methods]) =>
  Object.entries(methods).map(([name, summary]) => [`${className}#${name}`, summary] as const),
);
