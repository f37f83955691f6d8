// Reads the shape of some JSON values. It reads only a sample of a large value, so the work is bounded.
import { isRecord, type Json } from '../../../sandbox/json.js';
import { listFirstKeys } from '../../modules/large-json/first-keys.js';
import { isSafeKey, isSafeTag } from './safe-text.js';
import {
  type Field,
  groupByTag,
  MAX_FIELDS,
  type ObjectShape,
  type Scalar,
  type Shape,
  type Tag,
  UNKNOWN,
} from './shape.js';

type JsonObject = { [key: string]: Json };

export const MAX_DEPTH = 10;

/** How many values are read at one place, such as the items of an array. */
const MAX_SAMPLES = 64;

/** The same, once half of `MAX_VALUES` is used up, so that the last fields of a large result are read too. */
const FEW_SAMPLES = 4;

/** How many keys and items are read in all. After that, arrays and objects are `unknown`. */
const MAX_VALUES = 12_000;

/**
 * The keys that by convention hold a tag, the likeliest first. The value of any other key, such as `name` or `status`,
 * is the user's data however much it looks like a tag.
 */
export const TAG_KEYS = [
  'type',
  'kind',
  '__typename',
  '_type',
  '_tag',
  'resourceType',
  'action',
  'event',
  'op',
  'object',
];

/** The keys that OData and JSON-LD put beside an object's fields. They are not shown, but are no sign of a map either. */
const METADATA_KEY = /@odata\.|^@(?:context|id|type)$/;

/** `ignoredKey` is left out of the outermost objects. */
export function inferShape(values: readonly Json[], ignoredKey?: string): Shape {
  let valuesLeft = MAX_VALUES;

  function readValues(all: readonly Json[], depth: number): Shape {
    const values = sample(all, valuesLeft > MAX_VALUES / 2 ? MAX_SAMPLES : FEW_SAMPLES);
    const arrays = values.filter((value) => Array.isArray(value));
    const objects = values.filter((value): value is JsonObject => isRecord(value));
    if (arrays.length + objects.length > 0 && (depth >= MAX_DEPTH || valuesLeft <= 0)) return UNKNOWN;
    const items = arrays.flatMap((array) => sample(array));
    valuesLeft -= Math.min(items.length, MAX_SAMPLES);
    return {
      scalars: [...new Set(values.flatMap(toScalar))],
      items: arrays.length > 0 ? readValues(items, depth + 1) : undefined,
      objects: groupByTag(objects, findTag).map(({ tag, members }) => ({ ...readObjects(members, depth + 1), tag })),
    };
  }

  function readObjects(objects: readonly JsonObject[], depth: number): ObjectShape {
    const valuesByKey = new Map<string, Json[]>();
    let objectsRead = 0;
    let maxKeys = 0;
    for (const object of objects) {
      const firstKeys = listFirstKeys(object);
      const keys = depth === 1 ? firstKeys.filter((key) => key !== ignoredKey) : firstKeys;
      for (const key of keys) {
        const values = valuesByKey.get(key) ?? [];
        values.push(object[key] as Json);
        valuesByKey.set(key, values);
      }
      objectsRead++;
      maxKeys = Math.max(maxKeys, keys.length);
      valuesLeft -= keys.length;
      if (valuesLeft <= 0 || valuesByKey.size > MAX_FIELDS) break;
    }

    // Where most keys are ids or free text, the others are surely data too.
    const safeKeys = [...valuesByKey.keys()].filter(isSafeKey);
    const keyCount = [...valuesByKey.keys()].filter((key) => !METADATA_KEY.test(key)).length;
    const isMap = valuesByKey.size > MAX_FIELDS || safeKeys.length < keyCount / 2;
    const fields = new Map<string, Field>();
    for (const key of isMap ? [] : safeKeys) {
      const values = valuesByKey.get(key) ?? [];
      fields.set(key, { shape: readValues(values, depth), optional: values.length < objectsRead });
    }
    const others = [...valuesByKey].flatMap(([key, values]) => (fields.has(key) ? [] : values));
    return { fields, rest: others.length > 0 ? readValues(others, depth) : undefined, isMap, maxKeys };
  }

  return readValues(values, 0);
}

/** Takes the first values, and others at even steps up to the last. Steps alone could miss every second value. */
export function sample<T>(values: readonly T[], count = MAX_SAMPLES): readonly T[] {
  if (values.length <= count) return values;
  const half = count / 2;
  const step = (values.length - half) / half;
  const spread = Array.from({ length: half }, (_, index) => values[half - 1 + Math.round((index + 1) * step)] as T);
  return [...values.slice(0, half), ...spread];
}

function toScalar(value: Json): Scalar | [] {
  if (value === null) return 'null';
  const type = typeof value;
  return type === 'string' || type === 'number' || type === 'boolean' ? type : [];
}

function findTag(object: JsonObject): Tag | undefined {
  for (const key of TAG_KEYS) {
    const value = object[key];
    // The value is copied, because a slice of a long string would keep all of that string in memory.
    if (isSafeTag(value)) return { key, value: [...value].join('') };
  }
  return undefined;
}
