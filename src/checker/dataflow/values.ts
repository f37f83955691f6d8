// Defines the abstract values, and the operations on them that need no heap.
// The values of an expression always cover everything that the running script could see there.
import type * as TS from 'typescript';
import type { Literal, ObjectType, PrimitiveKind, TypeRef } from '../declared-types.js';
import type { Frame } from './frame.js';

export interface Primitive {
  readonly kind: PrimitiveKind;
  /** The exact value, if it is known. */
  readonly literal?: Literal;
  /** Set if the value came from a tool: the declared type of that part of the result. */
  readonly toolType?: TypeRef;
  /** Set if the value came from a literal in the script: that literal. */
  readonly literalNode?: TS.Node;
  /** Set if the value is a string that `+` made from a number: that addition. */
  readonly additionNode?: TS.Node;
}

export type Value = { readonly kind: 'unknown' } | Primitive | AbstractObject;
/** The possible values of an expression. An empty list means that no value has reached it so far. */
export type Values = readonly Value[];
/** The possible values of a variable or a field. It only grows, and only through `Heap.add`. */
export type ValueSet = Set<Value>;

/** A value that the analysis cannot track. It may be anything. */
export const UNKNOWN: Value = { kind: 'unknown' };
export const UNDEFINED: Primitive = { kind: 'undefined' };
export const NULL: Primitive = { kind: 'null' };
export const STRING: Primitive = { kind: 'string' };
export const NUMBER: Primitive = { kind: 'number' };
export const BIGINT: Primitive = { kind: 'bigint' };
export const TRUE: Primitive = { kind: 'boolean', literal: true };
export const FALSE: Primitive = { kind: 'boolean', literal: false };
export const BOOLEAN: Values = [TRUE, FALSE];

/** Where the script first wrote a field. A field that was copied from a tool's result has neither node. */
export interface FieldDefinition {
  readonly nameNode?: TS.Node | undefined;
  readonly expression?: TS.Expression | undefined;
  /** Whether another write may replace the value of `expression`. */
  mayBeOverwritten?: boolean | undefined;
}

export interface Field extends FieldDefinition {
  readonly values: ValueSet;
  /** `Heap.clock` when the script created the field. It is infinite if the field may be absent or deleted. */
  createdAt: number;
  wasRead?: boolean;
}

export type Callable = TS.FunctionLikeDeclaration | TS.ClassLikeDeclaration;

export type ObjectKind = 'object' | 'array' | 'iterator' | 'promise' | 'map' | 'set' | 'date' | 'function';

/**
 * Where an object comes from: the script, the standard library, the `modules` or `scripts` global (which includes each
 * module and each tool function), or the result of a tool.
 */
export type Origin = 'script' | 'library' | 'modules' | 'tool';

/** Stands for all the objects that one expression creates in one frame, or that one declared type describes. */
export class AbstractObject {
  /** The fields that the script wrote. Declared fields are in `type`. */
  readonly fields = new Map<string, Field>();
  /** The values under keys that are not known. */
  readonly rest: ValueSet = new Set();
  /** The elements of a collection, the values of a map, or the result of a promise. */
  readonly items: ValueSet = new Set();
  /** The parts of a tool's untyped result (result-part.ts) whose fields were copied into this object. */
  readonly copiedParts: ValueSet = new Set();
  /** The keys of a map. */
  readonly keys: ValueSet = new Set();
  /** An array's elements by position. It becomes `null`, and stays so, once the positions are no longer known. */
  tuple: ValueSet[] | null | undefined;
  /** The declared type. A copy of a tool's object has the type of the original. */
  type: ObjectType | undefined;
  /** The code of a function that the script defines, and the frame that defined it. */
  closure: { node: Callable; frame: Frame } | undefined;
  /** Whether code that the analysis cannot track may hold this object. */
  hasEscaped = false;
  /** For a module or a tool, the name of the module. */
  module: string | undefined;

  constructor(
    readonly kind: ObjectKind,
    readonly origin: Origin = 'script',
    /** The name of a module, a tool or a built-in, such as `Object.keys` or `Array#map`. */
    readonly name = '',
  ) {}
}

export const isObject = (value: Value): value is AbstractObject => value instanceof AbstractObject;
export const isUnknown = ({ kind }: Value) => kind === 'unknown';
export const isPrimitive = (value: Value): value is Primitive => !isUnknown(value) && !isObject(value);
export const isNullish = ({ kind }: Value) => kind === 'null' || kind === 'undefined';
export const withoutNullish = (values: Values) => values.filter((value) => !isNullish(value));
export const getLiteral = (value: Value) => (isPrimitive(value) ? value.literal : undefined);
export const mayBeTruthy = (value: Value) => !isNullish(value) && Boolean(getLiteral(value) ?? true);
export const mayBeFalsy = (value: Value) => !isObject(value) && !getLiteral(value);

export function union(...sets: Iterable<Value>[]): Values {
  return unionMap(sets, (set) => set);
}

/** Like `flatMap`, but removes duplicates. */
export function unionMap<T>(inputs: Iterable<T>, getValues: (input: T) => Iterable<Value>): Values {
  const all = new Set<Value>();
  for (const input of inputs) for (const value of getValues(input)) all.add(value);
  return [...all];
}

/** Returns the booleans that a test of `values` may produce. `predicate` returns `undefined` if it cannot tell. */
export function evaluatePredicate(values: Values, predicate: (value: Value) => boolean | undefined): Values {
  if (values.length === 0) return BOOLEAN;
  return unionMap(values, (value) => {
    const answer = predicate(value);
    return answer === undefined ? BOOLEAN : [answer ? TRUE : FALSE];
  });
}

/** Compares two values as `===` or `==` does. Returns `undefined` if they may or may not be equal. */
export function areEqual(left: Value, right: Value, isStrict: boolean): boolean | undefined {
  if (isUnknown(left) || isUnknown(right)) return undefined;
  if (isNullish(left) || isNullish(right)) {
    return isStrict ? left.kind === right.kind : isNullish(left) === isNullish(right);
  }
  if (isObject(left) && isObject(right)) return undefined;
  if (left.kind !== right.kind) return isStrict ? false : undefined;
  const [leftLiteral, rightLiteral] = [getLiteral(left), getLiteral(right)];
  return leftLiteral === undefined || rightLiteral === undefined ? undefined : leftLiteral === rightLiteral;
}

/** Returns the booleans that `left === right` or `left == right` may produce. */
export function evaluateEquality(left: Values, right: Values, isStrict: boolean): Values {
  if (left.length === 0) return BOOLEAN;
  return unionMap(left, (one) => evaluatePredicate(right, (other) => areEqual(one, other, isStrict)));
}

/** Returns the property names that a key may be, or `undefined` unless all of them are known. */
export function toPropertyNames(key: Values): string[] | undefined {
  const literals = withoutNullish(key).map(getLiteral);
  return literals.length === 0 || literals.includes(undefined) ? undefined : [...new Set(literals.map(String))];
}
