// Serialises a JSON copy in steps. Its layouts say which parts are small enough for one call of `JSON.stringify`.
import type { Json } from '../../../sandbox/json.js';
import { measureValue } from '../../util/json-size.js';
import { runInSlices, type Steps } from '../../util/time-slicer.js';
import { copyToJson, type JsonCopy, type Layout } from './copy.js';
import { listKeys } from './known-keys.js';

/** Returns text that parses to the copy. It is empty for `undefined`. */
export function* stringifyCopy(copy: JsonCopy): Steps<string> {
  const layout = copy.layouts.get(copy.json);
  return layout ? yield* stringifyLarge(copy, layout) : (JSON.stringify(copy.json) ?? '');
}

function* stringifyLarge({ json, layouts }: JsonCopy, { keys, cuts }: Layout): Steps<string> {
  const length = keys?.length ?? (json as Json[]).length;
  const members = json as Record<string | number, Json>;
  let text = '';
  const append = (part: string) => {
    // Adding strings links them. A join would copy the text again at each level of nesting.
    if (part !== '') text += text === '' ? part : `,${part}`;
  };

  let start = 0;
  for (const cut of cuts) {
    append(stringifyMembers(members, keys, start, cut));
    const key = keys?.[cut] ?? cut;
    if (Object.hasOwn(members, key)) {
      const member = yield* stringifyCopy({ json: members[key], layouts });
      append(keys ? `${JSON.stringify(key)}:${member}` : member);
    }
    start = cut + 1;
    yield;
  }
  append(stringifyMembers(members, keys, start, length));
  return keys ? `{${text}}` : `[${text}]`;
}

/** Returns the members from `start` up to `end`, with commas between them and no brackets. */
function stringifyMembers(members: object, keys: Layout['keys'], start: number, end: number): string {
  if (!keys) return JSON.stringify((members as Json[]).slice(start, end)).slice(1, -1);
  return keys
    .slice(start, end)
    .filter((key) => Object.hasOwn(members, key))
    .map((key) => `${JSON.stringify(key)}:${JSON.stringify(Reflect.get(members, key))}`)
    .join();
}

export interface JsonText {
  /** It is empty for `undefined`. */
  text: string;
  /** The number of values in it, counting objects and arrays. */
  values: number;
}

/** A value of about this length is serialised in one go. */
const MAX_WHOLE_CHARS = 64 * 1024;

/** Serialises JSON that Glovebox holds, of any size or depth, without blocking the host. */
export function stringifyInSlices(value: unknown): JsonText | Promise<JsonText> {
  return runInSlices(copyAndStringify(value));
}

function* copyAndStringify(value: unknown): Steps<JsonText> {
  const { chars, values } = measureValue(value, MAX_WHOLE_CHARS, listKeys);
  if (chars <= MAX_WHOLE_CHARS) return { text: JSON.stringify(value) ?? '', values };
  const copy = yield* copyToJson(value, 'value', { maxDepth: Infinity, isPrivate: true });
  return { text: yield* stringifyCopy(copy), values: copy.values };
}
