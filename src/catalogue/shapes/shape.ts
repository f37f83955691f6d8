// A shape says which keys and types some JSON values have. It holds no counts, so merging in a value that it already
// covers changes nothing.

/** `unknown` stands for a part that was too deep or too large to read or to keep. */
export type Scalar = 'string' | 'number' | 'boolean' | 'null' | 'unknown';

/** All that was seen at one place in the values. If nothing was, as inside an empty array, each part is empty. */
export interface Shape {
  readonly scalars: readonly Scalar[];
  /** The shape of the items, if arrays were seen. */
  readonly items?: Shape | undefined;
  /** One entry for each tag that the objects had, and one for the objects with no tag. */
  readonly objects: readonly ObjectShape[];
}

export interface ObjectShape {
  /** A field that may say which kind of object this is. tagged-unions.ts decides whether it does. */
  readonly tag?: Tag | undefined;
  readonly fields: ReadonlyMap<string, Field>;
  /** The shape of the values whose keys are not kept. */
  readonly rest?: Shape | undefined;
  /** True if the keys are data. There are then no fields, and every value is in `rest`. */
  readonly isMap: boolean;
  /** The largest number of keys in any one of the objects. */
  readonly maxKeys: number;
}

export interface Tag {
  readonly key: string;
  readonly value: string;
}

export interface Field {
  readonly shape: Shape;
  readonly optional: boolean;
}

/** An object with more different keys than this is taken to be a map. */
export const MAX_FIELDS = 200;

/** The objects of any further tag are kept with those that have none. */
const MAX_TAGS = 24;

export const UNKNOWN: Shape = { scalars: ['unknown'], objects: [] };

export function mergeShapes(shapes: readonly Shape[]): Shape {
  if (shapes.length === 1) return shapes[0] as Shape;
  const scalars = [...new Set(shapes.flatMap((shape) => shape.scalars))];
  if (scalars.includes('unknown')) return UNKNOWN;
  const groups = groupByTag(
    shapes.flatMap((shape) => shape.objects),
    (object) => object.tag,
  );
  return {
    scalars,
    items: mergeIfAny(shapes.map((shape) => shape.items)),
    objects: groups.map(({ tag, members }) => ({ ...mergeObjects(members), tag })),
  };
}

function mergeIfAny(shapes: readonly (Shape | undefined)[]): Shape | undefined {
  const present = shapes.filter((shape) => shape !== undefined);
  return present.length > 0 ? mergeShapes(present) : undefined;
}

/** Merges objects whatever their tags. The result has no tag. */
export function mergeObjects(objects: readonly ObjectShape[]): ObjectShape {
  if (objects.length === 1) return { ...(objects[0] as ObjectShape), tag: undefined };
  const keys = new Set(objects.flatMap(({ fields }) => [...fields.keys()]));
  if (keys.size > MAX_FIELDS || objects.some(({ isMap }) => isMap)) return toMap(objects);
  const fields = new Map<string, Field>();
  for (const key of keys) {
    const seen = objects.flatMap((object) => object.fields.get(key) ?? []);
    const optional = seen.length < objects.length || seen.some((field) => field.optional);
    fields.set(key, { shape: mergeShapes(seen.map((field) => field.shape)), optional });
  }
  return { fields, rest: mergeIfAny(objects.map(({ rest }) => rest)), isMap: false, maxKeys: findMaxKeys(objects) };
}

/** Forgets the keys of objects, and keeps one shape for all their values. */
export function toMap(objects: readonly ObjectShape[]): ObjectShape {
  const rest = mergeShapes(objects.flatMap(listValueShapes));
  return { fields: new Map(), rest, isMap: true, maxKeys: findMaxKeys(objects) };
}

const findMaxKeys = (objects: readonly ObjectShape[]) =>
  objects.reduce((max, { maxKeys }) => Math.max(max, maxKeys), 0);

export function listValueShapes({ fields, rest }: ObjectShape): Shape[] {
  return [...[...fields.values()].map(({ shape }) => shape), ...(rest ? [rest] : [])];
}

export function listChildShapes({ items, objects }: Shape): Shape[] {
  return [...(items ? [items] : []), ...objects.flatMap(listValueShapes)];
}

/** Returns at most `MAX_TAGS` groups with a tag, and at most one without. */
export function groupByTag<T>(all: readonly T[], getTag: (member: T) => Tag | undefined) {
  const groups = new Map<string, { tag: Tag | undefined; members: T[] }>();
  for (const member of all) {
    const tag = getTag(member);
    const tagId = tag ? `${tag.key} ${tag.value}` : '';
    const id = groups.has(tagId) || groups.size < MAX_TAGS ? tagId : '';
    const group = groups.get(id) ?? { tag: id ? tag : undefined, members: [] };
    group.members.push(member);
    groups.set(id, group);
  }
  return [...groups.values()];
}

/** Lists the kinds of value in a shape, leaving out null. */
export function listKinds({ scalars, items, objects }: Shape): string[] {
  const kinds = scalars.filter((scalar) => scalar !== 'null');
  return [...kinds, ...(items ? ['array'] : []), ...(objects.length > 0 ? ['object'] : [])];
}

/** Counts the places in a shape, which is a measure of the memory that it takes. */
export function countNodes(shape: Shape): number {
  return listChildShapes(shape).reduce((count, child) => count + countNodes(child), 1 + shape.objects.length);
}
