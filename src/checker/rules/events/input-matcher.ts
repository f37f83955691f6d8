// Matches the possible values of a tool's input against its declared type. The match is optimistic: a string of
// unknown content may be any member of an enum, and an expression matches if any one of its possible values does.
import type * as TS from 'typescript';
import { findBrokenConstraint } from '../../../../declarations/comments.js';
import type { Path } from '../../../../sandbox/json.js';
import type { Heap } from '../../dataflow/heap.js';
import {
  type AbstractObject,
  type Field,
  getLiteral,
  isNullish,
  isObject,
  isPrimitive,
  UNDEFINED,
  UNKNOWN,
  union,
  type Value,
  type Values,
} from '../../dataflow/values.js';
import {
  type DeclaredType,
  findDiscriminants,
  getTypeLiteral,
  type Literal,
  type ObjectType,
  resolveField,
  type TypeRef,
} from '../../declared-types.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from '../helpers/context.js';
import { isComputed } from '../helpers/origins.js';
import { isReachingValue } from '../helpers/reaching-values.js';

/** `path` leads to the object for a missing or unknown field, and otherwise to the wrong value. */
export type Mismatch = (FieldProblem | (ValueProblem & { value: Value; typeRef: TypeRef })) & {
  path: Path;
  /** Whether the mismatch is certain to be in the input, and is a mistake. */
  isCertain: boolean;
  /** The code that causes it, if that is known. */
  node: TS.Node | undefined;
  /** The values of that code that are wrong. */
  values: Values;
  /** The declaration that it contradicts. */
  declared: TypeRef | ObjectType;
};

type FieldProblem =
  | { kind: 'missing-field'; name: string }
  | { kind: 'unknown-field'; name: string; objectType: ObjectType; givenNames: string[] };

type ValueProblem =
  | { kind: 'wrong-kind' }
  | { kind: 'wrong-literal'; allowed: (Literal | undefined)[] }
  | { kind: 'broken-constraint'; constraint: string };

/** A position within the input. */
interface Target {
  typeRef: TypeRef;
  path: Path;
  /** The expression that the script wrote for this position. */
  expression: TS.Expression | undefined;
  /** Whether a later write may have replaced the value of that expression. */
  mayBeOverwritten?: boolean | undefined;
}

/** Without a limit, matching recursive data against a recursive type would never end. */
const MAX_DEPTH = 8;

/** The kinds of value that are converted to another kind when the input is sent as JSON. */
const JSON_KINDS: Partial<Record<Value['kind'], Value['kind']>> = {
  date: 'string',
  bigint: 'string',
  set: 'array',
  map: 'object',
};

export class InputMatcher {
  readonly #context: RuleContext;
  readonly #heap: Heap;
  readonly #callTime: number;

  constructor(context: RuleContext, callTime: number) {
    this.#context = context;
    this.#heap = context.heap;
    this.#callTime = callTime;
  }

  match(values: Values, target: Target): Mismatch[] {
    const { expression, path, mayBeOverwritten } = target;
    if (path.length > MAX_DEPTH) return [];
    const defined = values.filter(({ kind }) => kind !== 'undefined');
    const attempts = defined.map((value) => ({ value, mismatches: this.#matchValue(value, target) }));
    // A wrong literal that the script writes for this position is a mistake even if another possible value matches.
    const reaching = attempts.find(
      ({ value, mismatches }) =>
        mismatches.length > 0 && expression && !mayBeOverwritten && isReachingValue(this.#context, value, expression),
    );
    const mismatches = reaching?.mismatches ?? pickClosest(attempts.map((attempt) => attempt.mismatches));
    const isUncertain = this.#context.isCastToAny(expression) || (!reaching && this.#mayBeCleared(values, target));
    return isUncertain ? mismatches.map((mismatch) => ({ ...mismatch, isCertain: false })) : mismatches;
  }

  /** Whether the values are placeholders, such as `'all'`, that the script may replace with `undefined`. */
  #mayBeCleared(values: Values, { expression, mayBeOverwritten }: Target): boolean {
    const isReassigned =
      expression && ts.isIdentifier(expression) && this.#context.findAssignments(expression).length > 0;
    const isPlaceholder = (value: Value) => isNullish(value) || !(isObject(value) || isComputed(value));
    return Boolean(mayBeOverwritten || isReassigned) && values.includes(UNDEFINED) && values.every(isPlaceholder);
  }

  #matchValue(value: Value, target: Target): Mismatch[] {
    const types = target.typeRef.resolve();
    if (value.kind === 'unknown' || types.some(({ kind }) => kind === 'unknown')) return [];
    if (isObject(value) && (value.fields.has('toJSON') || value.origin === 'library')) return [];
    const candidates = types.filter(({ kind }) => kind === (JSON_KINDS[value.kind] ?? value.kind));
    if (candidates.length === 0) return [buildValueMismatch(value, target, { kind: 'wrong-kind' })];
    if (value.kind === 'map') return [];
    return isObject(value) ? this.#matchUnion(value, candidates, target) : matchPrimitive(value, candidates, target);
  }

  /** Matches an object against the members of a union that its discriminant fields select. */
  #matchUnion(object: AbstractObject, members: DeclaredType[], target: Target): Mismatch[] {
    let remaining = members;
    for (const name of findDiscriminants(members)) {
      const tags = this.#heap.read(object, name) ?? [UNDEFINED];
      const mayBeTag = (type: DeclaredType) =>
        tags.some((tag) => [undefined, getTypeLiteral(type)].includes(getLiteral(tag)));
      const selected = remaining.filter((member) => resolveField(member, name).some(mayBeTag));
      if (selected.length === 0) {
        const allowedTags = remaining.flatMap((member) => resolveField(member, name));
        return this.#matchField(object, name, { resolve: () => allowedTags, node: target.typeRef.node }, target.path);
      }
      remaining = selected;
    }
    const attempts = remaining.map((member) => {
      if (member.kind === 'object') return this.#matchObject(object, member, target);
      return member.kind === 'array' ? this.#matchArray(object, member.items, target) : [];
    });
    return pickClosest(attempts);
  }

  #matchArray(array: AbstractObject, typeRef: TypeRef, { path, expression }: Target): Mismatch[] {
    const elements = this.#heap.getTuple(array) ?? [this.#heap.readItems(array)];
    return elements
      .flatMap((values, index) => this.match([...values], { typeRef, path: [...path, index], expression: undefined }))
      .map((mismatch) => (mismatch.node ? mismatch : { ...mismatch, node: expression, values: [array] }));
  }

  #matchObject(object: AbstractObject, objectType: ObjectType, { path, expression }: Target): Mismatch[] {
    const givenNames = this.#heap.listFieldNames(object);
    const common = { path, declared: objectType, values: [object] };
    const mismatches: Mismatch[] = [];

    for (const name of givenNames) {
      const field = object.fields.get(name);
      const values = this.#heap.read(object, name) ?? [];
      const typeRef = objectType.fields.get(name) ?? objectType.rest;
      if (typeRef) {
        mismatches.push(...this.#matchField(object, name, typeRef, path));
      } else if (values.some(({ kind }) => kind !== 'undefined') && this.#existsAtCall(field)) {
        const isCertain = isMeantForTool(field) && !(field?.mayBeOverwritten && values.includes(UNDEFINED));
        const node = field?.nameNode;
        mismatches.push({ ...common, kind: 'unknown-field', name, objectType, givenNames, isCertain, node });
      }
    }
    for (const name of objectType.fields.keys()) {
      if (this.#isAlwaysUndefined(object, name) && !objectType.fields.get(name)?.optional) {
        const written = object.fields.get(name)?.expression;
        const cause = written ? { node: written, values: [UNDEFINED] } : { node: expression };
        mismatches.push({ ...common, kind: 'missing-field', name, isCertain: true, ...cause });
      }
    }
    return mismatches;
  }

  #matchField(object: AbstractObject, name: string, typeRef: TypeRef, path: Path): Mismatch[] {
    const field = object.fields.get(name);
    const values = this.#heap.read(object, name) ?? [];
    const mayBeOverwritten = field?.mayBeOverwritten || (object.hasEscaped && values.includes(UNKNOWN));
    const mismatches = this.match(values, {
      typeRef,
      path: [...path, name],
      expression: field?.expression,
      mayBeOverwritten,
    });
    return mismatches.map((mismatch) => ({ ...mismatch, isCertain: mismatch.isCertain && this.#existsAtCall(field) }));
  }

  /** A field that the script adds after the call is not part of the input. */
  #existsAtCall(field: Field | undefined): boolean {
    return (field?.createdAt ?? 0) < this.#callTime;
  }

  #isAlwaysUndefined(object: AbstractObject, name: string): boolean {
    const own = this.#heap.readOwn(object, name);
    const values = union(own ?? [], this.#heap.readRest(object, name));
    // A field that no value has reached may still hold anything.
    if (own && values.length === 0) return false;
    return values.every(({ kind }) => kind === 'undefined');
  }
}

/**
 * Whether the script wrote a field only in order to send it. Many tools ignore a field that they do not know, so an
 * extra one may be harmless if it came with a tool's own object, or if the script also reads it.
 */
const isMeantForTool = (field: Field | undefined) => field?.nameNode !== undefined && !field.wasRead;

/** Returns the attempt with the fewest certain mismatches, and among those, the one with the fewest in all. */
function pickClosest(attempts: Mismatch[][]): Mismatch[] {
  const countCertain = (mismatches: Mismatch[]) => mismatches.filter(({ isCertain }) => isCertain).length;
  return attempts.toSorted((a, b) => countCertain(a) - countCertain(b) || a.length - b.length)[0] ?? [];
}

function matchPrimitive(value: Value, types: readonly DeclaredType[], target: Target): Mismatch[] {
  const literal = getLiteral(value);
  if (literal === undefined) return [];
  const allowed = types.map(getTypeLiteral);
  if (!allowed.includes(undefined) && !allowed.includes(literal)) {
    return [buildValueMismatch(value, target, { kind: 'wrong-literal', allowed })];
  }
  if (typeof literal !== 'number') return [];
  const constraint = findBrokenConstraint(literal, target.typeRef.constraints ?? {});
  return constraint ? [buildValueMismatch(value, target, { kind: 'broken-constraint', constraint })] : [];
}

function buildValueMismatch(value: Value, { typeRef, path, expression }: Target, problem: ValueProblem): Mismatch {
  const node = expression ?? (isPrimitive(value) ? value.literalNode : undefined);
  // For the input as a whole, its object type is more useful to show than the parameter.
  const declared = path.length > 0 ? typeRef : (typeRef.resolve().find((type) => type.kind === 'object') ?? typeRef);
  return { ...problem, value, typeRef, path, isCertain: true, node, values: [value], declared };
}
