// Turns a learned shape into a JSON Schema. A few results never show all that a tool can return, so the schema is
// lenient: objects are open, and a field that was only ever null may hold anything.
import type { Json } from '../../../sandbox/json.js';
import { type Field, mergeObjects, type ObjectShape, type Shape } from './shape.js';
import { findTaggedUnion, type TaggedUnion } from './tagged-unions.js';

export type LearnedSchema = { [keyword: string]: Json };

/** Returns the schema of what a script gets: the fields of `shape`, with `success`, and `error` after a failure. */
export function toResultSchema(shape: Shape): LearnedSchema {
  const { properties, ...keywords } = convertObjects(shape.objects, true);
  const error: LearnedSchema = shape.objects.some(({ fields }) => fields.has('error')) ? {} : { type: 'string' };
  return {
    type: 'object',
    properties: { success: { type: 'boolean' }, ...(properties as LearnedSchema), error },
    required: ['success'],
    ...keywords,
  };
}

function convert({ scalars, items, objects }: Shape, withUnions: boolean): LearnedSchema {
  const types = [...(objects.length > 0 ? ['object'] : []), ...(items ? ['array'] : []), ...scalars];
  if (types.includes('unknown') || types.every((type) => type === 'null')) return {};
  return {
    type: types.length === 1 ? (types[0] as string) : types,
    ...(objects.length > 0 && convertObjects(objects, withUnions)),
    ...(items && { items: convert(items, withUnions) }),
  };
}

function convertObjects(objects: readonly ObjectShape[], withUnions: boolean): LearnedSchema {
  const { fields, rest, isMap } = mergeObjects(objects);
  if (isMap && rest) return { additionalProperties: convert(rest, withUnions) };
  const union = withUnions ? findTaggedUnion(objects) : undefined;
  return {
    ...(fields.size > 0 && { properties: convertFields(fields, withUnions) }),
    ...(union && { anyOf: convertUnion(union) }),
  };
}

function convertFields(fields: ReadonlyMap<string, Field>, withUnions: boolean): LearnedSchema {
  return Object.fromEntries([...fields].map(([key, { shape }]) => [key, convert(shape, withUnions)]));
}

/** The members repeat fields of their object. They leave out nested unions, or the size would double at each level. */
function convertUnion({ key, members }: TaggedUnion): LearnedSchema[] {
  const known = members.map(({ tag, fields }) => ({
    properties: { [key]: { const: tag }, ...convertFields(fields, false) },
    required: [key],
  }));
  const anyOtherTag = { properties: { [key]: { not: { enum: members.map(({ tag }) => tag) } } } };
  return [...known, anyOtherTag];
}
