// Whether a value can possibly be what a declaration asks for. A `string` may be any member of an enumeration,
// and a value with several possibilities fits if one of them does.
import type * as TS from 'typescript';
import { formatPath, type Path } from '../../../../sandbox/json.js';
import type { Heap } from '../flow/heap.js';
import {
  type Field,
  isPrimitive,
  isThing,
  literalOf,
  type Thing,
  union,
  type Value,
  type Values,
} from '../flow/values.js';
import { detailsOf, type ObjectShape, type Shape, type Slot } from '../shapes.js';
import { describe, list, spell } from './evidence.js';
import { similar, suggest } from './hints.js';

export interface Misfit {
  code: 'missing_argument' | 'unknown_argument' | 'invalid_argument' | 'missing_await';
  /** Continues "The input of 'tool' …". */
  message: string;
  isSure: boolean;
  node: TS.Node | undefined;
  /** The declaration that it goes against. */
  against: { node?: TS.Node | undefined };
}

export interface Place {
  slot: Slot;
  path: Path;
  /** What the script wrote for it. */
  expression: TS.Expression | undefined;
}

/** Recursive data meets a recursive declaration for ever. */
const MAX_DEPTH = 8;

const sureCount = (misfits: readonly Misfit[]) => misfits.filter(({ isSure }) => isSure).length;
const fewest = (attempts: Misfit[][]) =>
  attempts.toSorted((a, b) => sureCount(a) - sureCount(b) || a.length - b.length)[0] ?? [];

export class Fit {
  constructor(
    readonly heap: Heap,
    /** Fields that were made after this time are not part of the input. */
    readonly time: number,
    /** Whether this one of an expression's possible values surely gets there. */
    readonly arrives: (value: Value, expression: TS.Expression) => boolean,
    /** Whether the script tells TypeScript to look away from an expression. */
    readonly isWaived: (expression: TS.Node | undefined) => boolean,
  ) {}

  misfits(values: Values, place: Place): Misfit[] {
    const { expression, path } = place;
    const defined = values.filter(({ kind }) => kind !== 'undefined');
    if (path.length > MAX_DEPTH) return [];
    const attempts = defined.map((value) => this.#value(value, place));
    const arriving = attempts.filter((_, index) => {
      const value = defined[index];
      return attempts[index]?.length && value && expression && this.arrives(value, expression);
    });
    const misfits = arriving[0] ?? fewest(attempts);
    return this.isWaived(expression) ? misfits.map((misfit) => ({ ...misfit, isSure: false })) : misfits;
  }

  #value(value: Value, place: Place): Misfit[] {
    const shapes = place.slot.shapes();
    if (value.kind === 'unknown' || shapes.some(({ kind }) => kind === 'unknown')) return [];
    if (isThing(value) && (value.fields.has('toJSON') || value.source === 'library')) return [];
    // As JSON has them.
    const sent = { date: 'string', bigint: 'string', set: 'array', map: 'object' }[value.kind as string] ?? value.kind;
    const arms = shapes.filter(({ kind }) => kind === sent);
    if (arms.length === 0) return [wrongValue(value, place, expectation(shapes))];
    if (value.kind === 'map') return [];
    if (!isThing(value)) return primitiveMisfits(value, arms, place);

    const ofArm = (arm: Shape) => {
      if (arm.kind === 'object') return this.#object(value, arm, place);
      return arm.kind === 'array' ? this.#array(value, arm.items, place) : [];
    };
    return fewest(arms.map(ofArm));
  }

  #array(array: Thing, slot: Slot, { path, expression }: Place): Misfit[] {
    const elements = this.heap.tupleOf(array) ?? [this.heap.itemsOf(array)];
    const inner = (index: number) => ({ slot, path: [...path, index], expression: undefined });
    const misfits = elements.flatMap((values, index) => this.misfits([...values], inner(index)));
    return misfits.map((misfit) => ({ ...misfit, node: misfit.node ?? expression }));
  }

  #object(object: Thing, shape: ObjectShape, { path, expression }: Place): Misfit[] {
    const { heap } = this;
    const declared = [...shape.fields.keys()];
    const given = heap.fieldNamesOf(object);
    const misfits: Misfit[] = [];

    for (const name of given) {
      const field = object.fields.get(name);
      const values = heap.read(object, name) ?? [];
      const slot = shape.fields.get(name) ?? shape.rest;
      const isSent = (field?.since ?? 0) < this.time;
      if (slot) {
        const inner = this.misfits(values, { slot, path: [...path, name], expression: field?.expression });
        misfits.push(...inner.map((misfit) => ({ ...misfit, isSure: misfit.isSure && isSent })));
      } else if (values.some(({ kind }) => kind !== 'undefined') && isSent) {
        const meant = similar(
          name,
          declared.filter((other) => !given.includes(other)),
        );
        const message = `has no field ${where([...path, name])}.${suggest(meant)}`;
        misfits.push({
          code: 'unknown_argument',
          message,
          isSure: isMeantForTool(field),
          node: field?.name,
          against: shape,
        });
      }
    }
    for (const name of declared) {
      const values = union(heap.own(object, name) ?? [], heap.restOf(object, name));
      const slot = shape.fields.get(name);
      const isAbsent = heap.own(object, name) ? values.length > 0 : true;
      if (!slot?.optional && isAbsent && values.every(({ kind }) => kind === 'undefined')) {
        const message = `needs the field ${where([...path, name])}.`;
        const node = object.fields.get(name)?.expression ?? expression;
        misfits.push({ code: 'missing_argument', message, isSure: true, node, against: shape });
      }
    }
    return misfits;
  }
}

/**
 * Many tools drop a field that they do not know. So one that came with a tool's own object, or that the script
 * reads for its own ends, may only be along for the ride.
 */
const isMeantForTool = (field: Field | undefined) => field?.name !== undefined && !field.wasRead;

const where = (path: Path) => `'${formatPath('', path).replace(/^\./, '')}'`;

function expectation(shapes: readonly Shape[]): string {
  const literals = shapes.flatMap((shape) => ('literal' in shape && shape.kind !== 'boolean' ? [shape.literal] : []));
  const kinds = shapes.filter(
    (shape) => shape.kind !== 'undefined' && !('literal' in shape && shape.kind !== 'boolean'),
  );
  const parts = new Set([...(literals.length > 0 ? [`one of ${list(literals)}`] : []), ...kinds.map(describe)]);
  return [...parts].join(' or ') || 'nothing';
}

function wrongValue(value: Value, { slot, path, expression }: Place, expected: string, hint = ''): Misfit {
  const literal = literalOf(value);
  const found =
    literal === undefined
      ? describe(value)
      : `${value.kind === 'string' && !expected.includes("'") ? 'the string ' : ''}${spell(literal)}`;
  const isPending = value.kind === 'promise';
  const subject = path.length > 0 ? `needs ${where(path)} to be` : 'must be';
  return {
    code: isPending ? 'missing_await' : 'invalid_argument',
    message: `${subject} ${expected}, not ${found}.${isPending ? ' Await it first.' : hint}`,
    isSure: true,
    node: expression ?? (isPrimitive(value) ? value.node : undefined),
    against: path.length > 0 ? slot : (slot.shapes().find((shape) => shape.kind === 'object') ?? slot),
  };
}

function primitiveMisfits(value: Value, arms: readonly Shape[], place: Place): Misfit[] {
  const literal = literalOf(value);
  if (literal === undefined) return [];
  const members = arms.map((arm) => ('literal' in arm ? arm.literal : undefined));
  if (!members.includes(undefined) && !members.includes(literal)) {
    const hint = typeof literal === 'string' ? suggest(similar(literal, members.map(String))) : '';
    return [wrongValue(value, place, typeof literal === 'boolean' ? list(members) : expectation(arms), hint)];
  }
  const broken =
    typeof literal === 'number' ? detailsOf(place.slot).find((detail) => breaks(literal, detail)) : undefined;
  return broken ? [wrongValue(value, place, broken === 'integer' ? 'an integer' : broken)] : [];
}

function breaks(number: number, detail: string): boolean {
  if (detail === 'integer') return !Number.isInteger(number);
  const [, min, max] = /^(-?[\d.]+?)\.\.(-?[\d.]+)$/.exec(detail) ?? [];
  const [, sign, bound] = /^([<>]=?)(-?[\d.]+)$/.exec(detail) ?? [];
  if (sign === undefined) return number < Number(min) || number > Number(max);
  if (number === Number(bound)) return !sign.endsWith('=');
  return sign.startsWith('<') ? number > Number(bound) : number < Number(bound);
}
