// Decides whether the objects at one place form a tagged union. A tag is a value from a result, so it is shown only
// where it tells a script which fields to expect.
import { TAG_KEYS } from './infer.js';
import { type Field, listKinds, mergeObjects, type ObjectShape, type Shape, type Tag } from './shape.js';

export interface TaggedUnion {
  readonly key: string;
  /** The fields that do not depend on the tag. */
  readonly common: ReadonlyMap<string, Field>;
  /** Each tag that brings fields of its own, with those fields. */
  readonly members: readonly { readonly tag: string; readonly fields: ReadonlyMap<string, Field> }[];
  /** The remaining fields of the other objects, if there are any such objects. */
  readonly others: ReadonlyMap<string, Field> | undefined;
}

type Tagged = ObjectShape & { readonly tag: Tag };

export function findTaggedUnion(objects: readonly ObjectShape[]): TaggedUnion | undefined {
  const key = TAG_KEYS.find((name) => objects.some(({ tag }) => tag?.key === name));
  const tagged = objects.filter((object): object is Tagged => object.tag !== undefined && object.tag.key === key);
  if (key === undefined || objects.some(({ isMap }) => isMap)) return undefined;

  // One object with an optional field more than another is no evidence. Each must have something that the other lacks.
  const members = tagged.filter((one) => tagged.some((other) => hasOwnField(one, other) && hasOwnField(other, one)));
  if (members.length === 0) return undefined;

  const isCommon = (name: string) =>
    name !== key &&
    objects.every(({ fields }) => fields.has(name)) &&
    !members.some((one) => members.some((other) => areDifferent(one.fields.get(name), other.fields.get(name))));
  const common = new Map([...mergeObjects(objects).fields].filter(([name]) => isCommon(name)));
  const omitCommon = ({ fields }: ObjectShape) => new Map([...fields].filter(([name]) => !common.has(name)));
  const others = objects.filter((object) => !members.includes(object as Tagged));
  return {
    key,
    common,
    members: members.map((member) => ({
      tag: member.tag.value,
      fields: new Map([...omitCommon(member)].filter(([name]) => name !== key)),
    })),
    others: others.length > 0 ? omitCommon(mergeObjects(others)) : undefined,
  };
}

/** Returns whether `one` always has a field that `other` never has, or has with another type. */
function hasOwnField(one: ObjectShape, other: ObjectShape): boolean {
  for (const [name, field] of one.fields) {
    if (!field.optional && (!other.fields.has(name) || areDifferent(field, other.fields.get(name)))) return true;
  }
  return false;
}

/** Two fields differ if they hold different kinds of value, or objects that each have a key which the other lacks. */
function areDifferent(one: Field | undefined, other: Field | undefined): boolean {
  if (!one || !other || one === other) return false;
  const [kinds, otherKinds] = [listKinds(one.shape), listKinds(other.shape)];
  if (kinds.length === 0 || otherKinds.length === 0 || [...kinds, ...otherKinds].includes('unknown')) return false;
  if (!kinds.some((kind) => otherKinds.includes(kind))) return true;
  return hasOwnKey(one.shape, other.shape) && hasOwnKey(other.shape, one.shape);
}

function hasOwnKey(one: Shape, other: Shape): boolean {
  const isInOther = (key: string) => other.objects.some(({ fields }) => fields.has(key));
  return one.objects.some(({ fields }) => [...fields].some(([key, { optional }]) => !optional && !isInOther(key)));
}
