// Makes a shape smaller: it turns objects whose keys prove to be data into maps, and keeps the whole within a limit.
import { MAX_DEPTH } from './infer.js';
import {
  countNodes,
  listKinds,
  listValueShapes,
  mergeObjects,
  type ObjectShape,
  type Shape,
  toMap,
  UNKNOWN,
} from './shape.js';

/** A pull request from GitHub, which is a large result, has about 450 nodes. */
const MAX_NODES = 1500;

/** With fewer keys, equal values are as likely to be fields: `{ author, committer }`, `{ small, medium, large }`. */
const MIN_MAP_KEYS = 4;

/** An object with this many keys, and one kind of value, is a map even if its keys never change. */
const MANY_KEYS = 40;

/** A shape that is too large first loses its tags, and then its deepest levels. */
export function simplifyShape(shape: Shape): Shape {
  let simple = rebuild(shape, MAX_DEPTH, true);
  for (let depth = MAX_DEPTH; countNodes(simple) > MAX_NODES; depth--) simple = rebuild(simple, depth, false);
  return simple;
}

function rebuild(shape: Shape, depth: number, keepTags: boolean): Shape {
  const { scalars, items, objects } = shape;
  if (!items && objects.length === 0) return shape;
  if (depth <= 0) return UNKNOWN;
  const rebuildChild = (child: Shape) => rebuild(child, depth - 1, keepTags);

  function rebuildObject(original: ObjectShape): ObjectShape {
    const object = hasDataKeys(original) ? toMap([original]) : original;
    const fields = [...object.fields].map(
      ([key, field]) => [key, { ...field, shape: rebuildChild(field.shape) }] as const,
    );
    return { ...object, tag: original.tag, fields: new Map(fields), rest: object.rest && rebuildChild(object.rest) };
  }

  const kept = keepTags || objects.length === 0 ? objects : [mergeObjects(objects)];
  return { scalars, items: items && rebuildChild(items), objects: kept.map(rebuildObject) };
}

/** Recognises a map whose keys look like fields, such as one by user name. Its values are all alike. */
function hasDataKeys(object: ObjectShape): boolean {
  const { tag, fields, rest, maxKeys } = object;
  if (tag || fields.size === 0) return false;
  const values = listValueShapes(object);
  const kinds = new Set(values.flatMap(listKinds));
  if (kinds.size !== 1) return false;

  const hasNoFixedKey = [...fields.values()].every(({ optional }) => optional);
  // Two forms of one object, such as `{ title, body }` and `{ message, hint }`, have at most twice the keys of one.
  const keysChange = hasNoFixedKey && fields.size > maxKeys * (kinds.has('string') ? 2 : 1.4);
  if (!kinds.has('object')) return fields.size >= MANY_KEYS || (keysChange && fields.size > MIN_MAP_KEYS);
  return (fields.size >= MIN_MAP_KEYS || keysChange || rest !== undefined) && shareMostFields(values);
}

/** Returns whether each of these objects has more than half of its fields in common with all the others. */
function shareMostFields(shapes: readonly Shape[]): boolean {
  const keyLists = shapes.flatMap(({ objects }) => objects.map(({ fields }) => fields));
  const shared = [...(keyLists[0]?.keys() ?? [])].filter((key) => keyLists.every((fields) => fields.has(key)));
  return keyLists.every((fields) => shared.length > fields.size / 2);
}
