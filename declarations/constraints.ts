// Carries a field's format and numeric bounds to the checker as data. The comments show the same facts to the model,
// but they also hold text from the schema's author, so no program reads them.
import { stripComments, type Type } from './types.js';

/** What the checker needs to know about a value, and a type cannot say. */
export interface Constraints {
  readonly format?: string | undefined;
  readonly integer?: true | undefined;
  readonly minimum?: number | undefined;
  readonly maximum?: number | undefined;
  readonly exclusiveMinimum?: number | undefined;
  readonly exclusiveMaximum?: number | undefined;
  /** Set on an object's first field, if the object's schema allows fields that it does not list. */
  readonly isInOpenObject?: true | undefined;
}

/** The constraints of the fields in a text of declarations. A key is the offset at which a field's name starts. */
export type FieldConstraints = Readonly<Record<number, Constraints>>;

/** Returns the constraints of a value that must meet both `a` and `b`. */
export function mergeConstraints(a: Constraints = {}, b: Constraints = {}): Constraints {
  const tighter = (pick: typeof Math.min, one: number | undefined, other: number | undefined) =>
    one === undefined || other === undefined ? (one ?? other) : pick(one, other);
  return {
    format: a.format ?? b.format,
    integer: a.integer ?? b.integer,
    minimum: tighter(Math.max, a.minimum, b.minimum),
    maximum: tighter(Math.min, a.maximum, b.maximum),
    exclusiveMinimum: tighter(Math.max, a.exclusiveMinimum, b.exclusiveMinimum),
    exclusiveMaximum: tighter(Math.min, a.exclusiveMaximum, b.exclusiveMaximum),
  };
}

/** Returns the constraints that hold for every value of a type, apart from null. */
export function findConstraints(type: Type): Constraints | undefined {
  if (type.kind === 'commented') return mergeConstraints(type.constraints, findConstraints(type.type));
  if (type.kind !== 'union') return undefined;
  const [only, ...others] = type.members.filter((member) => !isNull(stripComments(member)));
  return only && others.length === 0 ? findConstraints(only) : undefined;
}

const isNull = (type: Type) => type.kind === 'literal' && type.value === null;

// A field's offset is known only when the whole text is final. Until then its constraints are printed before its name
// as a marker: JSON between U+0001 characters. syntax.ts never prints that character in a comment or a string.

const DELIMITER = '\x01';

export function toMarker(constraints: Constraints): string {
  const json = JSON.stringify(constraints);
  return json === '{}' ? '' : `${DELIMITER}${json}${DELIMITER}`;
}

export const stripMarkers = (marked: string) =>
  marked
    .split(DELIMITER)
    .filter((_, index) => index % 2 === 0)
    .join('');

/** Returns the constraints in the markers, by their offsets in the text that `stripMarkers` returns. */
export function readMarkers(marked: string): FieldConstraints {
  const constraints: Record<number, Constraints> = {};
  let offset = 0;
  for (const [index, part] of marked.split(DELIMITER).entries()) {
    if (index % 2 === 0) offset += part.length;
    else constraints[offset] = JSON.parse(part);
  }
  return constraints;
}
