// Turns a learned shape into a JSON Schema. A few results never show all that a tool can return, so the schema is
// lenient: objects are open, only `success` is required, and a field that was only ever null may hold anything.
import type { Json } from '../../../sandbox/json.js';
import { type Field, listChildShapes, mergeObjects, type ObjectShape, type Shape } from './shape.js';
import { findTaggedUnion, type TaggedUnion } from './tagged-unions.js';

type LearnedSchema = { [keyword: string]: Json };

/** A JSON Schema for each tool, by the module's name and then the tool's. */
export type LearnedSchemas = Record<string, Record<string, LearnedSchema>>;

interface Settings {
  /** A tool that has written null for one missing value will do so for others, so each of its fields is nullable. */
  readonly usesNull: boolean;
  readonly withUnions: boolean;
}

/** Returns the schema of what a script gets: the fields of `shape`, with `success`, and `error` after a failure. */
export function toResultSchema(shape: Shape): LearnedSchema {
  const usesNull = hasNull(shape);
  const { properties, ...keywords } = convertObjects(shape.objects, { usesNull, withUnions: true });
  // If the result itself is a union, `properties` still names every field, for the reviewer.
  const allFields =
    keywords.anyOf && convertFields(mergeObjects(shape.objects).fields, { usesNull, withUnions: false });
  const mayHaveOwnError = shape.objects.some(({ fields, isMap }) => isMap || fields.has('error'));
  const error: LearnedSchema = mayHaveOwnError ? {} : { type: 'string' };
  return {
    type: 'object',
    properties: {
      success: { type: 'boolean' },
      ...(allFields as LearnedSchema),
      ...(properties as LearnedSchema),
      error,
    },
    required: ['success'],
    ...keywords,
  };
}

const hasNull = (shape: Shape): boolean => shape.scalars.includes('null') || listChildShapes(shape).some(hasNull);

function convert({ scalars, items, objects }: Shape, settings: Settings): LearnedSchema {
  const types = [...(objects.length > 0 ? ['object'] : []), ...(items ? ['array'] : []), ...scalars];
  if (types.includes('unknown') || types.every((type) => type === 'null')) return {};
  return {
    type: types.length === 1 ? (types[0] as string) : types,
    ...(objects.length > 0 && convertObjects(objects, settings)),
    ...(items && { items: convert(items, settings) }),
  };
}

function convertObjects(objects: readonly ObjectShape[], settings: Settings): LearnedSchema {
  const { fields, rest, isMap } = mergeObjects(objects);
  if (isMap && rest) return { additionalProperties: convert(rest, settings) };
  const union = settings.withUnions ? findTaggedUnion(objects) : undefined;
  if (union) return convertUnion(union, fields, settings);
  return fields.size > 0 ? { properties: convertFields(fields, settings) } : {};
}

function convertFields(fields: ReadonlyMap<string, Field>, settings: Settings): LearnedSchema {
  const allowNull = (shape: Shape): Shape => ({ ...shape, scalars: [...new Set([...shape.scalars, 'null' as const])] });
  return Object.fromEntries(
    [...fields].map(([key, { shape }]) => [key, convert(settings.usesNull ? allowNull(shape) : shape, settings)]),
  );
}

/**
 * The last member stands for any other tag, and may have any of the fields. It repeats them without their nested
 * unions, or the size would double at each level.
 */
function convertUnion(
  { key, common, members }: TaggedUnion,
  allFields: ReadonlyMap<string, Field>,
  settings: Settings,
): LearnedSchema {
  const known = members.map(({ tag, fields }) => ({
    properties: { [key]: { const: tag }, ...convertFields(fields, settings) },
    required: [key],
  }));
  const varying = new Map([...allFields].filter(([name]) => !common.has(name)));
  const properties = convertFields(varying, { ...settings, withUnions: false });
  properties[key] = { ...(properties[key] as LearnedSchema), not: { enum: members.map(({ tag }) => tag) } };
  return { properties: convertFields(common, settings), anyOf: [...known, { properties }] };
}
